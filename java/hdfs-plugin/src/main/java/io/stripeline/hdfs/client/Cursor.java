package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.hdfs.DFSInputStream;

/**
 * A stream's reads at its position. After a seek Hadoop fetches the whole rest of the stripe, and k
 * cells if one is lost. So the stripe where a seek lands is read by ranges while that is likely to
 * be cheaper, and a scan that goes on is Hadoop's. One thread at a time.
 */
final class Cursor {
  /** Smaller reads are served from a buffer, which doubles with each fill up to a cell. */
  private static final int LEAST_RANGE_BYTES = 64 * 1024;

  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  private final StockStream file;
  private final DFSInputStream stock;
  private final RangeReader ranges;

  private ByteBuffer buffer = EMPTY;
  private long bufferStart;

  /** What Hadoop's stream has in its own buffer. */
  private long stockStart;

  private long stockEnd;

  /** The end of the stripe that is read by ranges. */
  private long rangesEnd;

  private long bytesSinceSeek;
  private boolean stockFailed;

  Cursor(StockStream file, RangeReader ranges) {
    this.file = file;
    this.stock = file.in;
    this.ranges = ranges;
  }

  void seek(long position) throws IOException {
    boolean moves = position != stock.getPos();
    stock.seek(position);
    if (moves && (position < stockStart || position >= stockEnd)) {
      stockEnd = 0;
      rangesEnd = -1;
      bytesSinceSeek = 0;
      stockFailed = false;
    }
  }

  void unbuffer() {
    buffer = EMPTY;
    stockEnd = 0;
  }

  /** {@code out} has room. */
  int read(ByteBuffer out) throws IOException {
    long position = stock.getPos();
    if (position >= stock.getFileLength()) {
      return stock.read(out);
    }
    int count = isBuffered(position) ? copyFromBuffer(position, out) : 0;
    if (count == 0 && prefersRanges(position, out.remaining())) {
      count = readByRange(position, out);
    }
    if (count == 0) {
      return readByStock(position, out);
    }
    stockEnd = 0;
    bytesSinceSeek += count;
    stock.seek(position + count);
    return count;
  }

  private boolean prefersRanges(long position, int wanted) throws IOException {
    if (rangesEnd < 0) {
      rangesEnd = endOfStripe(position);
    }
    if (ranges.isUnfitForStock(position, Math.min(wanted, stock.getFileLength() - position))) {
      return true;
    }
    if (position >= rangesEnd || (wanted >= file.stripeBytes() && !stockFailed)) {
      return false;
    }
    // A first read that is large enough costs no more this way, and finds any trouble.
    return stockFailed
        || (bytesSinceSeek == 0 && wanted >= LEAST_RANGE_BYTES)
        || ranges.isDegraded(position);
  }

  /** Returns 0 to leave it to stock. */
  private int readByRange(long position, ByteBuffer out) throws IOException {
    long left = stock.getFileLength() - position;
    int cellBytes = file.policy.getCellSize();
    long worthwhile = Math.max(LEAST_RANGE_BYTES, Math.min(bytesSinceSeek, cellBytes));
    if (out.remaining() >= worthwhile) {
      ByteBuffer range = out.slice();
      range.limit((int) Math.min(out.remaining(), Math.min(left, file.stripeBytes())));
      int count = ranges.read(position, range) ? range.limit() : 0;
      out.position(out.position() + count);
      return count;
    }
    long toCellEnd = cellBytes - (position - file.groupAt(position).getStartOffset()) % cellBytes;
    long bytes = Math.max(out.remaining(), Math.min(worthwhile, toCellEnd));
    ByteBuffer ahead = ByteBuffer.allocate((int) Math.min(bytes, left));
    if (!ranges.read(position, ahead)) {
      return 0;
    }
    buffer = ahead;
    bufferStart = position;
    return copyFromBuffer(position, out);
  }

  private int readByStock(long position, ByteBuffer out) throws IOException {
    buffer = EMPTY;
    rangesEnd = 0;
    int start = out.position();
    try {
      int count = stock.read(out);
      if (count > 0 && position + count > stockEnd) {
        long last = position + count - 1;
        stockEnd = endOfStripe(last);
        stockStart = Math.max(position, stockEnd - file.stripeBytes());
      }
      return count;
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      out.position(start);
      return readAfterStockFailed(position, out, e);
    } catch (NullPointerException e) {

      out.position(start);
      return readAfterStockFailed(position, out, StockStream.failureAt(position, e));
    }
  }

  /** Some releases give up while enough blocks remain (HDFS-16544). */
  private int readAfterStockFailed(long position, ByteBuffer out, IOException failure)
      throws IOException {
    unbuffer();
    try {
      stock.unbuffer();
      stock.seek(position);
    } catch (IOException closedItself) {
      throw failure;
    }
    int count = readByRange(position, out);
    if (count == 0) {
      throw failure;
    }
    stockFailed = true;
    rangesEnd = endOfStripe(position);
    stock.seek(position + count);
    return count;
  }

  private boolean isBuffered(long position) {
    return position >= bufferStart && position < bufferStart + buffer.capacity();
  }

  private int copyFromBuffer(long position, ByteBuffer out) {
    int offset = (int) (position - bufferStart);
    int count = Math.min(out.remaining(), buffer.capacity() - offset);
    out.put(buffer.array(), buffer.arrayOffset() + offset, count);
    return count;
  }

  private long endOfStripe(long position) throws IOException {
    long inGroup = position - file.groupAt(position).getStartOffset();
    return position - inGroup % file.stripeBytes() + file.stripeBytes();
  }
}
