package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileEncryptionInfo;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.HdfsKMSUtil;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.thirdparty.com.google.common.collect.MapMaker;

/**
 * Puts a {@link StripedStream} or a {@link FollowingStream} over each stream, beneath any
 * decryption.
 */
final class StripelineClient extends DFSClient {
  private final Configuration configuration;
  private final FileSystem.Statistics statistics;
  private final DirectReads direct;
  private final PipelinedReads pipelined;
  private final int followFromBytes;

  /**
   * Keys are compared by identity, and so name streams: each asks with its own copy of the path.
   */
  private final Map<String, Optional<ErasureCodingPolicy>> openedPolicies =
      new MapMaker().weakKeys().makeMap();

  StripelineClient(
      URI uri, Configuration conf, FileSystem.Statistics statistics, ClientSettings settings)
      throws IOException {
    super(uri, conf, statistics);
    this.configuration = conf;
    this.statistics = statistics;
    direct = new DirectReads(this, conf, settings.datanodeTimeoutMs);
    followFromBytes = settings.followFromBytes;
    pipelined = new PipelinedReads(settings);
  }

  @Override
  public DFSInputStream open(String path, int bufferBytes, boolean verifyChecksum)
      throws IOException {
    return super.open(new String(path.toCharArray()), bufferBytes, verifyChecksum);
  }

  private StockStream guard(DFSInputStream in) throws IOException {
    StockStream stock = new StockStream(this, in);
    openedPolicies.putIfAbsent(stock.path, Optional.ofNullable(stock.openedPolicy));
    return stock;
  }

  /** Hadoop's stream would read the new blocks in the old layout, and return wrong bytes. */
  @Override
  public LocatedBlocks getLocatedBlocks(String path, long start, long length) throws IOException {
    LocatedBlocks found = super.getLocatedBlocks(path, start, length);
    if (found != null
        && openedPolicies.containsKey(path)
        && !Objects.equals(openedPolicies.get(path).orElse(null), found.getErasureCodingPolicy())) {
      throw new IOException(path + " has been replaced since it was opened");
    }
    return found;
  }

  @Override
  public HdfsDataInputStream createWrappedInputStream(DFSInputStream in) throws IOException {
    StockStream stock = guard(in);
    HdfsFileStatus followed = statusToFollow(stock);
    if (followed != null) {
      FollowingStream following = new FollowingStream(in, () -> openArchived(stock, followed));
      return decrypt(following, following::stock);
    }
    if (stock.policy == null || pipelined.lacksLibrary()) {
      return super.createWrappedInputStream(in);
    }
    return decrypt(pipeline(stock), () -> in);
  }

  private StripedStream pipeline(StockStream stock) {
    return new StripedStream(stock, new RangeReader(stock, direct, pipelined, statistics));
  }

  private HdfsDataInputStream decrypt(InputStream ours, Supplier<DFSInputStream> stock)
      throws IOException {
    FileEncryptionInfo encryption = stock.get().getFileEncryptionInfo();
    if (encryption == null) {
      return new StockLikeStream(stock, ours, false);
    }
    InputStream plain =
        HdfsKMSUtil.createWrappedInputStream(ours, getKeyProvider(), encryption, configuration);
    return new StockLikeStream(stock, plain, true);
  }

  /** Null unless the file could be archived. Only its time will tell its copy from another file. */
  private HdfsFileStatus statusToFollow(StockStream stock) {
    if (followFromBytes < 0
        || !stock.isReplicatedAndAtRest
        || stock.in.getFileLength() < followFromBytes) {
      return null;
    }
    try {
      HdfsFileStatus status = getFileInfo(stock.path);
      return status != null
              && status.getLen() == stock.in.getFileLength()
              && status.getErasureCodingPolicy() == null
          ? status
          : null;
    } catch (IOException e) {
      return null;
    }
  }

  /** A copy that was made by hand has a key of its own, which the open stream lacks. */
  private static byte[] ivOf(FileEncryptionInfo encryption) {
    return encryption == null ? null : encryption.getIV();
  }

  private StripedStream openArchived(StockStream replicated, HdfsFileStatus opened)
      throws IOException {
    HdfsFileStatus now = getFileInfo(replicated.path);
    if (now == null
        || now.getErasureCodingPolicy() == null
        || now.getFileId() < opened.getFileId()
        || !Arrays.equals(
            ivOf(now.getFileEncryptionInfo()), ivOf(replicated.in.getFileEncryptionInfo()))
        || now.getLen() != opened.getLen()
        || now.getModificationTime() != opened.getModificationTime()) {
      return null;
    }
    StockStream striped = guard(open(replicated.path, 0, replicated.verifiesChecksums));
    HdfsFileStatus after = getFileInfo(replicated.path);
    if (striped.policy == null || after == null || after.getFileId() != now.getFileId()) {
      striped.in.close();
      return null;
    }
    return pipeline(striped);
  }
}
