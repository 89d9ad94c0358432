package io.stripeline.hdfs.writes;

import java.util.BitSet;
import java.util.List;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** Each append ends a group, and HDFS limits their number. This chooses those to merge. */
final class ShortGroups {
  /** A merge replaces the file, so it waits until it saves so many groups. */
  static final int WORTH_A_MERGE = 64;

  private static final int SHORT_BELOW_ONE_IN = 8;

  private ShortGroups() {}

  /**
   * The numbers of the groups to write anew, or none. Of a run of short ones, the first stay while
   * they are longer than all the rest, so no byte is copied often.
   */
  static BitSet toMerge(long[] sizes, long groupBytes) {
    BitSet merged = new BitSet();
    long saved = 0;
    for (int end = 0; end < sizes.length; end++) {
      int first = end;
      long bytes = 0;
      for (; end < sizes.length && sizes[end] < groupBytes / SHORT_BELOW_ONE_IN; end++) {
        bytes += sizes[end];
      }
      for (; first < end && 2 * sizes[first] > bytes; first++) {
        bytes -= sizes[first];
      }
      merged.set(first, end);
      saved += end - first - (bytes + groupBytes - 1) / groupBytes;
    }
    return saved >= WORTH_A_MERGE ? merged : new BitSet();
  }

  static BitSet toMerge(List<HdfsLocatedFileStatus> parts) {
    HdfsLocatedFileStatus file = parts.get(0);
    return toMerge(
        parts.stream()
            .flatMap(part -> part.getLocatedBlocks().getLocatedBlocks().stream())
            .mapToLong(LocatedBlock::getBlockSize)
            .toArray(),
        file.getBlockSize() * file.getErasureCodingPolicy().getNumDataUnits());
  }
}
