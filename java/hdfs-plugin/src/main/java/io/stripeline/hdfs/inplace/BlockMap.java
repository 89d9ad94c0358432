package io.stripeline.hdfs.inplace;

import io.stripeline.wire.FileManifest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;

/**
 * Where the NameNode lists the blocks of some files. A block is found only with the same stamp and
 * length, so that parity is never combined with a later content.
 */
public final class BlockMap {
  private final Map<ExtendedBlock, LocatedBlock> blocks = new HashMap<>();

  /** {@code file} may be null. A block that is being written is left out. */
  public BlockMap add(HdfsLocatedFileStatus file) {
    if (file != null) {
      LocatedBlocks located = file.getLocatedBlocks();
      for (LocatedBlock block : located.getLocatedBlocks()) {
        if (located.isLastBlockComplete()
            || !block.getBlock().equals(located.getLastLocatedBlock().getBlock())) {
          blocks.putIfAbsent(block.getBlock(), block);
        }
      }
    }
    return this;
  }

  /** Null if none of the files has it. */
  public LocatedBlock find(ExtendedBlock block) {
    LocatedBlock found = block == null ? null : blocks.get(block);
    return found != null && isSame(block, found.getBlock()) ? found : null;
  }

  /** In any generation. */
  public boolean hasIdOf(ExtendedBlock block) {
    return blocks.containsKey(block);
  }

  /** The members of a stripe that one of the files has, lost or not, by index. */
  public Map<Integer, LocatedBlock> membersOf(FileManifest.Stripe stripe) {
    Map<Integer, LocatedBlock> members = new TreeMap<>();
    for (int index = 0; index < stripe.getGroup().getMembersCount(); index++) {
      LocatedBlock block = find(Manifests.blockOf(stripe, index));
      if (block != null) {
        members.put(index, block);
      }
    }
    return members;
  }

  public static boolean isSame(ExtendedBlock one, ExtendedBlock other) {
    return one.equals(other)
        && one.getGenerationStamp() == other.getGenerationStamp()
        && one.getNumBytes() == other.getNumBytes();
  }

  /** The NameNode lists corrupt replicas only if there is no other. */
  public static boolean isLost(LocatedBlock block) {
    return block.isCorrupt() || block.getLocations().length == 0;
  }

  /** Whether the file has more than one replica of each block, and as many as it should. */
  public static boolean isFullyReplicated(HdfsLocatedFileStatus file) {
    return file.getReplication() > 1
        && filledBlocksOf(file).stream()
            .allMatch(
                block ->
                    !block.isCorrupt() && block.getLocations().length >= file.getReplication());
  }

  static List<LocatedBlock> filledBlocksOf(HdfsLocatedFileStatus file) {
    return file.getLocatedBlocks().getLocatedBlocks().stream()
        .filter(block -> block.getBlockSize() > 0)
        .collect(Collectors.toList());
  }
}
