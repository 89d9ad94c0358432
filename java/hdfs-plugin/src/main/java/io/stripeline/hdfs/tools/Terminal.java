package io.stripeline.hdfs.tools;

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
public final class Terminal {
  public final InputStream in;
  public final PrintStream out;
  public final PrintStream err;
  public final boolean isWatched;

  public Terminal(InputStream in, OutputStream out, OutputStream err, boolean isWatched) {
    this.in = in;
    this.out = printer(out);
    this.err = printer(err);
    this.isWatched = isWatched;
  }

  @SuppressWarnings("SystemConsoleNull") // It is null off a terminal, but for Java 22 to 24.
  public static Terminal standard() {
    return new Terminal(System.in, System.out, System.err, System.console() != null);
  }

  private static PrintStream printer(OutputStream stream) {
    try {
      return new PrintStream(stream, true, StandardCharsets.UTF_8.name());
    } catch (UnsupportedEncodingException e) {
      throw new UncheckedIOException(e);
    }
  }

  public boolean agreesTo(String question) throws IOException {
    err.print(question + " [y/N] ");
    err.flush();
    String answer =
        new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8)).readLine();
    return answer != null && answer.trim().matches("(?i)y|yes");
  }

  /** With control characters written out, so that a name cannot forge a line. */
  public static String printable(String text) {
    StringBuilder shown = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      shown.append(
          Character.isISOControl(c) ? String.format("\\x%02x", (int) c) : String.valueOf(c));
    }
    return shown.toString();
  }

  /** Without the stack trace that Hadoop puts into a remote exception's message. */
  public static String describe(Throwable failure) {
    String message = failure.getMessage();
    return message == null || failure instanceof RuntimeException
        ? failure.toString()
        : message.split("\n\tat ", 2)[0].trim();
  }
}
