package io.stripeline.hdfs.client;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** HDFS with pipelined degraded reads. Name it in {@code fs.hdfs.impl}. */
public class StripelineFileSystem extends DistributedFileSystem {
  private static final Logger LOG = LoggerFactory.getLogger(StripelineFileSystem.class);

  @Override
  public void initialize(URI uri, Configuration conf) throws IOException {
    super.initialize(uri, conf);
    try {
      ClientSettings settings = new ClientSettings(conf);
      StockStream.probe();
      // Every way of opening a file passes through the client, which no public call replaces.
      Field client = DistributedFileSystem.class.getDeclaredField("dfs");
      client.setAccessible(true);
      DFSClient stock = getClient();
      client.set(this, new StripelineClient(uri, conf, statistics, settings));
      stock.close();
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      LOG.warn("Stripeline leaves all reads of {} to stock HDFS: {}", uri, e.toString());
    }
  }
}
