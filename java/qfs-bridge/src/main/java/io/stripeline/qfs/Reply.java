package io.stripeline.qfs;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.StringTokenizer;

/** The answer to a call. */
final class Reply {
  private static final int MAX_HEAD_BYTES = 64 << 10;
  private static final int MAX_BODY_BYTES = 16 << 20;

  private final Map<String, String> values = new HashMap<>();
  private byte[] body;

  private Reply() {}

  static Reply read(DataInputStream in) throws IOException {
    ByteArrayOutputStream head = new ByteArrayOutputStream();
    for (int lastFour = 0; lastFour != 0x0d0a0d0a; ) {
      lastFour = lastFour << 8 | in.readUnsignedByte();
      head.write(lastFour);
      if (head.size() > MAX_HEAD_BYTES) {
        throw malformed();
      }
    }
    Reply reply = new Reply();
    for (String line : head.toString("UTF-8").split("\r\n", -1)) {
      int colon = line.indexOf(':');
      if (colon > 0) {
        reply.values.put(line.substring(0, colon), line.substring(colon + 1).trim());
      }
    }
    long bodyBytes = reply.number("Content-length", 0);
    if (bodyBytes < 0 || bodyBytes > MAX_BODY_BYTES) {
      throw malformed();
    }
    reply.body = new byte[(int) bodyBytes];
    in.readFully(reply.body);
    return reply;
  }

  static IOException malformed() {
    return new IOException("the server does not answer as QFS does; check the port");
  }

  byte[] body() {
    return body;
  }

  String text(String key, String fallback) {
    return values.getOrDefault(key, fallback);
  }

  long number(String key) throws IOException {
    return words(key).number();
  }

  long number(String key, long fallback) throws IOException {
    return values.containsKey(key) ? number(key) : fallback;
  }

  Words words(String key) {
    return new Words(text(key, ""));
  }

  String bodyText() {
    return new String(body, StandardCharsets.UTF_8);
  }

  /** A list with spaces between its items. */
  static final class Words {
    private final StringTokenizer rest;

    Words(String text) {
      rest = new StringTokenizer(text);
    }

    long number() throws IOException {
      try {
        return Long.parseLong(rest.nextToken());
      } catch (NoSuchElementException | NumberFormatException e) {
        throw new IOException(malformed().getMessage(), e);
      }
    }

    /** Never negative. */
    long numberUpTo(long most) throws IOException {
      long number = number();
      if (number < 0 || number > most) {
        throw malformed();
      }
      return number;
    }

    List<Server> servers(long count) throws IOException {
      List<Server> servers = new ArrayList<>();
      for (long i = 0; i < count; i++) {
        String host = rest.hasMoreTokens() ? rest.nextToken() : "";
        servers.add(new Server(host, (int) numberUpTo(0xffff)));
      }
      return servers;
    }
  }
}
