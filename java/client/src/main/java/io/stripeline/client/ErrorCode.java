package io.stripeline.client;

/** The kinds of error that a shim and its helper exchange. See native/base/result.h. */
public enum ErrorCode {
  INVALID_ARGUMENT(1),
  NOT_FOUND(2),
  ALREADY_EXISTS(3),
  CORRUPT(4),
  DISK(5),
  UNAVAILABLE(6),
  BUSY(8);

  private final int number;

  ErrorCode(int number) {
    this.number = number;
  }

  /** The value on the wire. */
  public int number() {
    return number;
  }
}
