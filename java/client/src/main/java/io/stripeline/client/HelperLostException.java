package io.stripeline.client;

import java.io.IOException;

/** The connection to the helper has ended. */
public final class HelperLostException extends IOException {
  private static final long serialVersionUID = 1L;

  /** How it ended. */
  public enum Kind {
    /** One side hung up. */
    GONE,
    /** The helper neither spoke nor listened within the silence limit. */
    SILENT,
    /** The helper sent something that is not in the protocol. */
    MALFORMED
  }

  private final Kind kind;

  HelperLostException(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }
}
