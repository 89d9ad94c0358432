package io.stripeline.hdfs.client;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.inplace.Records;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.client.HdfsClientConfigKeys;
import org.apache.hadoop.hdfs.net.Peer;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier;
import org.apache.hadoop.security.token.Token;

/** Opens files that are archived in place. Safe on any thread. */
final class ThinnedFiles {
  private final StripelineClient client;
  private final Configuration conf;
  private final FileSystem.Statistics statistics;
  private final ClientSettings settings;
  private final DirectReads direct;
  private final PipelinedReads pipelined;
  private DFSClient hasty;

  ThinnedFiles(
      StripelineClient client,
      Configuration conf,
      FileSystem.Statistics statistics,
      ClientSettings settings,
      DirectReads direct,
      PipelinedReads pipelined) {
    this.direct = direct;
    this.client = client;
    this.conf = conf;
    this.statistics = statistics;
    this.settings = settings;
    this.pipelined = pipelined;
  }

  /** Null unless the file has parity that this user may read. {@code status} may be null. */
  Source open(StockStream stock, HdfsFileStatus status) {
    try {
      HdfsFileStatus file = status != null ? status : client.getStockFileInfo(stock.path);
      if (file == null || !Records.exists(client.writes.namenode, file.getFileId())) {
        return null;
      }
      String path = stock.path.contains("/.snapshot/") ? stock.path : Names.inode(file.getFileId());
      DFSClient reader = hasty();
      ParityReads parity =
          new ParityReads(
              reader, client.writes.namenode, path, file.getFileId(), settings, pipelined);
      ThinnedStream in =
          new ThinnedStream(stock, () -> openSame(reader, stock, path), parity, statistics);
      return new Source(in, stock.in, () -> null);
    } catch (IOException e) {
      return null;
    }
  }

  private static DFSInputStream openSame(DFSClient reader, StockStream stock, String path)
      throws IOException {
    DFSInputStream in = reader.open(path, 0, stock.verifiesChecksums);
    if (new StockStream(reader, in).opened.firstBlockId != stock.opened.firstBlockId) {
      in.close();
      throw new IOException(stock.path + " has been replaced since it was opened");
    }
    in.setDropBehind(stock.caching.getDropBehind());
    in.setReadahead(stock.caching.getReadahead());
    return in;
  }

  /**
   * Its streams give up on a block at once. It shares the NameNode's connection, so is never
   * closed.
   */
  private synchronized DFSClient hasty() throws IOException {
    if (hasty == null) {
      Configuration impatient = DirectReads.impatient(conf, settings.datanodeTimeoutMs);
      impatient.setInt(HdfsClientConfigKeys.DFS_CLIENT_MAX_BLOCK_ACQUIRE_FAILURES_KEY, 0);
      hasty =
          new DFSClient(null, client.getNamenode(), impatient, statistics) {
            @Override
            public LocatedBlocks getLocatedBlocks(String path, long start, long length)
                throws IOException {
              return client.getLocatedBlocks(new String(path.toCharArray()), start, length);
            }

            @Override
            public Peer newConnectedPeer(
                InetSocketAddress address, Token<BlockTokenIdentifier> token, DatanodeID node)
                throws IOException {
              return direct.connect(address, token, node);
            }

            @Override
            public void clearDataEncryptionKey() {
              client.clearDataEncryptionKey();
            }
          };
    }
    return hasty;
  }

  /**
   * In safe mode the NameNode gives out no locations of a file that lacks a block, but another call
   * does. Returns null unless that is the {@code refusal}, and the file has parity.
   */
  static LocatedBlocks locateInSafeMode(
      ClientProtocol namenode, String path, long start, long length, IOException refusal)
      throws IOException {
    if (!String.valueOf(refusal.getMessage()).contains("Zero blocklocations")) {
      return null;
    }
    HdfsLocatedFileStatus file = Hdfs.locate(namenode, path);
    return Records.exists(namenode, file.getFileId()) ? Hdfs.blocksIn(file, start, length) : null;
  }
}
