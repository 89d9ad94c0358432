package io.stripeline.hdfs.drafts;

import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;

/** The copy failed on the nodes that it was given. Another start gets others. */
public final class BadPlacement extends IOException {
  private static final long serialVersionUID = 1L;

  public BadPlacement(String message) {
    super(message);
  }

  public BadPlacement(String message, IOException cause) {
    super(message + ": " + Terminal.describe(cause), cause);
  }
}
