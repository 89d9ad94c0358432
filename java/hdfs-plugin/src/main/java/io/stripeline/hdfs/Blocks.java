package io.stripeline.hdfs;

import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import io.stripeline.hdfs.client.WireForms;
import io.stripeline.wire.BlockRef;
import java.io.IOException;
import java.nio.channels.FileChannel;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.common.HdfsServerConstants.ReplicaState;
import org.apache.hadoop.hdfs.server.datanode.BlockMetadataHeader;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.Replica;
import org.apache.hadoop.util.DataChecksum;

/** What sources and staged replicas both need to know about HDFS blocks. */
final class Blocks {

  private Blocks() {}

  static ExtendedBlock parse(BlockRef ref) throws CallException {
    if (!ref.getStore().equals(WireForms.STORE) || ref.getBytes() <= 0 || ref.getGeneration() < 0) {
      throw new CallException(
          ErrorCode.INVALID_ARGUMENT, "block " + ref.getId() + " is not an HDFS block with data");
    }
    return new ExtendedBlock(ref.getPool(), ref.getId(), ref.getBytes(), ref.getGeneration());
  }

  /** Newer datasets make a lock for any pool that they are asked about, so ask this first. */
  static void checkPool(DataNode datanode, ExtendedBlock block) throws CallException {
    try {
      datanode.getDNRegistrationForBP(block.getBlockPoolId());
    } catch (IOException e) {
      throw new CallException(ErrorCode.NOT_FOUND, "the block pool is not served here", e);
    }
  }

  /** The dataset's replica with this block's id, in any state, or null. May wait for its lock. */
  @SuppressWarnings("deprecation") // Nothing else gives the replica object itself.
  static Replica replicaOf(DataNode datanode, ExtendedBlock block) {
    return datanode.getFSDataset().getReplica(block.getBlockPoolId(), block.getBlockId());
  }

  static boolean isFinishedCopy(Replica replica, ExtendedBlock block) {
    return replica != null
        && replica.getState() == ReplicaState.FINALIZED
        && replica.getGenerationStamp() == block.getGenerationStamp()
        && replica.getNumBytes() == block.getNumBytes();
  }

  /**
   * How long a .meta file must be, going by its header. Leaves the file's position alone.
   *
   * @throws org.apache.hadoop.hdfs.server.datanode.CorruptMetaHeaderException if it has none
   */
  static long expectedMetaBytes(FileChannel meta, long dataBytes) throws IOException {
    DataChecksum checksum = BlockMetadataHeader.preadHeader(meta).getChecksum();
    long chunks = (dataBytes - 1) / checksum.getBytesPerChecksum() + 1;
    return BlockMetadataHeader.getHeaderSize() + chunks * checksum.getChecksumSize();
  }
}
