package io.stripeline.hdfs.drafts;

import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;

/** What a file takes on the DataNodes, without checksums. */
public final class Footprint {
  public static final Footprint NONE = new Footprint(0, 0);

  public final long bytes;

  /** Replicas, or a striped file's internal blocks. */
  public final long blocks;

  private Footprint(long bytes, long blocks) {
    this.bytes = bytes;
    this.blocks = blocks;
  }

  public static Footprint of(HdfsLocatedFileStatus file) {
    ErasureCodingPolicy policy = file.getErasureCodingPolicy();
    Footprint sum = NONE;
    for (LocatedBlock block : file.getLocatedBlocks().getLocatedBlocks()) {
      long bytes = block.getBlockSize();
      sum =
          sum.plus(
              policy == null
                  ? replicated(bytes, Math.max(1, bytes), file.getReplication())
                  : ofGroup(bytes, policy));
    }
    return sum;
  }

  public static Footprint replicated(long length, long blockBytes, int replication) {
    return new Footprint(
        length * replication, (length + blockBytes - 1) / blockBytes * replication);
  }

  public static Footprint striped(long length, long blockBytes, ErasureCodingPolicy policy) {
    long groupBytes = blockBytes * policy.getNumDataUnits();
    Footprint full = ofGroup(groupBytes, policy);
    long groups = length / groupBytes;
    return new Footprint(groups * full.bytes, groups * full.blocks)
        .plus(ofGroup(length % groupBytes, policy));
  }

  private static Footprint ofGroup(long length, ErasureCodingPolicy policy) {
    Footprint sum = NONE;
    for (int index = 0; index < policy.getNumDataUnits() + policy.getNumParityUnits(); index++) {
      long bytes = StripedBlockUtil.getInternalBlockLength(length, policy, index);
      sum = sum.plus(new Footprint(bytes, Math.min(bytes, 1)));
    }
    return sum;
  }

  public Footprint plus(Footprint other) {
    return new Footprint(bytes + other.bytes, blocks + other.blocks);
  }
}
