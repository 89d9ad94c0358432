package io.stripeline.hdfs.client;

import java.io.IOException;
import java.util.Objects;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;

/** What a stream found when it was opened, and so which blocks it may go on with. */
final class OpenedFile {
  interface FirstBlock {
    long find() throws IOException;
  }

  /** 0 if there is none. */
  final long firstBlockId;

  private final ErasureCodingPolicy policy;
  private final long lastBlockId;

  /** {@code blocks} start at the file's first byte. */
  OpenedFile(LocatedBlocks blocks) {
    policy = blocks.getErasureCodingPolicy();
    firstBlockId = firstIdOf(blocks);
    lastBlockId = idOf(blocks.getLastLocatedBlock());
  }

  static long firstIdOf(LocatedBlocks blocks) {
    return blocks == null || blocks.locatedBlockCount() == 0 ? 0 : idOf(blocks.get(0));
  }

  private static long idOf(LocatedBlock block) {
    return block == null ? 0 : block.getBlock().getBlockId();
  }

  /** An append changes the last group too, and only then is the first asked for. */
  boolean isReplacedBy(LocatedBlocks found, FirstBlock first) throws IOException {
    return !Objects.equals(policy, found.getErasureCodingPolicy())
        || (policy != null
            && firstBlockId != 0
            && idOf(found.getLastLocatedBlock()) != lastBlockId
            && first.find() != firstBlockId);
  }
}
