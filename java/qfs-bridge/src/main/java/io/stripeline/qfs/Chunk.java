package io.stripeline.qfs;

import java.io.IOException;
import java.util.List;
import java.util.zip.Adler32;

/** A chunk in one version, and the calls on its servers. */
final class Chunk {
  static final int MAX_CALL_BYTES = 1 << 20;
  static final int CHECKSUM_BLOCK_BYTES = 64 << 10;

  final long position;
  final long id;
  final long version;

  /** Empty if it is lost. */
  final List<Server> servers;

  Chunk(long position, long id, long version, List<Server> servers) {
    this.position = position;
    this.id = id;
    this.version = version;
    this.servers = servers;
  }

  Request request(String name) throws IOException {
    return new Request(name).add("Chunk-handle", id).add("Chunk-version", version);
  }

  long size(Connections connections, Server server) throws IOException {
    return connections.call(server, request("SIZE")).number("Size");
  }

  /** Reads checked bytes into {@code out}, and returns how many. Fewer mean that the chunk ends. */
  int read(Connections connections, Server server, long offset, byte[] out) throws IOException {
    Reply reply;
    try {
      reply =
          connections.call(
              server, request("READ").add("Offset", offset).add("Num-bytes", out.length));
    } catch (Refusal e) {
      // A read past the end has the status of a disk error.
      if (size(connections, server) <= offset) {
        return 0;
      }
      throw e;
    }
    byte[] bytes = reply.body();
    Reply.Words checksums = reply.words("Checksums");
    boolean isSound =
        bytes.length == out.length
            || (bytes.length < out.length && size(connections, server) <= offset + bytes.length);
    for (int at = 0; isSound && at < bytes.length; at += CHECKSUM_BLOCK_BYTES) {
      isSound =
          checksums.number()
              == checksum(bytes, at, Math.min(CHECKSUM_BLOCK_BYTES, bytes.length - at));
    }
    if (!isSound) {
      throw new IOException(server + " sent damaged bytes of chunk " + id);
    }
    System.arraycopy(bytes, 0, out, 0, bytes.length);
    return bytes.length;
  }

  static long checksum(byte[] bytes, int start, int length) {
    Adler32 sum = new Adler32();
    sum.update(bytes, start, length);
    return sum.getValue();
  }
}
