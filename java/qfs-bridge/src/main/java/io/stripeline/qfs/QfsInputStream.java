package io.stripeline.qfs;

import java.io.EOFException;
import java.io.IOException;
import org.apache.hadoop.fs.FSExceptionMessages;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileSystem;

/** Reads a file up to the length that it had when it was opened. It has no buffer. */
final class QfsInputStream extends FSInputStream {
  /** Gives a range of a data chunk. */
  interface Chunks {
    byte[] read(long group, int index, long offset, int bytes) throws IOException;
  }

  private final Striping striping;
  private final long length;
  private final Chunks chunks;
  private final FileSystem.Statistics statistics;
  private long position;
  private volatile boolean closed;

  QfsInputStream(Striping striping, long length, Chunks chunks, FileSystem.Statistics statistics) {
    this.striping = striping;
    this.length = length;
    this.chunks = chunks;
    this.statistics = statistics;
  }

  @Override
  public int read(long from, byte[] buffer, int start, int wanted) throws IOException {
    checkOpen();
    validatePositionedReadArgs(from, buffer, start, wanted);
    if (wanted == 0 || from >= length) {
      return wanted == 0 ? 0 : -1;
    }
    long group = from / striping.groupBytes();
    long begin = from % striping.groupBytes();
    int count = (int) Math.min(Math.min(wanted, length - from), striping.groupBytes() - begin);
    for (int index = 0; index < striping.dataUnits; index++) {
      long end = striping.chunkBytes(index, begin + count);
      for (long offset = striping.chunkBytes(index, begin);
          offset < end;
          offset += Chunk.MAX_CALL_BYTES) {
        byte[] bytes =
            chunks.read(group, index, offset, (int) Math.min(Chunk.MAX_CALL_BYTES, end - offset));
        for (int done = 0; done < bytes.length; ) {
          int run =
              (int)
                  Math.min(
                      bytes.length - done,
                      striping.cellBytes - (offset + done) % striping.cellBytes);
          System.arraycopy(
              bytes,
              done,
              buffer,
              start + (int) (striping.placeOf(index, offset + done) - begin),
              run);
          done += run;
        }
      }
    }
    statistics.incrementBytesRead(count);
    return count;
  }

  @Override
  public synchronized int read(byte[] buffer, int start, int wanted) throws IOException {
    int count = read(position, buffer, start, wanted);
    position += Math.max(count, 0);
    return count;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public synchronized void seek(long target) throws IOException {
    checkOpen();
    if (target < 0 || target > length) {
      throw new EOFException(
          target < 0
              ? FSExceptionMessages.NEGATIVE_SEEK
              : FSExceptionMessages.CANNOT_SEEK_PAST_EOF);
    }
    position = target;
  }

  @Override
  public synchronized long getPos() {
    return position;
  }

  @Override
  public synchronized int available() {
    return (int) Math.min(Integer.MAX_VALUE, length - position);
  }

  @Override
  public boolean seekToNewSource(long target) {
    return false;
  }

  @Override
  public void close() {
    closed = true;
  }

  private void checkOpen() throws IOException {
    if (closed) {
      throw new IOException(FSExceptionMessages.STREAM_IS_CLOSED);
    }
  }
}
