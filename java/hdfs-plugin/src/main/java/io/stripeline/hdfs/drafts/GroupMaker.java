package io.stripeline.hdfs.drafts;

import io.stripeline.client.ErrorCode;
import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.Placement;
import io.stripeline.wire.ReadReply;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.util.DataChecksum;

/**
 * Gets every block of one group onto its node: through helpers or, where a node has none, by the
 * stock write.
 */
final class GroupMaker {
  private static final int MAX_FRUITLESS_CALLS = 4;
  private static final long RETRY_PAUSE_MS = 1000;
  private static final int MAX_STREAMED_BYTES = 2 << 20;

  private final Striping striping;
  private final long start;
  private final ExtendedBlock group;
  private final DataChecksum checksum;
  private final Map<Integer, LocatedBlock> missing = new TreeMap<>();
  private final List<DatanodeInfo> drivers = new ArrayList<>();
  private HdfsLocatedFileStatus source;

  /** {@code group} has its data's length, which starts at {@code start} in the source. */
  GroupMaker(
      Striping striping,
      HdfsLocatedFileStatus source,
      long start,
      ExtendedBlock group,
      List<LocatedBlock> blocks,
      DataChecksum checksum) {
    this.striping = striping;
    this.source = source;
    this.start = start;
    this.group = group;
    this.checksum = checksum;
    for (LocatedBlock block : blocks) {
      missing.put(indexOf(block), block);
      drivers.add(block.getLocations()[0]);
    }
    Collections.shuffle(drivers);
    sourceBlocks().forEach(block -> Collections.addAll(drivers, block.getLocations()));
  }

  /** Returns the length of the group's data. */
  long make() throws IOException {
    boolean madeAtOnce = true;
    for (int fruitless = 0; !missing.isEmpty(); ) {
      ReadReply reply = striping.helpers.call(drivers, describe(missing.values()), new byte[0]);
      int before = missing.size();
      missing.keySet().removeAll(reply.getStoredList());
      madeAtOnce &= missing.isEmpty() && reply.getAttempt() == 1;
      for (int index : reply.getUnreachableList()) {
        writeAsStock(missing.remove(index));
      }
      if (missing.size() == before) {
        prepareRetry(reply, ++fruitless);
      }
    }
    // Each plan checks its parity against what it has read. Several must have read the same.
    if (!madeAtOnce) {
      relocateSource();
      for (LocatedBlock block : sourceBlocks()) {
        Replicas.checkAgree(striping.hdfs, block);
      }
    }
    return group.getNumBytes();
  }

  /** The replicas may have moved, their tokens expired, or the driver only just started. */
  private void prepareRetry(ReadReply reply, int fruitless) throws IOException {
    striping.deadline.check();
    relocateSource();
    ErrorCode code = ErrorCode.of(reply.getError().getCode());
    if (fruitless == MAX_FRUITLESS_CALLS
        || code == ErrorCode.INVALID_ARGUMENT
        || code == ErrorCode.DISPUTED) {
      throw new IOException(reply.getError().getMessage());
    }
    Collections.rotate(drivers, -1);
    Deadline.sleep(RETRY_PAUSE_MS);
  }

  private void relocateSource() throws IOException {
    HdfsLocatedFileStatus now = Hdfs.locate(striping.hdfs.paced, Names.inode(source.getFileId()));
    if (!Hdfs.isSame(source, now)) {
      throw Skip.changed();
    }
    source = now;
  }

  private void writeAsStock(LocatedBlock block) throws IOException {
    DatanodeInfo node = block.getLocations()[0];
    drivers.removeIf(node::equals);
    StockWrite write = dial(block);
    try {
      int cellBytes = striping.policy.getCellSize();
      for (long offset = 0; offset < block.getBlockSize(); ) {
        long bytes =
            Math.min(
                Math.min(cellBytes - offset % cellBytes, MAX_STREAMED_BYTES),
                block.getBlockSize() - offset);
        write.append(stream(block, offset, (int) bytes));
        offset += bytes;
      }
      write.finish();
    } finally {
      write.close();
    }
  }

  private StockWrite dial(LocatedBlock block) throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        return new StockWrite(striping.hdfs, block, checksum);
      } catch (IOException e) {
        boolean isDown = e instanceof SocketException || e instanceof SocketTimeoutException;
        if (isDown) {
          striping.shunned.add(block.getLocations()[0]);
        }
        // A live one may not yet have dropped what a dead helper had staged.
        if (isDown || attempt == MAX_FRUITLESS_CALLS) {
          throw new BadPlacement(block.getLocations()[0] + " cannot store a block", e);
        }
        Deadline.sleep(RETRY_PAUSE_MS);
      }
    }
  }

  private byte[] stream(LocatedBlock block, long offset, int bytes) throws IOException {
    byte[] range = new byte[bytes];
    for (int fruitless = 1; ; fruitless++) {
      EncodeCall.Builder call =
          describe(Collections.singleton(block))
              .setStreamed(EncodeCall.Range.newBuilder().setOffset(offset).setBytes(bytes));
      ReadReply reply = striping.helpers.call(drivers, call, range);
      if (!reply.hasError()) {
        return range;
      }
      prepareRetry(reply, fruitless);
    }
  }

  private int indexOf(LocatedBlock block) {
    return (int) (block.getBlock().getBlockId() - group.getBlockId());
  }

  private List<LocatedBlock> sourceBlocks() {
    return source.getLocatedBlocks().getLocatedBlocks().stream()
        .filter(
            block ->
                block.getBlockSize() > 0
                    && block.getStartOffset() + block.getBlockSize() > start
                    && block.getStartOffset() < start + group.getNumBytes())
        .collect(Collectors.toList());
  }

  private EncodeCall.Builder describe(Collection<LocatedBlock> targets) {
    List<LocatedBlock> sources = sourceBlocks();
    EncodeCall.Builder call =
        Calls.toMake(group, striping.policy, checksum)
            .setSkippedBytes(start - sources.get(0).getStartOffset());
    sources.forEach(block -> call.addSources(Calls.source(block)));
    for (LocatedBlock block : targets) {
      Placement.Builder placement =
          Placement.newBuilder()
              .setStorageType(block.getStorageTypes()[0].name())
              .setStorageId(block.getStorageIDs()[0]);
      call.addTargets(
          Calls.target(indexOf(block), block.getLocations()[0], block.getBlockToken())
              .setPlacement(placement));
    }
    return call;
  }
}
