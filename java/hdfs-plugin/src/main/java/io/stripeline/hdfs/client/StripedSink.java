package io.stripeline.hdfs.client;

import io.stripeline.hdfs.PrivateField;
import io.stripeline.hdfs.tools.Terminal;
import io.stripeline.hdfs.writes.Appender;
import io.stripeline.hdfs.writes.Writes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.ClosedChannelException;
import java.util.EnumSet;
import java.util.Locale;
import org.apache.hadoop.fs.CanSetDropBehind;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.fs.Syncable;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;

/**
 * Where the bytes of a striped file go: to Hadoop's stream until the first flush, and from then on
 * to an {@link Appender}. Outside writable directories, a flush does nothing, as with stock.
 */
final class StripedSink extends OutputStream
    implements Syncable, StreamCapabilities, CanSetDropBehind {
  /** Private parts of Hadoop's stream. */
  static final class Members {
    final PrivateField<String> path =
        new PrivateField<>(DFSOutputStream.class, "src", String.class);
    final PrivateField<Boolean> syncsBlocks =
        new PrivateField<>(DFSOutputStream.class, "shouldSyncBlock", Boolean.class);

    Members() throws NoSuchFieldException {}
  }

  /** So much is held back, so that a log which flushes at once starts with no short group. */
  private static final int HELD_BYTES = 1 << 20;

  private final Writes writes;
  private final Members members;
  private final DFSOutputStream striped;
  private final HdfsDataOutputStream stock;
  private ByteArrayOutputStream held;
  private Boolean isOptedIn;
  private volatile Appender appender;
  private volatile Throwable failure;
  private boolean closed;

  /** For a new file. {@code stock} is Hadoop's wrapper of {@code striped}. */
  StripedSink(Writes writes, Members members, DFSOutputStream striped, HdfsDataOutputStream stock) {
    this.writes = writes;
    this.members = members;
    this.striped = striped;
    this.stock = stock;
    held = new ByteArrayOutputStream();
    writes.remember(this);
  }

  /** For an append. */
  StripedSink(Writes writes, Appender appender) {
    this(writes, null, null, null);
    this.appender = appender;
    held = null;
  }

  @Override
  public synchronized void write(int b) throws IOException {
    sinkFor(1).write(b);
  }

  @Override
  public synchronized void write(byte[] buffer, int offset, int length) throws IOException {
    sinkFor(length).write(buffer, offset, length);
  }

  private void checkUnbroken() throws IOException {
    Throwable cause = failure;
    if (cause != null) {
      throw new IOException(Terminal.describe(cause), cause);
    }
  }

  private OutputStream sinkFor(int bytes) throws IOException {
    checkUnbroken();
    if (held != null && bytes > HELD_BYTES - held.size()) {
      releaseToStock();
    }
    return held != null ? held : appender != null ? appender : stock;
  }

  /** Hadoop's stream may outlive a failure, and would go on without the held bytes. */
  private void releaseToStock() throws IOException {
    try {
      releaseTo(stock);
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  private void releaseTo(OutputStream out) throws IOException {
    ByteArrayOutputStream bytes = held;
    held = null;
    if (bytes != null) {
      bytes.writeTo(out);
    }
  }

  private boolean isOptedIn() throws IOException {
    if (isOptedIn == null) {
      isOptedIn = appender != null || writes.isOptedIn(striped.getFileId(), path());
    }
    return isOptedIn;
  }

  private String path() {
    return members.path.get(striped);
  }

  /** Null outside writable directories. A refusal leaves the stream as it was. */
  private synchronized Appender takeOver() throws IOException {
    if (appender != null || !isOptedIn()) {
      return appender;
    }
    checkUnbroken();
    if (closed) {
      throw new ClosedChannelException();
    }
    writes.checkFlushable(striped.getFileId(), path());
    boolean[] hasEnded = {false};
    try {
      Appender next =
          writes.takeOver(
              striped.getFileId(),
              path(),
              stock.getPos(),
              held == null ? 0 : held.size(),
              () -> {
                hasEnded[0] = true;
                members.syncsBlocks.set(striped, true);
                stock.close();
              });
      try {
        releaseTo(next);
      } catch (Throwable e) {
        failure = e; // Before another thread's flush can find the appender.
        throw e;
      } finally {
        appender = next;
      }
      return next;
    } catch (Throwable e) {
      failure = hasEnded[0] ? e : null;
      throw e;
    }
  }

  /** With null it is an hflush. */
  void sync(EnumSet<HdfsDataOutputStream.SyncFlag> flags) throws IOException {
    Appender current = appender != null ? appender : takeOver();
    if (current != null) {
      checkUnbroken();
      current.sync(flags);
    }
  }

  @Override
  public void hflush() throws IOException {
    sync(null);
  }

  @Override
  public void hsync() throws IOException {
    sync(EnumSet.noneOf(HdfsDataOutputStream.SyncFlag.class));
  }

  @Override
  public synchronized boolean hasCapability(String capability) {
    String name = capability.toLowerCase(Locale.ROOT);
    if (!name.equals("hflush") && !name.equals("hsync")) {
      return false;
    }
    try {
      if (appender == null && isOptedIn()) {
        writes.checkFlushable(striped.getFileId(), path());
      }
      return isOptedIn();
    } catch (IOException e) {
      return false;
    }
  }

  /** What a program may write to or flush, in place of this. */
  synchronized OutputStream unwrapped() {
    try {
      if (!closed && !isOptedIn()) {
        releaseToStock();
      }
      boolean isStock = failure == null && held == null && Boolean.FALSE.equals(isOptedIn);
      return isStock ? stock.getWrappedStream() : this;
    } catch (IOException e) {
      return this;
    }
  }

  synchronized int replication() throws IOException {
    return appender != null ? appender.replication() : stock.getCurrentBlockReplication();
  }

  @Override
  public synchronized void setDropBehind(Boolean dropBehind) throws IOException {
    if (appender != null) {
      appender.setDropBehind(dropBehind);
    } else {
      stock.setDropBehind(dropBehind);
    }
  }

  @Override
  public synchronized void flush() throws IOException {
    if (held == null && appender == null && failure == null) {
      stock.flush();
    }
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    writes.forget(this);
    try (OutputStream last = appender != null ? appender : stock) {
      if (failure != null) {
        Throwable cause = failure;
        failure = null;
        held = null;
        throw new IOException(Terminal.describe(cause), cause);
      }
      releaseTo(last);
    }
  }
}
