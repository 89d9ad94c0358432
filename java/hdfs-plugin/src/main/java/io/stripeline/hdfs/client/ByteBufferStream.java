package io.stripeline.hdfs.client;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.fs.ByteBufferPositionedReadable;
import org.apache.hadoop.fs.ByteBufferReadable;
import org.apache.hadoop.fs.CanSetDropBehind;
import org.apache.hadoop.fs.CanSetReadahead;
import org.apache.hadoop.fs.CanUnbuffer;
import org.apache.hadoop.fs.FSExceptionMessages;
import org.apache.hadoop.fs.FSInputStream;

/** A stream whose every read comes down to one of the two into a {@link ByteBuffer}. */
abstract class ByteBufferStream extends FSInputStream
    implements ByteBufferReadable,
        ByteBufferPositionedReadable,
        CanSetDropBehind,
        CanSetReadahead,
        CanUnbuffer {
  @Override
  public final int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) <= 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public final int read(byte[] buffer, int offset, int length) throws IOException {
    validatePositionedReadArgs(0, buffer, offset, length);
    return length == 0 ? 0 : read(ByteBuffer.wrap(buffer, offset, length));
  }

  @Override
  public final int read(long position, byte[] buffer, int offset, int length) throws IOException {
    validatePositionedReadArgs(position, buffer, offset, length);
    return length == 0 ? 0 : read(position, ByteBuffer.wrap(buffer, offset, length));
  }

  @Override
  public final void readFully(long position, ByteBuffer out) throws IOException {
    for (long at = position; out.hasRemaining(); ) {
      int count = read(at, out);
      if (count < 0) {
        throw new EOFException(FSExceptionMessages.EOF_IN_READ_FULLY);
      }
      at += count;
    }
  }
}
