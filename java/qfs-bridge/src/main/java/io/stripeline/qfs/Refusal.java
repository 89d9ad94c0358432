package io.stripeline.qfs;

import java.io.IOException;

/** A reply with a negative status. */
final class Refusal extends IOException {
  static final int NOT_PERMITTED = 1;
  static final int NO_ENTRY = 2;
  static final int AGAIN = 11;
  static final int NO_ACCESS = 13;
  static final int BUSY = 16;
  static final int EXISTS = 17;
  static final int NOT_DIRECTORY = 20;

  private static final long serialVersionUID = 1L;

  final long errno;

  Refusal(String message, long errno) {
    super(message);
    this.errno = errno;
  }

  boolean meansAbsent() {
    return errno == NO_ENTRY || errno == NOT_DIRECTORY;
  }
}
