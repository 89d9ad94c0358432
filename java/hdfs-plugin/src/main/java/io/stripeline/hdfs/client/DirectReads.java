package io.stripeline.hdfs.client;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import javax.net.SocketFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.hdfs.BlockReader;
import org.apache.hadoop.hdfs.ClientContext;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.client.HdfsClientConfigKeys;
import org.apache.hadoop.hdfs.client.impl.BlockReaderFactory;
import org.apache.hadoop.hdfs.client.impl.DfsClientConf;
import org.apache.hadoop.hdfs.net.Peer;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.datatransfer.InvalidEncryptionKeyException;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier;
import org.apache.hadoop.hdfs.security.token.block.InvalidBlockTokenException;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.SecretManager.InvalidToken;
import org.apache.hadoop.security.token.Token;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a piece from its own DataNode, with Hadoop's block reader. Unlike Hadoop's stream, it waits
 * only briefly, and does not go on to decode. Safe on any thread.
 */
final class DirectReads {
  private static final Logger LOG = LoggerFactory.getLogger(DirectReads.class);

  private final DFSClient client;
  private final Configuration conf;
  private final DfsClientConf settings;
  private final SocketFactory sockets;
  private final UserGroupInformation user;
  private final ClientContext context;

  DirectReads(DFSClient client, Configuration conf, int timeoutMs) throws IOException {
    this.client = client;
    this.conf = conf;
    Configuration impatient = impatient(conf, timeoutMs);
    settings = new DfsClientConf(impatient);
    sockets = NetUtils.getSocketFactory(conf, ClientProtocol.class);
    user = UserGroupInformation.getCurrentUser();
    context =
        ClientContext.get(
            impatient.get(HdfsClientConfigKeys.DFS_CLIENT_CONTEXT), settings, impatient);
  }

  static Configuration impatient(Configuration conf, int timeoutMs) {
    Configuration impatient = new Configuration(conf);
    impatient.setInt(HdfsClientConfigKeys.DFS_CLIENT_SOCKET_TIMEOUT_KEY, timeoutMs);
    impatient.setInt(HdfsClientConfigKeys.DFS_CLIENT_CACHED_CONN_RETRY_KEY, 1);
    // These would give the context threads of its own.
    impatient.setBoolean("dfs.client.deadnode.detection.enabled", false);
    impatient.setLong("dfs.client.refresh.read-block-locations.ms", 0);
    // A context pools connections with their timeouts, so stock must not share this one.
    impatient.set(
        HdfsClientConfigKeys.DFS_CLIENT_CONTEXT,
        conf.get(HdfsClientConfigKeys.DFS_CLIENT_CONTEXT, "") + "-stripeline-" + timeoutMs);
    return impatient;
  }

  /** Returns the reader that filled the piece, now closed, or null if no copy can be read. */
  BlockReader read(Piece piece) throws InterruptedIOException {
    boolean renewed = false;
    LocatedBlock copy = piece.soundCopy();
    for (int left = piece.group.getLocations().length; copy != null && left >= 0; left--) {
      try {
        BlockReader reader = read(piece, copy);
        Troubles.noteSuccess(copy);
        return reader;
      } catch (InvalidBlockTokenException | InvalidToken | InvalidEncryptionKeyException e) {
        if (renewed) {
          return null;
        }
        renewed = true;
        if (e instanceof InvalidEncryptionKeyException) {
          client.clearDataEncryptionKey();
        }
      } catch (IOException e) {
        if (Thread.currentThread().isInterrupted()) {
          throw new InterruptedIOException("interrupted while reading " + piece.file.path);
        }
        noteFailure(copy, e);
      }
      // As stock does, since the block may have moved.
      piece.refresh();
      copy = piece.soundCopy();
    }
    return null;
  }

  private BlockReader read(Piece piece, LocatedBlock copy) throws IOException {
    DatanodeInfo node = copy.getLocations()[0];
    String address = node.getXferAddr(settings.isConnectToDnViaHostname());
    try (BlockReader reader =
        new BlockReaderFactory(settings)
            .setInetSocketAddress(NetUtils.createSocketAddr(address))
            .setRemotePeerFactory(this::connect)
            .setDatanodeInfo(node)
            .setStorageType(copy.getStorageTypes()[0])
            .setFileName(piece.file.path)
            .setBlock(copy.getBlock())
            .setBlockToken(copy.getBlockToken())
            .setStartOffset(piece.offsetInBlock)
            .setLength(piece.length)
            .setVerifyChecksum(piece.file.verifiesChecksums)
            .setClientName(client.getClientName())
            .setCachingStrategy(piece.file.caching)
            .setAllowShortCircuitLocalReads(true)
            .setClientCacheContext(context)
            .setUserGroupInformation(user)
            .setConfiguration(conf)
            .build()) {
      for (ByteBuffer out = piece.out(); out.hasRemaining(); ) {
        if (reader.read(out) < 0) {
          throw new EOFException("the block ended early");
        }
      }
      return reader;
    }
  }

  Peer connect(InetSocketAddress address, Token<BlockTokenIdentifier> token, DatanodeID id)
      throws IOException {
    int timeoutMs = settings.getSocketTimeout();
    Socket socket = sockets.createSocket();
    try {
      NetUtils.connect(socket, address, timeoutMs);
      return DFSUtilClient.peerFromSocketAndKey(
          client.getSaslDataTransferClient(), socket, client, token, id, timeoutMs);
    } catch (IOException | RuntimeException e) {
      IOUtils.closeSocket(socket);
      throw e;
    }
  }

  private void noteFailure(LocatedBlock copy, IOException failure) {
    DatanodeInfo node = copy.getLocations()[0];
    LOG.warn("Reading around {} on {}: {}", copy.getBlock(), node, failure.toString());
    Troubles.noteFailure(copy, failure);
    if (failure instanceof ChecksumException) {
      try {
        client.reportBadBlocks(new LocatedBlock[] {copy});
      } catch (IOException e) {
        LOG.info("Cannot report {} as corrupt: {}", copy.getBlock(), e.toString());
      }
    }
  }
}
