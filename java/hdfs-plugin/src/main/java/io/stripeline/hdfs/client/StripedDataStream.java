package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.ReadStatistics;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** Lets programs that expect HDFS's own stream classes go on finding them. */
final class StripedDataStream extends HdfsDataInputStream {
  private final DFSInputStream stock;
  private final InputStream shown;

  /** Reads come from {@code source}. {@code shown} is of the class that stock would wrap. */
  StripedDataStream(DFSInputStream stock, InputStream source, InputStream shown) {
    super(stock);
    this.stock = stock;
    this.shown = shown;
    in = source;
  }

  @Override
  public InputStream getWrappedStream() {
    return shown;
  }

  @Override
  public DatanodeInfo getCurrentDatanode() {
    return stock.getCurrentDatanode();
  }

  @Override
  public ExtendedBlock getCurrentBlock() {
    return stock.getCurrentBlock();
  }

  @Override
  public List<LocatedBlock> getAllBlocks() throws IOException {
    return stock.getAllBlocks();
  }

  @Override
  public long getVisibleLength() {
    return stock.getFileLength();
  }

  @Override
  public ReadStatistics getReadStatistics() {
    return stock.getReadStatistics();
  }

  @Override
  public void clearReadStatistics() {
    stock.clearReadStatistics();
  }
}
