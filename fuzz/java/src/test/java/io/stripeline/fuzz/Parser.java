package io.stripeline.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * What the fuzzer knows of a parser.
 *
 * @param key the first byte of its inputs, on which kept inputs rely
 * @param refusal what it may throw; anything else is a fault
 * @param seeds bodies that it accepts
 */
public record Parser(
    char key, String name, Class<? extends Exception> refusal, Check check, List<byte[]> seeds) {

  /** Returns whether the parser accepts the body, unless it throws its refusal. */
  public interface Check {
    boolean accepts(byte[] body) throws IOException;
  }

  /** The same, for text. */
  public interface TextCheck {
    boolean accepts(String body) throws IOException;
  }

  public static Parser ofText(
      char key, String name, Class<? extends Exception> refusal, TextCheck check, String... seeds) {
    return new Parser(
        key, name, refusal, body -> check.accepts(new String(body, UTF_8)), bytesOf(seeds));
  }

  public static List<byte[]> bytesOf(String... texts) {
    return Arrays.stream(texts).map(text -> text.getBytes(UTF_8)).toList();
  }

  public static void require(boolean holds, String promise) {
    if (!holds) {
      throw new AssertionError("it is not so that " + promise);
    }
  }

  boolean accepts(byte[] body) {
    try {
      return check.accepts(body);
    } catch (IOException | RuntimeException e) {
      if (!refusal.isInstance(e) || e instanceof NumberFormatException) {
        throw new AssertionError(name + " does not refuse as it should", e);
      }
      if (e.getMessage() == null) {
        throw new AssertionError(name + " refuses without a message", e);
      }
      return false;
    }
  }
}
