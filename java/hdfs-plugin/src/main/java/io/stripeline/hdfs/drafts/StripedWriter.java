package io.stripeline.hdfs.drafts;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.DataChecksum;

/** Builds one striped file on the NameNode's own calls, while helpers make its blocks. */
public final class StripedWriter implements Closeable {
  private final Striping striping;
  private final GroupChain groups;
  private final DataChecksum.Type checksums;
  private final int chunkBytes;
  private final Deque<Future<?>> running = new ArrayDeque<>();
  private LocatedStripedBlock last;

  StripedWriter(Striping striping, long fileId, DataChecksum.Type checksums, int chunkBytes) {
    this.striping = striping;
    groups = new GroupChain(striping, fileId, null);
    this.checksums = checksums;
    this.chunkBytes = chunkBytes;
  }

  public long fileId() {
    return groups.fileId;
  }

  /** Has the source's bytes encoded and synced, and closes the file. */
  public void fill(HdfsLocatedFileStatus source, LongConsumer progress) throws IOException {
    long groupBytes = striping.blockBytes(source) * striping.policy.getNumDataUnits();
    Deque<GroupMaker> allocated = new ArrayDeque<>();
    for (long start = 0; start < source.getLen(); start += groupBytes) {
      if (running.size() == Striping.GROUPS_IN_FLIGHT) {
        awaitOldest();
      }
      long bytes = Math.min(groupBytes, source.getLen() - start);
      List<LocatedBlock> blocks = allocate(source, bytes);
      Step.ALLOCATED.reached();
      DataChecksum checksum = DataChecksum.newDataChecksum(checksums, chunkBytes);
      allocated.add(new GroupMaker(striping, source, start, last.getBlock(), blocks, checksum));
      // The first groups wait for each other, so that a refusal comes before any data moves.
      if (start > 0 || bytes == source.getLen()) {
        allocated.forEach(
            maker -> running.add(striping.threads.submit(() -> make(maker, progress))));
        allocated.clear();
      }
    }
    while (!running.isEmpty()) {
      awaitOldest();
    }
    groups.complete();
  }

  private static Void make(GroupMaker maker, LongConsumer progress) throws IOException {
    progress.accept(maker.make());
    Step.GROUP_MADE.reached();
    return null;
  }

  /** Adds a group of {@code bytes}, and returns its blocks that have any, each with one node. */
  private List<LocatedBlock> allocate(HdfsFileStatus source, long bytes) throws IOException {
    last = groups.add(bytes, null);
    List<DatanodeInfo> offered = Arrays.asList(last.getLocations());
    if (offered.size() < striping.units()) {
      throw new BadPlacement(striping.tooFewNodes(offered.size()));
    }
    List<Integer> stored =
        IntStream.range(0, striping.units())
            .filter(
                index -> StripedBlockUtil.getInternalBlockLength(bytes, striping.policy, index) > 0)
            .boxed()
            .collect(Collectors.toList());
    // A short group uses only some of its nodes, and the NameNode's choice of those ignores racks.
    List<DatanodeInfo> holders =
        stored.size() == offered.size() ? offered : Racks.spread(offered, stored.size());
    String flaw = striping.rackFlawOf(source, last.getLocations(), holders);
    if (flaw != null) {
      throw new BadPlacement(flaw);
    }
    List<LocatedBlock> blocks = new ArrayList<>();
    for (int index : stored) {
      int place = offered.indexOf(holders.get(blocks.size()));
      LocatedBlock block =
          StripedBlockUtil.constructInternalBlock(
              last, place, striping.policy.getCellSize(), striping.policy.getNumDataUnits(), index);
      block.setBlockToken(last.getBlockTokens()[index]);
      blocks.add(block);
    }
    return blocks;
  }

  private void awaitOldest() throws IOException {
    Deadline.resultOf(running.remove());
  }

  /** A group that is being made cannot be called off, so it is waited for. */
  @Override
  public void close() {
    while (!running.isEmpty()) {
      IOUtils.closeStream(this::awaitOldest);
    }
  }
}
