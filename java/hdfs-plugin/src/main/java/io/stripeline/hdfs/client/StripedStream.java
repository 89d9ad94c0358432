package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.server.datanode.CachingStrategy;

/**
 * Chooses between a {@link RangeReader} and Hadoop's stream, which also keeps the position. Whole
 * stripes go to Hadoop's, since it decodes those from no more bytes than it would read anyway.
 */
final class StripedStream extends ByteBufferStream implements StreamCapabilities {
  private final StockStream file;
  private final DFSInputStream stock;
  private final RangeReader ranges;
  private final Cursor cursor;
  private volatile boolean closed;

  StripedStream(StockStream file, RangeReader ranges) {
    this.file = file;
    this.stock = file.in;
    this.ranges = ranges;
    cursor = new Cursor(file, ranges);
  }

  @Override
  public int read(long position, ByteBuffer out) throws IOException {
    int length = (int) Math.max(0, Math.min(out.remaining(), stock.getFileLength() - position));
    if (closed || position < 0 || length == 0 || out.isReadOnly()) {
      return stock.read(position, out);
    }
    ByteBuffer range = out.slice();
    range.limit(length);
    Contest contest = ranges.contestFor(position, range);
    if (contest == null) {
      fill(
          position, range, length < file.stripeBytes() || ranges.isUnfitForStock(position, length));
    } else {
      compete(position, range, contest);
    }
    out.position(out.position() + length);
    return length;
  }

  private void compete(long position, ByteBuffer range, Contest contest) throws IOException {
    Contest.Way way = contest.next();
    long start = System.nanoTime();
    boolean byCells = fill(position, range, way == Contest.Way.PIPELINED);
    contest.note(way, System.nanoTime() - start);
    if (way == Contest.Way.STOCK && !byCells) {
      ClientCounts.fellBack("cheaper");
    }
  }

  /** Tries one way and then the other. Returns whether the range came by cells. */
  private boolean fill(long position, ByteBuffer range, boolean cellsFirst) throws IOException {
    if (cellsFirst && ranges.read(position, range)) {
      return true;
    }
    try {
      stock.readFully(position, range.duplicate());
      return false;
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      // Some releases give up while enough blocks remain (HDFS-16544).
      if (cellsFirst || closed || !ranges.read(position, range)) {
        throw e;
      }
      return true;
    }
  }

  @Override
  public synchronized int read(ByteBuffer out) throws IOException {
    return closed || !file.isClientOpen() || !out.hasRemaining() || out.isReadOnly()
        ? stock.read(out)
        : cursor.read(out);
  }

  @Override
  public synchronized void seek(long position) throws IOException {
    cursor.seek(position);
  }

  @Override
  public synchronized long skip(long count) throws IOException {
    if (count <= 0) {
      return stock.skip(count);
    }
    long skipped = Math.min(count, stock.getFileLength() - getPos());
    seek(getPos() + skipped);
    return skipped;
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
  public boolean seekToNewSource(long position) throws IOException {
    return stock.seekToNewSource(position);
  }

  @Override
  public synchronized void setDropBehind(Boolean dropBehind) throws IOException {
    stock.setDropBehind(dropBehind);
    file.caching = new CachingStrategy.Builder(file.caching).setDropBehind(dropBehind).build();
  }

  @Override
  public synchronized void setReadahead(Long readahead) throws IOException {
    stock.setReadahead(readahead);
    file.caching = new CachingStrategy.Builder(file.caching).setReadahead(readahead).build();
  }

  @Override
  public synchronized void unbuffer() {
    cursor.unbuffer();
    stock.unbuffer();
  }

  @Override
  public boolean hasCapability(String capability) {
    return stock.hasCapability(capability);
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    cursor.unbuffer();
    stock.close();
  }
}
