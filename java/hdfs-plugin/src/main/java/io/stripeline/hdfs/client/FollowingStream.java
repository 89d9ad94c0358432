package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import org.apache.hadoop.fs.ByteBufferPositionedReadable;
import org.apache.hadoop.fs.ByteBufferReadable;
import org.apache.hadoop.fs.CanSetDropBehind;
import org.apache.hadoop.fs.CanSetReadahead;
import org.apache.hadoop.fs.CanUnbuffer;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.HasEnhancedByteBufferAccess;
import org.apache.hadoop.fs.ReadOption;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.hdfs.DFSStripedInputStream;
import org.apache.hadoop.io.ByteBufferPool;
import org.apache.hadoop.io.IOUtils;

/**
 * Reads a file in the form that it had when it was opened. If that fails because the file has been
 * archived, or its pending writes committed, it goes on in the new form.
 */
final class FollowingStream extends FSInputStream
    implements ByteBufferReadable,
        ByteBufferPositionedReadable,
        CanSetDropBehind,
        CanSetReadahead,
        CanUnbuffer,
        HasEnhancedByteBufferAccess,
        StreamCapabilities {
  private interface Read {
    int from(FSInputStream in) throws IOException;
  }

  /** It stays open, since a program may hold buffers that it has mapped. */
  private final Source first;

  private volatile Source source;
  private boolean closed;

  FollowingStream(Source first) {
    this.first = first;
    source = first;
  }

  Source source() {
    return source;
  }

  private FSInputStream current() {
    return source.in;
  }

  /** {@code read} must start afresh each time. */
  private int attempt(Read read) throws IOException {
    while (true) {
      Source tried = source;
      try {
        return read.from(tried.in);
      } catch (IOException e) {
        if (e instanceof InterruptedIOException || !follow(tried, e)) {
          throw e;
        }
      }
    }
  }

  /** Hadoop's striped stream moves on by what a read had copied before it failed. */
  private int attemptAtPosition(Read read) throws IOException {
    Source tried = source;
    long position = tried.in.getPos();
    try {
      return attempt(
          in -> {
            if (source != tried) {
              in.seek(position);
            }
            try {
              return read.from(in);
            } catch (NullPointerException e) {
              if (in instanceof DFSStripedInputStream) {
                throw StockStream.failureAt(position, e);
              }
              throw e;
            }
          });
    } catch (IOException e) {
      goBack(position, e);
      throw e;
    }
  }

  /** So that a caller who tries again skips nothing. A stream that cannot go back is closed. */
  private void goBack(long position, IOException cause) {
    try {
      if (source.in.getPos() != position) {
        source.in.seek(position);
      }
    } catch (IOException e) {
      cause.addSuppressed(e);
      IOUtils.closeStream(source.in);
    }
  }

  private synchronized boolean follow(Source failed, IOException cause) {
    Source later = null;
    try {
      later = source == failed && !closed ? failed.opener.openLater() : null;
      if (later != null) {
        later.in.seek(failed.in.getPos());
        source = later;
        if (failed == first) {
          ((CanUnbuffer) failed.in).unbuffer();
        } else {
          failed.in.close();
        }
      }
    } catch (IOException e) {
      cause.addSuppressed(e);
      IOUtils.closeStream(later == null || source == later ? null : later.in);
    }
    return source != failed;
  }

  @Override
  public synchronized int read() throws IOException {
    return attemptAtPosition(FSInputStream::read);
  }

  @Override
  public synchronized int read(byte[] buffer, int offset, int length) throws IOException {
    return attemptAtPosition(in -> in.read(buffer, offset, length));
  }

  @Override
  public synchronized int read(ByteBuffer out) throws IOException {
    return advance(out, attemptAtPosition(in -> ((ByteBufferReadable) in).read(out.duplicate())));
  }

  @Override
  public int read(long position, byte[] buffer, int offset, int length) throws IOException {
    return attempt(in -> in.read(position, buffer, offset, length));
  }

  @Override
  public int read(long position, ByteBuffer out) throws IOException {
    return advance(
        out, attempt(in -> ((ByteBufferPositionedReadable) in).read(position, out.duplicate())));
  }

  @Override
  public void readFully(long position, ByteBuffer out) throws IOException {
    Read all =
        in -> {
          ((ByteBufferPositionedReadable) in).readFully(position, out.duplicate());
          return out.remaining();
        };
    advance(out, attempt(all));
  }

  private static int advance(ByteBuffer out, int count) {
    out.position(out.position() + Math.max(count, 0));
    return count;
  }

  /** Hadoop has no zero-copy reads of striped files. */
  @Override
  public synchronized ByteBuffer read(
      ByteBufferPool pool, int maxLength, EnumSet<ReadOption> options) throws IOException {
    return source.stock.read(pool, maxLength, options);
  }

  @Override
  public void releaseBuffer(ByteBuffer buffer) {
    first.stock.releaseBuffer(buffer);
  }

  @Override
  public synchronized void seek(long position) throws IOException {
    current().seek(position);
  }

  @Override
  public synchronized long skip(long count) throws IOException {
    return current().skip(count);
  }

  @Override
  public long getPos() throws IOException {
    return current().getPos();
  }

  @Override
  public int available() throws IOException {
    return current().available();
  }

  @Override
  public synchronized boolean seekToNewSource(long position) throws IOException {
    return current().seekToNewSource(position);
  }

  @Override
  public void setDropBehind(Boolean dropBehind) throws IOException {
    ((CanSetDropBehind) current()).setDropBehind(dropBehind);
  }

  @Override
  public void setReadahead(Long readahead) throws IOException {
    ((CanSetReadahead) current()).setReadahead(readahead);
  }

  @Override
  public void unbuffer() {
    ((CanUnbuffer) current()).unbuffer();
  }

  @Override
  public boolean hasCapability(String capability) {
    return source.stock.hasCapability(capability);
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    try {
      first.in.close();
    } finally {
      if (source != first) {
        source.in.close();
      }
    }
  }
}
