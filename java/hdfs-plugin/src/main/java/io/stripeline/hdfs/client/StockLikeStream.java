package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Supplier;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.ReadStatistics;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** Lets programs that expect HDFS's own stream classes go on finding them. */
final class StockLikeStream extends HdfsDataInputStream {
  private final Supplier<DFSInputStream> stock;
  private final InputStream decrypting;

  /** Reads come from {@code source}. That {@code decrypts} if the file is encrypted. */
  StockLikeStream(Supplier<DFSInputStream> stock, InputStream source, boolean decrypts) {
    super(stock.get());
    this.stock = stock;
    decrypting = decrypts ? source : null;
    in = source;
  }

  @Override
  public InputStream getWrappedStream() {
    return decrypting == null ? stock.get() : decrypting;
  }

  @Override
  public DatanodeInfo getCurrentDatanode() {
    return stock.get().getCurrentDatanode();
  }

  @Override
  public ExtendedBlock getCurrentBlock() {
    return stock.get().getCurrentBlock();
  }

  @Override
  public List<LocatedBlock> getAllBlocks() throws IOException {
    return stock.get().getAllBlocks();
  }

  @Override
  public long getVisibleLength() {
    return stock.get().getFileLength();
  }

  @Override
  public ReadStatistics getReadStatistics() {
    return stock.get().getReadStatistics();
  }

  @Override
  public void clearReadStatistics() {
    stock.get().clearReadStatistics();
  }
}
