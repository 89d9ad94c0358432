package io.stripeline.hdfs.writes;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.io.IOUtils;

/**
 * A log of overwrites: the byte 1, which is its version, and then records. Each has an offset of 8
 * bytes, a length of 4, both big-endian, and that many bytes. HDFS's checksums guard it. A last
 * record that is not whole was never acknowledged.
 */
final class RangeLog {
  interface Visitor {
    /** The record's bytes are at {@code position} in the log. */
    void visit(long offset, int bytes, long position) throws IOException;
  }

  static final int MAX_RECORD_BYTES = 16 << 20;

  private static final int VERSION = 1;
  private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;

  private RangeLog() {}

  static void begin(OutputStream log) throws IOException {
    log.write(VERSION);
  }

  static void append(OutputStream log, long offset, byte[] buffer, int from, int bytes)
      throws IOException {
    log.write(ByteBuffer.allocate(HEADER_BYTES).putLong(offset).putInt(bytes).array());
    log.write(buffer, from, bytes);
  }

  /** {@code end} is the log's length. */
  static void scan(FSInputStream log, long end, long fileBytes, Visitor visitor)
      throws IOException {
    int version = end == 0 ? VERSION : log.read();
    if (version != VERSION) {
      throw new IOException("a log of overwrites has version " + version + "; upgrade Stripeline");
    }
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
    for (long at = 1; at + HEADER_BYTES <= end; ) {
      log.seek(at);
      IOUtils.readFully(log, header.array(), 0, HEADER_BYTES);
      long offset = header.getLong(0);
      int bytes = header.getInt(Long.BYTES);
      if (bytes <= 0 || bytes > MAX_RECORD_BYTES || offset < 0 || offset > fileBytes - bytes) {
        throw new IOException("a log of overwrites is damaged at byte " + at);
      }
      at += HEADER_BYTES + (long) bytes;
      if (at <= end) {
        visitor.visit(offset, bytes, at - bytes);
      }
    }
  }
}
