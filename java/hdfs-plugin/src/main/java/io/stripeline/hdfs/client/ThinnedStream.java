package io.stripeline.hdfs.client;

import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.BlockMissingException;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.server.datanode.CachingStrategy;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.Time;

/**
 * Reads a file that has one replica of each block. It tries the replica briefly, then parity, and
 * last the replica with all of stock's patience. Hadoop's own stream keeps the position.
 */
final class ThinnedStream extends ByteBufferStream {
  interface Opener {
    DFSInputStream open() throws IOException;
  }

  /** Then the guard may have rebuilt the block, or its node be back. */
  private static final long REST_MS = TimeUnit.SECONDS.toMillis(30);

  private static final int READ_AHEAD_BYTES = 1 << 20;
  private static final byte[] NOTHING = new byte[0];

  private final StockStream file;
  private final DFSInputStream stock;
  private final Opener opener;
  private final ParityReads parity;
  private final FileSystem.Statistics statistics;
  private final Set<ExtendedBlock> resting = ConcurrentHashMap.newKeySet();
  private final Set<DatanodeInfo> restingNodes = ConcurrentHashMap.newKeySet();
  private final Object opening = new Object();
  private volatile DFSInputStream hasty;
  private volatile long restsUntilMs = Long.MAX_VALUE;
  private volatile boolean closed;
  private byte[] ahead = NOTHING;
  private long aheadStart;

  ThinnedStream(
      StockStream file, Opener opener, ParityReads parity, FileSystem.Statistics statistics) {
    this.file = file;
    this.stock = file.in;
    this.opener = opener;
    this.parity = parity;
    this.statistics = statistics;
  }

  @Override
  public int read(long position, ByteBuffer out) throws IOException {
    if (isForStock(position, out)) {
      return stock.read(position, out);
    }
    int length = (int) Math.min(out.remaining(), stock.getFileLength() - position);
    for (int done = 0; done < length; ) {
      done += readInBlock(position + done, window(out, done, length - done), false);
    }
    out.position(out.position() + length);
    return length;
  }

  @Override
  public synchronized int read(ByteBuffer out) throws IOException {
    long position = stock.getPos();
    if (isForStock(position, out)) {
      return stock.read(out);
    }
    ByteBuffer window = window(out, 0, out.remaining());
    boolean isAhead = position >= aheadStart && position < aheadStart + ahead.length;
    int count =
        isAhead
            ? put(ahead, (int) (position - aheadStart), window)
            : readInBlock(position, window, true);
    stock.seek(position + count);
    out.position(out.position() + count);
    return count;
  }

  /** It has the answers and the errors for these. */
  private boolean isForStock(long position, ByteBuffer out) {
    return closed
        || !file.isClientOpen()
        || position < 0
        || position >= stock.getFileLength()
        || !out.hasRemaining()
        || out.isReadOnly();
  }

  private static ByteBuffer window(ByteBuffer out, int skipped, int length) {
    ByteBuffer window = out.duplicate();
    window.position(out.position() + skipped);
    window.limit(window.position() + length);
    return window;
  }

  /** Returns how many bytes it has read, at least one. */
  private int readInBlock(long position, ByteBuffer out, boolean isSequential) throws IOException {
    LocatedBlock block = file.blockAt(position);
    long left =
        Math.min(block.getStartOffset() + block.getBlockSize(), stock.getFileLength()) - position;
    int length = (int) Math.min(out.remaining(), left);
    int count = readReplica(block, position, window(out, 0, length), isSequential);
    if (count > 0) {
      return count;
    }
    int wanted = isSequential ? (int) Math.min(left, Math.max(length, READ_AHEAD_BYTES)) : length;
    byte[] bytes = new byte[Math.min(wanted, ParityReads.MAX_BYTES)];
    try {
      parity.read(block.getBlock(), position - block.getStartOffset(), bytes);
      if (statistics != null) {
        statistics.incrementBytesRead(bytes.length);
      }
    } catch (IOException cause) {
      readPatiently(position, bytes, cause);
    }
    if (isSequential) {
      ahead = bytes;
      aheadStart = position;
    }
    return put(bytes, 0, out);
  }

  /** Returns 0 or less if it cannot. */
  private int readReplica(LocatedBlock block, long position, ByteBuffer out, boolean isSequential)
      throws IOException {
    if (Time.monotonicNow() >= restsUntilMs) {
      // Hadoop's stream never again tries a node that has failed.
      closeHasty();
    }
    List<DatanodeInfo> holders = Arrays.asList(block.getLocations());
    if (resting.contains(block.getBlock())
        || (!holders.isEmpty() && restingNodes.containsAll(holders))) {
      return 0;
    }
    DFSInputStream in = null;
    try {
      in = hasty();
      if (!isSequential) {
        return in.read(position, out);
      }
      if (in.getPos() != position) {
        in.seek(position);
      }
      return in.read(out);
    } catch (IOException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw e;
      }
      noteFailure(in, block, isSequential);
      return 0;
    }
  }

  private void noteFailure(DFSInputStream in, LocatedBlock block, boolean isSequential) {
    synchronized (opening) {
      if (in != hasty) {
        return; // Another thread has closed it.
      }
      resting.add(block.getBlock());
      restingNodes.addAll(Arrays.asList(block.getLocations()));
      restsUntilMs = Math.min(restsUntilMs, Time.monotonicNow() + REST_MS);
      if (!isSequential) {
        return;
      }
      // A stream that cannot enter a block also gives up on the node of the block before.
      hasty = null;
    }
    IOUtils.closeStream(in);
  }

  private void readPatiently(long position, byte[] bytes, IOException cause) throws IOException {
    ClientCounts.fellBack("no_parity");
    try {
      stock.readFully(position, bytes);
    } catch (BlockMissingException e) {
      throw new BlockMissingException(
          e.getFile(),
          e.getMessage() + "; nor does its parity help: " + Terminal.describe(cause),
          e.getOffset());
    }
    closeHasty();
  }

  private static int put(byte[] bytes, int from, ByteBuffer out) {
    int count = Math.min(bytes.length - from, out.remaining());
    out.put(bytes, from, count);
    return count;
  }

  private DFSInputStream hasty() throws IOException {
    synchronized (opening) {
      if (hasty == null) {
        hasty = opener.open();
      }
      return hasty;
    }
  }

  private void closeHasty() {
    DFSInputStream in;
    synchronized (opening) {
      in = hasty;
      hasty = null;
      restsUntilMs = Long.MAX_VALUE;
      resting.clear();
      restingNodes.clear();
    }
    IOUtils.closeStream(in);
  }

  @Override
  public synchronized void seek(long position) throws IOException {
    stock.seek(position);
  }

  @Override
  public synchronized long skip(long count) throws IOException {
    return stock.skip(count);
  }

  @Override
  public long getPos() {
    return stock.getPos();
  }

  @Override
  public int available() throws IOException {
    return stock.available();
  }

  @Override
  public boolean seekToNewSource(long position) {
    return false;
  }

  @Override
  public synchronized void setDropBehind(Boolean dropBehind) throws IOException {
    stock.setDropBehind(dropBehind);
    file.caching = new CachingStrategy.Builder(file.caching).setDropBehind(dropBehind).build();
    closeHasty();
  }

  @Override
  public synchronized void setReadahead(Long readahead) throws IOException {
    stock.setReadahead(readahead);
    file.caching = new CachingStrategy.Builder(file.caching).setReadahead(readahead).build();
    closeHasty();
  }

  @Override
  public synchronized void unbuffer() {
    ahead = NOTHING;
    DFSInputStream in = hasty;
    if (in != null) {
      in.unbuffer();
    }
    stock.unbuffer();
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    ahead = NOTHING;
    closeHasty();
    stock.close();
  }
}
