package io.stripeline.hdfs.archive;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.protocol.QuotaExceededException;
import org.apache.hadoop.hdfs.server.namenode.NotReplicatedYetException;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.DataChecksum;

/** Builds one striped file on the NameNode's own calls, while helpers make its blocks. */
final class StripedWriter implements Layout.Writer {
  private static final long REPORT_PATIENCE_MS = TimeUnit.MINUTES.toMillis(2);

  private final StripedLayout layout;
  private final Hdfs hdfs;
  private final long fileId;
  private final DataChecksum.Type checksums;
  private final int chunkBytes;
  private final Deque<Future<?>> running = new ArrayDeque<>();
  private LocatedStripedBlock last;

  StripedWriter(StripedLayout layout, long fileId, DataChecksum.Type checksums, int chunkBytes) {
    this.layout = layout;
    this.hdfs = layout.hdfs;
    this.fileId = fileId;
    this.checksums = checksums;
    this.chunkBytes = chunkBytes;
  }

  @Override
  public long fileId() {
    return fileId;
  }

  @Override
  public void fill(HdfsLocatedFileStatus source, LongConsumer progress) throws IOException {
    long groupBytes = layout.blockBytes(source) * layout.policy.getNumDataUnits();
    Deque<GroupMaker> allocated = new ArrayDeque<>();
    for (long start = 0; start < source.getLen(); start += groupBytes) {
      if (running.size() == StripedLayout.GROUPS_IN_FLIGHT) {
        awaitOldest();
      }
      long bytes = Math.min(groupBytes, source.getLen() - start);
      List<LocatedBlock> blocks = allocate(source, bytes);
      Step.ALLOCATED.reached();
      DataChecksum checksum = DataChecksum.newDataChecksum(checksums, chunkBytes);
      allocated.add(new GroupMaker(layout, source, start, last.getBlock(), blocks, checksum));
      // The first groups wait for each other, so that a refusal comes before any data moves.
      if (start > 0 || bytes == source.getLen()) {
        allocated.forEach(maker -> running.add(layout.threads.submit(() -> make(maker, progress))));
        allocated.clear();
      }
    }
    while (!running.isEmpty()) {
      awaitOldest();
    }
    if (!Deadline.await(
        REPORT_PATIENCE_MS,
        () ->
            hdfs.paced.complete(
                Names.inode(fileId), hdfs.getClientName(), last.getBlock(), fileId))) {
      throw new BadPlacement("the DataNodes have not reported the copy's blocks");
    }
  }

  private static Void make(GroupMaker maker, LongConsumer progress) throws IOException {
    progress.accept(maker.make());
    Step.GROUP_MADE.reached();
    return null;
  }

  /** Adds a group of {@code bytes}, and returns its blocks that have any, each with one node. */
  private List<LocatedBlock> allocate(HdfsFileStatus source, long bytes) throws IOException {
    layout.deadline.check();
    if (!Deadline.await(REPORT_PATIENCE_MS, this::addGroup)) {
      throw new BadPlacement("the DataNodes have not reported the copy's blocks");
    }
    last.getBlock().setNumBytes(bytes);
    List<DatanodeInfo> offered = Arrays.asList(last.getLocations());
    if (offered.size() < layout.units()) {
      throw new BadPlacement(layout.tooFewNodes(offered.size()));
    }
    List<Integer> stored =
        IntStream.range(0, layout.units())
            .filter(
                index -> StripedBlockUtil.getInternalBlockLength(bytes, layout.policy, index) > 0)
            .boxed()
            .collect(Collectors.toList());
    // A short group uses only some of its nodes, and the NameNode's choice of those ignores racks.
    List<DatanodeInfo> holders =
        stored.size() == offered.size() ? offered : Racks.spread(offered, stored.size());
    String flaw = layout.rackFlawOf(source, last.getLocations(), holders);
    if (flaw != null) {
      throw new BadPlacement(flaw);
    }
    List<LocatedBlock> blocks = new ArrayList<>();
    for (int index : stored) {
      int place = offered.indexOf(holders.get(blocks.size()));
      LocatedBlock block =
          StripedBlockUtil.constructInternalBlock(
              last, place, layout.policy.getCellSize(), layout.policy.getNumDataUnits(), index);
      block.setBlockToken(last.getBlockTokens()[index]);
      blocks.add(block);
    }
    return blocks;
  }

  private boolean addGroup() throws IOException {
    try {
      last =
          (LocatedStripedBlock)
              hdfs.paced.addBlock(
                  Names.inode(fileId),
                  hdfs.getClientName(),
                  last == null ? null : last.getBlock(),
                  layout.shunned(),
                  fileId,
                  null,
                  null);
      return true;
    } catch (NotReplicatedYetException e) {
      return false;
    } catch (QuotaExceededException | FileNotFoundException e) {
      throw e;
    } catch (IOException e) {
      throw new BadPlacement(
          "HDFS cannot place " + layout.units() + " blocks on as many DataNodes", e);
    }
  }

  private void awaitOldest() throws IOException {
    try {
      running.remove().get();
    } catch (InterruptedException e) {
      throw Deadline.interrupted();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException
          ? (IOException) e.getCause()
          : new IOException(e.getCause());
    }
  }

  /** A group that is being made cannot be called off, so it is waited for. */
  @Override
  public void close() {
    while (!running.isEmpty()) {
      IOUtils.closeStream(this::awaitOldest);
    }
  }
}
