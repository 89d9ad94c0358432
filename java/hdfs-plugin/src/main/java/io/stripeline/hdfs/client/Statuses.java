package io.stripeline.hdfs.client;

import io.stripeline.hdfs.writes.PendingView;
import java.io.IOException;
import java.util.EnumSet;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;

/** Hadoop's statuses cannot be changed, only built anew. */
final class Statuses {
  private Statuses() {}

  /** It has locations only if {@code file} has. */
  static HdfsFileStatus lengthened(HdfsFileStatus file, PendingView view) throws IOException {
    FileStatus plain = (FileStatus) file;
    EnumSet<HdfsFileStatus.Flags> flags = EnumSet.of(HdfsFileStatus.Flags.HAS_EC);
    if (plain.hasAcl()) {
      flags.add(HdfsFileStatus.Flags.HAS_ACL);
    }
    boolean isLocated =
        file instanceof HdfsLocatedFileStatus
            && ((HdfsLocatedFileStatus) file).getLocatedBlocks() != null;
    return new HdfsFileStatus.Builder()
        .length(view.length())
        .replication(file.getReplication())
        .blocksize(file.getBlockSize())
        .mtime(file.getModificationTime())
        .atime(file.getAccessTime())
        .perm(file.getPermission())
        .flags(flags)
        .owner(file.getOwner())
        .group(file.getGroup())
        .path(file.getLocalNameInBytes())
        .fileId(file.getFileId())
        .children(file.getChildrenNum())
        .storagePolicy(file.getStoragePolicy())
        .ecPolicy(file.getErasureCodingPolicy())
        .locations(isLocated ? view.blocks() : null)
        .build();
  }
}
