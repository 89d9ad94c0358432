package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import java.io.IOException;

/**
 * Writers clean up, try again and remember that they are broken only after an {@link IOException}.
 * Hadoop's striped streams also throw unchecked exceptions, as when DataNodes fail.
 */
final class Checked {
  private Checked() {}

  static void run(Hdfs.Action action) throws IOException {
    try {
      action.run();
    } catch (RuntimeException e) {
      throw new IOException(e);
    }
  }
}
