package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Folder;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Skip;
import io.stripeline.hdfs.drafts.WriteMarks;
import io.stripeline.hdfs.tools.Units;
import java.io.IOException;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.util.Time;

/** Which files a job converts. Each check throws a {@link Skip}. Safe on any thread. */
final class Rules {
  private final Settings settings;
  private final Layout layout;
  private final long newestTime;

  Rules(Settings settings, Layout layout) {
    this.settings = settings;
    this.layout = layout;
    newestTime = settings.olderThanMs == 0 ? Long.MAX_VALUE : Time.now() - settings.olderThanMs;
  }

  static void checkName(String path) throws Skip {
    if (path.contains("/" + DraftName.PREFIX)) {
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

  /** Those that cost no call. */
  void checkStatus(String path, HdfsFileStatus file) throws Skip {
    checkName(path);
    if (file.isSymlink()) {
      throw new Skip("link", "it is a symbolic link");
    }
    if (file.getLen() == 0) {
      throw new Skip(
          "would_not_shrink", "it is empty, or open with nothing finished, and would not shrink");
    }
    layout.checkSuits(file);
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

  void checkLocated(String path, HdfsLocatedFileStatus file) throws Skip {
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
      folder.checkNotHbase();
      folder.checkNoSnapshotHolds(path, file);
    }
  }
}
