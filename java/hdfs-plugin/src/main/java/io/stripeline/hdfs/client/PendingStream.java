package io.stripeline.hdfs.client;

import io.stripeline.hdfs.writes.PendingView;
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

/** A striped file, with its tails after it and its overwrites over it. */
final class PendingStream extends ByteBufferStream {
  final long length;

  private final PendingView view;
  private final FSInputStream striped;
  private long position;
  private volatile boolean closed;

  /** It closes both. */
  PendingStream(PendingView view, FSInputStream striped) {
    this.view = view;
    this.striped = striped;
    length = view.length();
  }

  private void checkOpen() throws IOException {
    if (closed) {
      throw new IOException(FSExceptionMessages.STREAM_IS_CLOSED);
    }
  }

  @Override
  public int read(long at, ByteBuffer out) throws IOException {
    checkOpen();
    if (!out.hasRemaining()) {
      return 0;
    }
    if (at < 0 || at >= length) {
      return -1;
    }
    int count = (int) Math.min(out.remaining(), length - at);
    view.read((ByteBufferPositionedReadable) striped, at, front(out, count));
    out.position(out.position() + count);
    return count;
  }

  private static ByteBuffer front(ByteBuffer out, long count) {
    ByteBuffer range = out.slice();
    range.limit((int) Math.min(range.remaining(), count));
    return range;
  }

  @Override
  public synchronized int read(ByteBuffer out) throws IOException {
    checkOpen();
    if (!out.hasRemaining()) {
      return 0;
    }
    if (position >= length) {
      return -1;
    }
    FSInputStream part = view.tailAt(position);
    long end = part == null ? view.file.getLen() : length;
    if (part == null) {
      part = striped;
      part.seek(position);
    }
    int count = ((ByteBufferReadable) part).read(front(out, end - position));
    if (count < 0) {
      throw new EOFException("a part of the file ends early, at byte " + position);
    }
    view.putOverwritesOver(position, front(out, count));
    out.position(out.position() + count);
    position += count;
    return count;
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
  public synchronized long skip(long count) throws IOException {
    long skipped = Math.max(0, Math.min(count, length - position));
    seek(position + skipped);
    return skipped;
  }

  @Override
  public synchronized long getPos() {
    return position;
  }

  @Override
  public synchronized int available() throws IOException {
    checkOpen();
    return (int) Math.min(Integer.MAX_VALUE, length - position);
  }

  @Override
  public boolean seekToNewSource(long target) {
    return false;
  }

  @Override
  public void setDropBehind(Boolean dropBehind) throws IOException {
    ((CanSetDropBehind) striped).setDropBehind(dropBehind);
  }

  @Override
  public void setReadahead(Long readahead) throws IOException {
    ((CanSetReadahead) striped).setReadahead(readahead);
  }

  @Override
  public synchronized void unbuffer() {
    ((CanUnbuffer) striped).unbuffer();
    view.unbuffer();
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    view.close();
    striped.close();
  }
}
