package io.stripeline.hdfs.drafts;

import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.hdfs.protocol.BlockChecksumOptions;
import org.apache.hadoop.hdfs.protocol.BlockChecksumType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.datatransfer.DataTransferProtoUtil;
import org.apache.hadoop.hdfs.protocol.datatransfer.IOStreamPair;
import org.apache.hadoop.hdfs.protocol.datatransfer.Sender;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.BlockOpResponseProto;
import org.apache.hadoop.hdfs.protocolPB.PBHelperClient;
import org.apache.hadoop.io.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares a block's replicas by their stored checksums. */
final class Replicas {
  private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);

  private Replicas() {}

  /** Those that do not answer are passed over. */
  static void checkAgree(Hdfs hdfs, LocatedBlock block) throws IOException {
    Set<ByteBuffer> checksums = new HashSet<>();
    for (DatanodeInfo node : block.getLocations()) {
      try {
        checksums.add(checksumAt(hdfs, block, node));
      } catch (IOException e) {
        LOG.debug("No checksum of {} from {}", block.getBlock(), node, e);
      }
    }
    if (checksums.size() > 1) {
      throw new IOException(
          "the replicas of " + block.getBlock() + " differ; remove the wrong one first");
    }
  }

  private static ByteBuffer checksumAt(Hdfs hdfs, LocatedBlock block, DatanodeInfo node)
      throws IOException {
    IOStreamPair connection = hdfs.dial(node, block);
    try {
      new Sender(new DataOutputStream(connection.out))
          .blockChecksum(
              block.getBlock(),
              block.getBlockToken(),
              new BlockChecksumOptions(BlockChecksumType.COMPOSITE_CRC));
      BlockOpResponseProto reply =
          BlockOpResponseProto.parseFrom(PBHelperClient.vintPrefixed(connection.in));
      DataTransferProtoUtil.checkBlockOpStatus(reply, block.getBlock().toString());
      return reply.getChecksumResponse().getBlockChecksum().asReadOnlyByteBuffer();
    } finally {
      IOUtils.closeStreams(connection.out, connection.in);
    }
  }
}
