package io.stripeline.qfs;

import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** The head of a call in QFS's long format. */
final class Request {
  final String name;
  private final StringBuilder lines = new StringBuilder();

  Request(String name) {
    this.name = name;
  }

  Request add(String key, Object value) throws IOException {
    String text = value.toString();
    if (!text.trim().equals(text) || text.chars().anyMatch(c -> c < ' ')) {
      throw new IOException(
          "QFS's calls cannot carry a name with a control character, or with spaces around it");
    }
    lines.append(key).append(": ").append(text).append("\r\n");
    return this;
  }

  /** {@code common} is the lines that every call has. */
  byte[] toBytes(String common) {
    return (name + "\r\n" + common + lines + "\r\n").getBytes(StandardCharsets.UTF_8);
  }
}
