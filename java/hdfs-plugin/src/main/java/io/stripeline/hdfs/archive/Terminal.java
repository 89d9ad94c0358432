package io.stripeline.hdfs.archive;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.io.UnsupportedEncodingException;
import java.nio.charset.StandardCharsets;

/** The streams through which a job talks to its operator, all in UTF-8. */
final class Terminal {
  final InputStream in;
  final PrintStream out;
  final PrintStream err;
  final boolean isWatched;

  Terminal(InputStream in, OutputStream out, OutputStream err, boolean isWatched) {
    this.in = in;
    this.out = printer(out);
    this.err = printer(err);
    this.isWatched = isWatched;
  }

  @SuppressWarnings("SystemConsoleNull") // It is null off a terminal, but for Java 22 to 24.
  static Terminal standard() {
    return new Terminal(System.in, System.out, System.err, System.console() != null);
  }

  private static PrintStream printer(OutputStream stream) {
    try {
      return new PrintStream(stream, true, StandardCharsets.UTF_8.name());
    } catch (UnsupportedEncodingException e) {
      throw new UncheckedIOException(e);
    }
  }

  boolean agreesTo(String question) throws IOException {
    err.print(question + " [y/N] ");
    err.flush();
    String answer =
        new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8)).readLine();
    return answer != null && answer.trim().matches("(?i)y|yes");
  }

  /** With control characters written out, so that a name cannot forge a line. */
  static String printable(String text) {
    StringBuilder shown = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      shown.append(
          Character.isISOControl(c) ? String.format("\\x%02x", (int) c) : String.valueOf(c));
    }
    return shown.toString();
  }

  /** Without the stack trace that Hadoop puts into a remote exception's message. */
  static String describe(Throwable failure) {
    String message = failure.getMessage();
    return message == null || failure instanceof RuntimeException
        ? failure.toString()
        : message.split("\n\tat ", 2)[0].trim();
  }
}
