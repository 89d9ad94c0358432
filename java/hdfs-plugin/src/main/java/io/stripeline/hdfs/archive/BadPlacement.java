package io.stripeline.hdfs.archive;

import java.io.IOException;

/** The copy failed on the nodes that it was given. Another start gets others. */
final class BadPlacement extends IOException {
  private static final long serialVersionUID = 1L;

  BadPlacement(String message) {
    super(message);
  }

  BadPlacement(String message, IOException cause) {
    super(message + ": " + Terminal.describe(cause), cause);
  }
}
