package io.stripeline.hdfs.client;

import io.stripeline.hdfs.PrivateField;
import io.stripeline.hdfs.writes.CommitReport;
import io.stripeline.hdfs.writes.Overwriter;
import io.stripeline.hdfs.writes.Writes;
import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * HDFS with pipelined degraded reads, and with flush, append and overwrite of erasure-coded files.
 * Name it in {@code fs.hdfs.impl}.
 */
public class StripelineFileSystem extends DistributedFileSystem {
  private static final Logger LOG = LoggerFactory.getLogger(StripelineFileSystem.class);

  private String whyStock = "stripeline.client.writes is false";

  @Override
  public void initialize(URI uri, Configuration conf) throws IOException {
    super.initialize(uri, conf);
    try {
      ClientSettings settings = new ClientSettings(conf);
      StockStream.probe();
      StripedSink.Members members = new StripedSink.Members();
      // Every way of opening a file passes through the client, which no public call replaces.
      PrivateField<DFSClient> client =
          new PrivateField<>(DistributedFileSystem.class, "dfs", DFSClient.class);
      DFSClient stock = getClient();
      client.set(this, new StripelineClient(this, uri, conf, statistics, settings, members));
      stock.close();
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      whyStock = e.toString();
      LOG.warn("Stripeline leaves all reads and writes of {} to stock HDFS: {}", uri, whyStock);
    }
  }

  private boolean takesWrites() {
    return getClient() instanceof StripelineClient && ((StripelineClient) getClient()).takesWrites;
  }

  /** Not for applications. */
  public Writes writes() throws IOException {
    if (!takesWrites()) {
      throw new IOException("Stripeline's writes are off: " + whyStock);
    }
    return ((StripelineClient) getClient()).writes;
  }

  /** The form that {@link #writes} takes. Not for applications. */
  public String nameOf(Path path) {
    return makeQualified(path).toUri().getPath();
  }

  /**
   * Makes the caller the one writer of an erasure-coded file under a writable directory.
   *
   * @throws org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException if it has another
   */
  public Overwriter openForOverwrite(Path file) throws IOException {
    return writes().overwrite(nameOf(file));
  }

  /**
   * Folds a file's pending writes in, so that stock clients see them. With {@code recover} it takes
   * over from any writer. Returns null if nothing was pending.
   */
  public CommitReport commit(Path file, boolean recover) throws IOException {
    return writes().commit(nameOf(file), recover);
  }

  /** Also commits what a writer of ours has left, and waits for that. */
  @Override
  public boolean recoverLease(Path file) throws IOException {
    if (takesWrites()) {
      commit(file, true);
    }
    return super.recoverLease(file);
  }
}
