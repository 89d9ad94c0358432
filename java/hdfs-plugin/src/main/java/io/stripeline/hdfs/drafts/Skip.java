package io.stripeline.hdfs.drafts;

import java.io.IOException;

/** A sound reason to leave a file as it is. */
public final class Skip extends IOException {
  private static final long serialVersionUID = 1L;

  /** One word, for programs. */
  public final String code;

  public Skip(String code, String reason) {
    super(reason);
    this.code = code;
  }

  public static Skip changed() {
    return new Skip("changed", "it was changed, moved or removed meanwhile");
  }

  public static Skip open() {
    return new Skip("open", "it is open for writing");
  }

  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
