package io.stripeline.client;

/** Why a call to or from a helper failed, in the terms of the wire. */
public final class CallException extends Exception {
  private static final long serialVersionUID = 1L;

  private final ErrorCode code;

  public CallException(ErrorCode code, String message) {
    super(message);
    this.code = code;
  }

  public CallException(ErrorCode code, String message, Throwable cause) {
    super(message + ": " + cause, cause);
    this.code = code;
  }

  public ErrorCode code() {
    return code;
  }
}
