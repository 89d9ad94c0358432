package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.client.ClientCounts;
import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.CopyCheck;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Quota;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.drafts.StripedWriter;
import io.stripeline.hdfs.drafts.Striping;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileChecksum;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.QuotaExceededException;
import org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds closed tails to the end of their file, each as a striped segment. */
final class Fold {
  private static final Logger LOG = LoggerFactory.getLogger(Fold.class);
  private static final int MAX_STARTS = 3;

  private final Writes writes;
  private final Claim claim;
  private final Hdfs hdfs;
  private final ClientProtocol namenode;
  private final CommitReport report;

  Fold(Writes writes, Claim claim, CommitReport report) {
    this.writes = writes;
    this.claim = claim;
    this.report = report;
    hdfs = claim.hdfs;
    namenode = claim.namenode;
  }

  /**
   * Takes the tails that start before {@code end}, until one does not follow the file. Under a
   * space quota, which concat would overcharge, each is only replaced by its segment. Returns
   * those.
   */
  List<HdfsLocatedFileStatus> run(long end) throws IOException {
    for (int start = 1; ; start++) {
      try {
        return foldAll(end);
      } catch (LeaseExpiredException | QuotaExceededException | InterruptedIOException e) {
        throw e;
      } catch (IOException e) {
        // A snapshot or a rename at the wrong moment fails one attempt.
        if (start == MAX_STARTS) {
          throw e;
        }
        LOG.debug("Starting the fold of {} again", claim.name(), e);
        claim.check();
      }
    }
  }

  private List<HdfsLocatedFileStatus> foldAll(long end) throws IOException {
    List<HdfsLocatedFileStatus> held = new ArrayList<>();
    HdfsLocatedFileStatus file = claim.file();
    Contents contents = claim.list();
    long next = contents.vouchedLength(file);
    if (next != file.getLen()) {
      return held;
    }
    for (Map.Entry<Long, HdfsFileStatus> entry :
        contents.tails.subMap(next, Math.max(next, end)).entrySet()) {
      HdfsLocatedFileStatus tail = claim.locate(entry.getValue().getFileId());
      if (tail.getLen() == 0) {
        continue;
      }
      if (entry.getKey() != next || (held.isEmpty() && file.getLen() != next)) {
        break;
      }
      next += tail.getLen();
      String tailPath = claim.folder.child(entry.getValue().getLocalName());
      if (tail.getErasureCodingPolicy() != null) {
        held.add(tail);
      } else if (!held.isEmpty() || isUnderQuota(file)) {
        held.add(replace(tailPath, encode(file, tail)));
      } else {
        file = concatenate(file, encode(file, tail));
        report.appendedBytes += tail.getLen();
        namenode.delete(tailPath, false);
        Step.TAIL_REMOVED.reached();
      }
    }
    return held;
  }

  private boolean isUnderQuota(HdfsFileStatus file) throws IOException {
    String folder = Names.child(Names.parent(claim.findPath()), claim.folder.name);
    return Quota.applies(
        hdfs, Names.child(folder, Names.last(claim.newDraft())), file.getBlockSize());
  }

  private HdfsLocatedFileStatus encode(HdfsFileStatus file, HdfsLocatedFileStatus tail)
      throws IOException {
    FileChecksum checksum = hdfs.compositeCrc(tail);
    String draft = claim.newDraft();
    try {
      encodeByHelpers(draft, file, tail, checksum);
      ClientCounts.count("writes.folded");
    } catch (QuotaExceededException | InterruptedIOException e) {
      namenode.delete(draft, false);
      throw e;
    } catch (IOException e) {
      namenode.delete(draft, false);
      claim.check();
      LOG.warn("This client encodes the tail of {} itself: {}", claim.name(), Terminal.describe(e));
      draft = claim.newDraft();
      encodeHere(draft, file, tail);
      ClientCounts.count("writes.folded_by_stock");
      report.copiedBytes += tail.getLen();
    }
    Step.SEGMENT_MADE.reached();
    return Hdfs.locateWithoutTokens(namenode, draft);
  }

  private void encodeByHelpers(
      String draft, HdfsFileStatus file, HdfsLocatedFileStatus tail, FileChecksum checksum)
      throws IOException {
    Striping striping = writes.striping(file.getErasureCodingPolicy());
    try (StripedWriter writer =
        striping.create(draft, file, checksum.getChecksumOpt().getChecksumType())) {
      Attributes.copyStoragePolicy(namenode, file, namenode.getFileInfo(draft));
      writer.fill(tail, bytes -> {});
    }
    CopyCheck.verify(hdfs, draft, tail, checksum, striping::flawOf);
  }

  private void encodeHere(String draft, HdfsFileStatus file, HdfsLocatedFileStatus tail)
      throws IOException {
    StripedDraft segment = new StripedDraft(claim, draft, file);
    try (DFSInputStream in = hdfs.open(Names.inode(tail.getFileId()))) {
      Checked.run(() -> segment.copy(tail.getLen(), in::readFully));
    } catch (Throwable e) {
      removeSegment(segment.id, e);
      throw e;
    }
  }

  private HdfsLocatedFileStatus replace(String tailPath, HdfsLocatedFileStatus segment)
      throws IOException {
    new Mirror(namenode, claim.file()).applyTo(segment.getFileId());
    claim.check();
    namenode.rename2(Names.inode(segment.getFileId()), tailPath, Options.Rename.OVERWRITE);
    Step.SEGMENT_PLACED.reached();
    return segment;
  }

  /** Returns the longer file. */
  private HdfsLocatedFileStatus concatenate(
      HdfsLocatedFileStatus file, HdfsLocatedFileStatus segment) throws IOException {
    long length = file.getLen() + segment.getLen();
    claim.vouchFor(length, segment.getLocatedBlocks().getLastLocatedBlock());
    String name = SideNames.segmentPrefix(claim.fileId) + claim.lockId();
    // Concat takes only ordinary paths, within one directory.
    String path = claim.findPath();
    String beside = Names.child(Names.parent(path), name);
    namenode.rename2(Names.inode(segment.getFileId()), beside, Options.Rename.NONE);
    try {
      Step.SEGMENT_PLACED.reached();
      claim.check();
      Step.FOLD_CHECKED.reached();
      writes.withoutRenames(
          () -> {
            if (!Hdfs.isSame(file, Hdfs.locateWithoutTokens(namenode, path))) {
              throw new IOException(path + " was changed or moved while its tail was folded in");
            }
            namenode.concat(path, new String[] {beside});
          });
    } catch (IOException e) {
      removeSegment(segment.getFileId(), e);
      claim.check();
      throw new IOException(Terminal.describe(e), e);
    } catch (RuntimeException | Error e) {
      removeSegment(segment.getFileId(), e);
      throw e;
    }
    Step.FOLDED.reached();
    HdfsLocatedFileStatus longer = claim.file();
    if (claim.list().vouchedLength(longer) < length) {
      throw new IOException(path + " was changed or replaced while its tail was folded in");
    }
    namenode.delete(
        claim.folder.child(
            Contents.stateName(file.getLen(), file.getLocatedBlocks().getLastLocatedBlock())),
        false);
    return longer;
  }

  private void removeSegment(long id, Throwable cause) {
    try {
      if (Places.status(namenode, id) != null) {
        namenode.delete(Names.inode(id), false);
      }
    } catch (IOException e) {
      cause.addSuppressed(e);
    }
  }
}
