package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import java.io.IOException;

/**
 * Hadoop's striped streams can throw unchecked exceptions when DataNodes fail. Our writers clean
 * up, and remember that they are broken, only after an {@link IOException}.
 */
final class StockStriping {
  private StockStriping() {}

  static void runChecked(Hdfs.Action use) throws IOException {
    try {
      use.run();
    } catch (RuntimeException e) {
      throw new IOException("Hadoop's striped stream failed: " + e, e);
    }
  }
}
