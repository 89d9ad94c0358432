package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Folder;
import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Skip;
import io.stripeline.hdfs.drafts.Striping;
import io.stripeline.hdfs.drafts.WriteMarks;
import io.stripeline.hdfs.inplace.Records;
import io.stripeline.hdfs.tools.Units;
import java.io.IOException;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.util.Time;

/** Which files a job converts. Each check throws a {@link Skip}. Safe on any thread. */
final class Rules {
  private final Settings settings;
  private final Goal goal;
  private final long newestTime;

  Rules(Settings settings, Goal goal) {
    this.settings = settings;
    this.goal = goal;
    newestTime = settings.olderThanMs == 0 ? Long.MAX_VALUE : Time.now() - settings.olderThanMs;
  }

  static void checkName(String path) throws Skip {
    if (path.contains("/" + DraftName.PREFIX) || path.startsWith(Records.ROOT)) {
      throw new Skip("own", "it is one of Stripeline's own");
    }
  }

  /** A copy would lack them. */
  static void checkNoWritesPend(ClientProtocol namenode, HdfsFileStatus file) throws IOException {
    if (file.getErasureCodingPolicy() != null
        && Attributes.extendedAttributes(namenode, Names.inode(file.getFileId())).stream()
            .anyMatch(WriteMarks::isPending)) {
      throw new Skip("pending_writes", "it has pending writes; run `stripeline commit` first");
    }
  }

  /** {@code coded} is what it would take. */
  static void checkWorthCoding(HdfsFileStatus source, Footprint coded) throws Skip {
    if (source.getErasureCodingPolicy() != null) {
      throw new Skip(
          "already_coded", "it is already coded, as " + source.getErasureCodingPolicy().getName());
    }
    long replicated = source.getLen() * source.getReplication();
    if (coded.bytes >= replicated) {
      throw new Skip(
          "would_not_shrink",
          "it would not shrink: "
              + Units.format(replicated)
              + " would become "
              + Units.format(coded.bytes));
    }
    if (Striping.storageOf(source) == null) {
      throw new Skip(
          "storage_policy",
          "a coded file cannot keep its storage policy; use HOT, COLD or ALL_SSD");
    }
  }

  /** Those that need no blocks. */
  void checkStatus(String path, HdfsFileStatus file) throws IOException {
    checkName(path);
    if (file.isSymlink()) {
      throw new Skip("link", "it is a symbolic link");
    }
    if (file.getLen() == 0) {
      throw new Skip(
          "would_not_shrink", "it is empty, or open with nothing finished, and would not shrink");
    }
    goal.checkSuits(file);
    if (file.getLen() < settings.minBytes) {
      throw new Skip(
          "too_small", "it is smaller than --min-size, " + Units.format(settings.minBytes));
    }
    checkAge(file);
  }

  void checkAge(HdfsFileStatus file) throws Skip {
    if (Math.max(file.getModificationTime(), file.getAccessTime()) > newestTime) {
      String use = file.getModificationTime() > newestTime ? "changed" : "read";
      throw new Skip("too_recent", "it was " + use + " more recently than --older-than allows");
    }
  }

  void checkLocated(String path, HdfsLocatedFileStatus file) throws IOException {
    checkStatus(path, file);
    if (file.getLocatedBlocks().isUnderConstruction()) {
      throw Skip.open();
    }
  }

  void checkPlace(Folder folder, String path, HdfsFileStatus file) throws IOException {
    if (settings.to == null) {
      if (path.contains("/.snapshot/")) {
        throw new Skip("in_snapshot", "it is in a snapshot");
      }
      if (goal.mindsHolders(file)) {
        folder.checkNotHbase();
        folder.checkNoSnapshotHolds(path, file);
      }
    }
  }
}
