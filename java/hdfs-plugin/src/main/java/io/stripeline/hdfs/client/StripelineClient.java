package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileEncryptionInfo;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.HdfsKMSUtil;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;

/** Puts a {@link StripedStream} over each stream of a striped file, beneath any decryption. */
final class StripelineClient extends DFSClient {
  private final Configuration configuration;
  private final FileSystem.Statistics statistics;
  private final DirectReads direct;
  private final PipelinedReads pipelined;

  StripelineClient(
      URI uri, Configuration conf, FileSystem.Statistics statistics, ClientSettings settings)
      throws IOException {
    super(uri, conf, statistics);
    this.configuration = conf;
    this.statistics = statistics;
    direct = new DirectReads(this, conf, settings.datanodeTimeoutMs);
    pipelined = new PipelinedReads(settings);
  }

  @Override
  public HdfsDataInputStream createWrappedInputStream(DFSInputStream in) throws IOException {
    StockStream stock = new StockStream(this, in);
    if (stock.policy == null || pipelined.lacksLibrary()) {
      return super.createWrappedInputStream(in);
    }
    InputStream ours =
        new StripedStream(stock, new RangeReader(stock, direct, pipelined, statistics));
    FileEncryptionInfo encryption = in.getFileEncryptionInfo();
    if (encryption == null) {
      return new StripedDataStream(in, ours, in);
    }
    InputStream plain =
        HdfsKMSUtil.createWrappedInputStream(ours, getKeyProvider(), encryption, configuration);
    return new StripedDataStream(in, plain, plain);
  }
}
