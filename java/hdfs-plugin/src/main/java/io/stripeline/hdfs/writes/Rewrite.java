package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.client.ClientCounts;
import io.stripeline.hdfs.drafts.BadPlacement;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.GroupPatcher;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.drafts.Striping;
import io.stripeline.hdfs.tools.Terminal;
import io.stripeline.wire.PatchCosts;
import io.stripeline.wire.ReadReply;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.protocol.QuotaExceededException;
import org.apache.hadoop.io.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the copy that replaces a file: its parts one after another, with a batch of overwrites.
 * Helpers link or patch each group where it lies. This client writes those that they cannot, and
 * those that are merged.
 */
final class Rewrite {
  private static final Logger LOG = LoggerFactory.getLogger(Rewrite.class);
  private static final int MAX_PATCHING_STARTS = 3;
  private static final long LISTING_PATIENCE_MS = 10_000;

  private static final class Group {
    final HdfsFileStatus part;
    final LocatedStripedBlock block;

    Group(HdfsFileStatus part, LocatedBlock block) {
      this.part = part;
      this.block = (LocatedStripedBlock) block;
    }
  }

  private final Writes writes;
  private final Claim claim;
  private final HdfsLocatedFileStatus file;
  private final List<HdfsLocatedFileStatus> parts;
  private final Batch batch;
  private final BitSet copied;
  private final List<Group> groups = new ArrayList<>();

  // Of the latest start.
  private final List<PatchCosts> costs = new ArrayList<>();
  private final Map<Long, Integer> storedByOffset = new HashMap<>();
  private long copiedBytes;
  private int patching;

  /** The first of {@code parts} is the file. */
  Rewrite(Writes writes, Claim claim, List<HdfsLocatedFileStatus> parts, Batch batch) {
    this.writes = writes;
    this.claim = claim;
    this.parts = parts;
    this.batch = batch;
    file = parts.get(0);
    copied = ShortGroups.toMerge(parts);
  }

  /** Returns the closed and checked copy. */
  HdfsFileStatus make(CommitReport report) throws IOException {
    for (int start = 1; ; start++) {
      findGroups();
      String path = claim.newDraft();
      patching = -1;
      try {
        Checked.run(() -> build(new StripedDraft(claim, path, file)));
        costs.forEach(report::add);
        report.copiedBytes += copiedBytes;
        report.overwrittenBytes += batch.bytes();
        ClientCounts.count(copiedBytes == 0 ? "writes.rewritten" : "writes.rewritten_by_stock");
        return claim.namenode.getFileInfo(path);
      } catch (IOException e) {
        claim.check();
        claim.namenode.delete(path, false);
        if (e instanceof QuotaExceededException
            || e instanceof InterruptedIOException
            || copied.cardinality() == groups.size()) {
          throw e;
        }
        LOG.warn("This client copies groups of {} itself: {}", claim.name(), Terminal.describe(e));
        if (e instanceof BadPlacement && patching >= 0 && start < MAX_PATCHING_STARTS) {
          copied.set(patching);
        } else {
          copied.set(0, groups.size());
        }
      }
    }
  }

  /** Blocks move, and tokens expire. */
  private void findGroups() throws IOException {
    groups.clear();
    for (HdfsLocatedFileStatus part : parts) {
      HdfsLocatedFileStatus now = claim.locate(part.getFileId());
      if (!Hdfs.isSame(part, now)) {
        throw Exchange.changed(claim);
      }
      now.getLocatedBlocks().getLocatedBlocks().forEach(block -> groups.add(new Group(now, block)));
    }
  }

  private void build(StripedDraft draft) throws IOException {
    costs.clear();
    storedByOffset.clear();
    copiedBytes = 0;
    LocatedBlock stored =
        copied.cardinality() == groups.size() ? null : batch.store(claim, file.getBlockSize());
    Set<DatanodeInfo> down = new HashSet<>();
    for (int number = 0; number < groups.size(); ) {
      if (copied.get(number)) {
        int end = copied.nextClearBit(number);
        copy(draft, groups.subList(number, end));
        number = end;
      } else {
        patching = number;
        patch(draft, groups.get(number++).block, stored, down);
        patching = -1;
      }
    }
    draft.complete();
    check(draft);
  }

  private void patch(
      StripedDraft draft, LocatedStripedBlock base, LocatedBlock stored, Set<DatanodeInfo> down)
      throws IOException {
    long start = draft.length();
    Striping striping = writes.striping(file.getErasureCodingPolicy());
    ReadReply reply =
        new GroupPatcher(striping, draft.chainFor(striping, base.getBlockSize()), down)
            .add(
                base,
                batch.changesIn(start, base.getBlockSize()),
                stored,
                batch.bytesBefore(start));
    costs.add(reply.getCosts());
    storedByOffset.put(start, reply.getStoredCount());
    Step.GROUP_PATCHED.reached();
  }

  private void copy(StripedDraft draft, List<Group> run) throws IOException {
    NavigableMap<Long, Group> byPosition = new TreeMap<>();
    long bytes = 0;
    for (Group group : run) {
      byPosition.put(bytes, group);
      bytes += group.block.getBlockSize();
    }
    long start = draft.length();
    Map<Long, DFSInputStream> streams = new HashMap<>();
    try {
      for (Group group : run) {
        long id = group.part.getFileId();
        if (!streams.containsKey(id)) {
          streams.put(id, claim.hdfs.open(Names.inode(id)));
        }
      }
      draft.copy(
          bytes,
          (position, range) -> {
            read(byPosition, streams, position, range.slice());
            batch.putOver(start + position, range);
          });
    } finally {
      streams.values().forEach(IOUtils::closeStream);
    }
    copiedBytes += bytes;
  }

  private static void read(
      NavigableMap<Long, Group> run,
      Map<Long, DFSInputStream> streams,
      long position,
      ByteBuffer out)
      throws IOException {
    while (out.hasRemaining()) {
      Map.Entry<Long, Group> entry = run.floorEntry(position + out.position());
      Group group = entry.getValue();
      long skipped = position + out.position() - entry.getKey();
      ByteBuffer part = out.slice();
      part.limit((int) Math.min(part.remaining(), group.block.getBlockSize() - skipped));
      out.position(out.position() + part.remaining());
      streams.get(group.part.getFileId()).readFully(group.block.getStartOffset() + skipped, part);
    }
  }

  private void check(StripedDraft draft) throws IOException {
    if (!Deadline.await(
        LISTING_PATIENCE_MS, () -> isListedWhole(claim.locateWithoutTokens(draft.id)))) {
      throw new IOException("the NameNode does not list all blocks of the copy");
    }
    try (DFSInputStream copy = claim.hdfs.open(Names.inode(draft.id))) {
      batch.checkIsIn(copy);
    }
    Step.COPY_CHECKED.reached();
  }

  private boolean isListedWhole(HdfsLocatedFileStatus copy) {
    return copy.getLen() == parts.stream().mapToLong(HdfsLocatedFileStatus::getLen).sum()
        && copy.getLocatedBlocks().getLocatedBlocks().stream()
            .allMatch(
                group ->
                    !group.isCorrupt()
                        && group.getLocations().length
                            >= storedByOffset.getOrDefault(group.getStartOffset(), 0));
  }
}
