package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings all of a side folder's writes into its file, from whatever state they were left in. */
final class Settlement {
  private static final Logger LOG = LoggerFactory.getLogger(Settlement.class);

  private final Writes writes;
  private final Claim claim;
  private final ClientProtocol namenode;
  private final CommitReport report;

  /** The file's id, which a copy on write changes. */
  long fileId;

  /** With {@link #run}'s {@code goesOn}, the claim on the copy. */
  Claim successor;

  Settlement(Writes writes, Claim claim, CommitReport report) {
    this.writes = writes;
    this.claim = claim;
    this.report = report;
    namenode = claim.namenode;
    fileId = claim.fileId;
  }

  /** When this returns, no earlier holder of the lock can change anything. */
  static Contents fence(Claim claim) throws IOException {
    for (HdfsFileStatus entry : claim.list().all) {
      if (entry.getLocalName().startsWith(Contents.DRAFT)) {
        claim.namenode.delete(claim.folder.child(entry.getLocalName()), false);
      }
    }
    // After the drafts, since one may have become a segment, a tail or a log meanwhile.
    String directory = Names.inode(Places.parentOf(claim.namenode, claim.fileId));
    List<HdfsFileStatus> segments = new ArrayList<>();
    SideNames.list(claim.namenode, directory, SideNames.segmentPrefix(claim.fileId), segments::add);
    for (HdfsFileStatus segment : segments) {
      long lockId = SideNames.lockOf(segment.getLocalName());
      if (lockId != 0 && Places.status(claim.namenode, lockId) == null) {
        claim.namenode.delete(Names.child(directory, segment.getLocalName()), false);
      }
    }
    Contents contents = claim.list();
    for (HdfsFileStatus part : contents.tails.values()) {
      Leases.fence(claim, part.getFileId());
    }
    for (HdfsFileStatus part : contents.logs.values()) {
      Leases.fence(claim, part.getFileId());
    }
    return contents;
  }

  /** The claim ends, whatever happens. {@code forces} also ends a stock writer's lease. */
  void run(boolean forces, boolean goesOn) throws IOException {
    try {
      Checked.run(() -> settle(forces, goesOn));
    } finally {
      claim.close();
    }
  }

  private void settle(boolean forces, boolean goesOn) throws IOException {
    if (Places.status(namenode, claim.fileId) == null) {
      claim.drop();
      throw Places.gone(claim.name());
    }
    claim.check();
    List<String> setAside = new ArrayList<>();
    if (fence(claim).hasWrites()) {
      Leases.closeFile(claim, forces);
      commit(goesOn, setAside);
    }
    claim.drop();
    if (!setAside.isEmpty()) {
      throw new IOException(
          "a stock client has appended to "
              + claim.name()
              + " while flushed bytes were pending; those are kept in "
              + String.join(", ", setAside));
    }
  }

  private void commit(boolean goesOn, List<String> setAside) throws IOException {
    List<HdfsLocatedFileStatus> held = new Fold(writes, claim, report).run(Long.MAX_VALUE);
    HdfsLocatedFileStatus file = claim.file();
    Contents contents = claim.list();
    long vouched = contents.vouchedLength(file);
    if (vouched != file.getLen()) {
      held.clear();
    }
    long heldBytes = held.stream().mapToLong(HdfsLocatedFileStatus::getLen).sum();
    // They would go with the folder.
    for (Map.Entry<Long, HdfsFileStatus> tail :
        contents.tails.tailMap(vouched + heldBytes).entrySet()) {
      if (tail.getValue().getLen() > 0) {
        setAside.add(setAside(tail.getKey(), tail.getValue()));
      }
    }
    List<HdfsLocatedFileStatus> parts = new ArrayList<>(held);
    parts.add(0, file);
    Batch batch;
    try (Overlay overlay =
        Overlay.of(claim, contents, file.getLen(), writes.settings.libraryPath)) {
      batch = new Batch(overlay, file.getLen());
    }
    if (!held.isEmpty() || batch.bytes() > 0) {
      rewrite(parts, batch, goesOn);
      report.appendedBytes += heldBytes;
    } else if (!ShortGroups.toMerge(parts).isEmpty()) {
      merge(parts, batch);
    }
  }

  private String setAside(long start, HdfsFileStatus tail) throws IOException {
    String path =
        Names.child(Names.parent(claim.findPath()), SideNames.setAside(claim.fileId, start));
    namenode.rename2(claim.folder.child(tail.getLocalName()), path, Options.Rename.NONE);
    return path;
  }

  /** The file is whole without it. */
  private void merge(List<HdfsLocatedFileStatus> parts, Batch none) throws IOException {
    try {
      Checked.run(() -> rewrite(parts, none, false));
    } catch (InterruptedIOException | LeaseExpiredException e) {
      throw e;
    } catch (IOException e) {
      LOG.warn("The short groups of {} stay for now: {}", claim.name(), Terminal.describe(e));
    }
  }

  private void rewrite(List<HdfsLocatedFileStatus> parts, Batch batch, boolean goesOn)
      throws IOException {
    long copyId = new Rewrite(writes, claim, parts, batch).make(report).getFileId();
    Claim next = goesOn ? Claim.create(writes, claim.name(), parts.get(0), copyId) : null;
    try {
      Exchange.replace(writes, claim, parts.get(0), copyId);
    } catch (Throwable e) {
      if (next != null) {
        next.dropAfter(e);
      }
      throw e;
    }
    fileId = copyId;
    successor = next;
    if (next != null) {
      // The permissions may have changed meanwhile, or the file moved.
      next.findPath();
      new Mirror(namenode, next.file()).applyToAll(next.folder);
    }
  }
}
