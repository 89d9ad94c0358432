package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Supplier;
import org.apache.hadoop.hdfs.ReadStatistics;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** Lets programs that expect HDFS's own stream classes go on finding them. */
final class StockLikeStream extends HdfsDataInputStream {
  private final Supplier<Source> source;
  private final boolean decrypts;

  /** Reads come from {@code ours}. That {@code decrypts} if the file is encrypted. */
  StockLikeStream(Supplier<Source> source, InputStream ours, boolean decrypts) {
    super(source.get().stock);
    this.source = source;
    this.decrypts = decrypts;
    in = ours;
  }

  @Override
  public InputStream getWrappedStream() {
    return decrypts || source.get().hasPendingWrites() ? in : source.get().stock;
  }

  @Override
  public DatanodeInfo getCurrentDatanode() {
    return source.get().stock.getCurrentDatanode();
  }

  @Override
  public ExtendedBlock getCurrentBlock() {
    return source.get().stock.getCurrentBlock();
  }

  @Override
  public List<LocatedBlock> getAllBlocks() throws IOException {
    return source.get().stock.getAllBlocks();
  }

  @Override
  public long getVisibleLength() {
    return source.get().length();
  }

  @Override
  public ReadStatistics getReadStatistics() {
    return source.get().stock.getReadStatistics();
  }

  @Override
  public void clearReadStatistics() {
    source.get().stock.clearReadStatistics();
  }
}
