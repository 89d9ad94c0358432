package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Folder;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Skip;
import io.stripeline.hdfs.drafts.Step;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.EnumSet;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.RecoveryInProgressException;
import org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException;
import org.apache.hadoop.io.EnumSetWritable;

/** Puts a verified copy in its source's place, unless the source has changed. */
final class Swap {
  private static final long CLOSE_PATIENCE_MS = 30_000;

  private final ClientProtocol namenode;
  private final String path;
  private final HdfsLocatedFileStatus source;
  private final Draft draft;
  private final Rules rules;

  Swap(Hdfs hdfs, String path, HdfsLocatedFileStatus source, Draft draft, Rules rules) {
    this.rules = rules;
    this.namenode = hdfs.urgent;
    this.path = path;
    this.source = source;
    this.draft = draft;
  }

  void replaceSource() throws IOException {
    if (unchangedSource().getLocatedBlocks().isUnderConstruction()) {
      throw Skip.open();
    }
    draft.still();
    // This time on a draft tells a later job that the lease may have been taken.
    namenode.setTimes(draft.inode(), source.getModificationTime(), -1);
    Step.MARKED.reached();
    String inode = Names.inode(source.getFileId());
    String holder = leaseHolder(draft.writer.fileId());
    try {
      namenode.append(
          inode,
          holder,
          new EnumSetWritable<>(EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK)));
      Step.LEASED.reached();
      HdfsLocatedFileStatus leased = unchangedSource();
      rules.checkAge(leased);
      Rules.checkNoWritesPend(namenode, leased);
      Folder.at(namenode, Names.parent(path)).checkNoSnapshotHolds(path, leased);
      Attributes.copyAll(namenode, leased, path, draft.writer.fileId(), draft.path);
      Step.ATTRIBUTES_COPIED.reached();
      namenode.fsync(inode, source.getFileId(), holder, -1);
      Step.LEASE_CHECKED.reached();
      draft.renameTo(inode, Options.Rename.OVERWRITE);
    } catch (AlreadyBeingCreatedException | RecoveryInProgressException e) {
      throw Skip.open();
    } catch (IOException | RuntimeException e) {
      giveUp(e);
      if (e instanceof LeaseExpiredException) {
        throw Skip.changed();
      }
      throw e;
    }
    Step.SWAPPED.reached();
  }

  /** Gives the copy a path of its own, and leaves the source alone. */
  void publishAs(String destination) throws IOException {
    HdfsLocatedFileStatus now = unchangedSource();
    if (now.getLocatedBlocks().isUnderConstruction()) {
      throw Skip.open();
    }
    Rules.checkNoWritesPend(namenode, now);
    draft.still();
    Attributes.copyAll(namenode, now, path, draft.writer.fileId(), draft.path);
    Step.ATTRIBUTES_COPIED.reached();
    draft.renameTo(destination, Options.Rename.NONE);
    Step.SWAPPED.reached();
  }

  private HdfsLocatedFileStatus unchangedSource() throws IOException {
    HdfsLocatedFileStatus now = Hdfs.locateWithoutTokens(namenode, path);
    if (!Hdfs.isSame(source, now)) {
      throw Skip.changed();
    }
    return now;
  }

  private void giveUp(Exception cause) {
    try {
      release(namenode, source.getFileId(), draft.writer.fileId());
    } catch (IOException e) {
      draft.keep();
      cause.addSuppressed(e);
    }
  }

  /** The name follows from the draft, so a later job can end this lease, and can end no user's. */
  private static String leaseHolder(long draftId) {
    return "stripeline-swap-" + draftId;
  }

  /** Closes the source if the swap of this draft holds its lease. Returns whether it did. */
  static boolean release(ClientProtocol namenode, long sourceId, long draftId) throws IOException {
    String inode = Names.inode(sourceId);
    HdfsFileStatus open = Hdfs.status(namenode, inode);
    try {
      if (open == null) {
        return false;
      }
      if (!Deadline.await(
          CLOSE_PATIENCE_MS,
          () -> namenode.complete(inode, leaseHolder(draftId), null, sourceId))) {
        throw new IOException(
            "cannot close " + inode + ", whose last blocks have no replica; run again later");
      }
    } catch (LeaseExpiredException | FileNotFoundException e) {
      return false;
    }
    Step.RELEASED.reached();
    namenode.setTimes(inode, open.getModificationTime(), -1);
    return true;
  }
}
