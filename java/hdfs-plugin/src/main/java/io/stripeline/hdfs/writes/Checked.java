package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hadoop's striped streams also throw unchecked exceptions, as when DataNodes fail. Writers try
 * another way only after an {@link IOException}, and programs expect one.
 */
final class Checked {
  private static final Logger LOG = LoggerFactory.getLogger(Checked.class);

  private Checked() {}

  static void run(Hdfs.Action action) throws IOException {
    try {
      action.run();
    } catch (RuntimeException e) {
      // A caller may get by in another way, and report no failure.
      LOG.warn("A step of a write failed unexpectedly", e);
      throw new IOException(e);
    }
  }
}
