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
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.io.ByteBufferPool;

/**
 * Hadoop's stream of a replicated file. If that fails because the file was archived, it goes on in
 * the copy.
 */
final class FollowingStream extends FSInputStream
    implements ByteBufferReadable,
        ByteBufferPositionedReadable,
        CanSetDropBehind,
        CanSetReadahead,
        CanUnbuffer,
        HasEnhancedByteBufferAccess,
        StreamCapabilities {
  interface Opener {
    /** Null unless the path now leads to a striped copy of the same file. */
    StripedStream openArchived() throws IOException;
  }

  private interface Read {
    int from(FSInputStream in) throws IOException;
  }

  private final DFSInputStream replicated;
  private final Opener opener;
  private volatile StripedStream archived;
  private boolean closed;

  FollowingStream(DFSInputStream replicated, Opener opener) {
    this.replicated = replicated;
    this.opener = opener;
  }

  DFSInputStream stock() {
    return archived == null ? replicated : archived.stock;
  }

  private FSInputStream current() {
    return archived == null ? replicated : archived;
  }

  /** {@code read} must start afresh each time. */
  private int attempt(Read read) throws IOException {
    FSInputStream in = current();
    try {
      return read.from(in);
    } catch (IOException e) {
      if (in instanceof StripedStream || e instanceof InterruptedIOException || !follow(e)) {
        throw e;
      }
      return read.from(archived);
    }
  }

  private synchronized boolean follow(IOException cause) {
    try {
      StripedStream copy = archived == null && !closed ? opener.openArchived() : null;
      if (copy != null) {
        copy.seek(replicated.getPos());
        replicated.unbuffer();
        archived = copy;
      }
    } catch (IOException e) {
      cause.addSuppressed(e);
    }
    return archived != null;
  }

  @Override
  public synchronized int read() throws IOException {
    return attempt(FSInputStream::read);
  }

  @Override
  public synchronized int read(byte[] buffer, int offset, int length) throws IOException {
    return attempt(in -> in.read(buffer, offset, length));
  }

  @Override
  public synchronized int read(ByteBuffer out) throws IOException {
    return advance(out, attempt(in -> ((ByteBufferReadable) in).read(out.duplicate())));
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
    return stock().read(pool, maxLength, options);
  }

  @Override
  public void releaseBuffer(ByteBuffer buffer) {
    replicated.releaseBuffer(buffer);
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
    return stock().hasCapability(capability);
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    try {
      replicated.close();
    } finally {
      if (archived != null) {
        archived.close();
      }
    }
  }
}
