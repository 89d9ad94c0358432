package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.IOException;
import java.util.Objects;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.RollingUpgradeInfo;
import org.apache.hadoop.security.AccessControlException;

/** Finds out what would stop a conversion, before any data moves. Safe on any thread. */
final class Preflight {
  static final String NO_ACCESS_TIMES =
      "the NameNode keeps no access times, so it cannot tell which files are in use; set dfs.namenode.accesstime.precision, or give --older-than 0";

  private final Hdfs hdfs;
  private volatile boolean needsAccessTimes;

  Preflight(Hdfs hdfs, Settings settings) {
    this.hdfs = hdfs;
    needsAccessTimes = settings.olderThanMs > 0;
  }

  /** Only the superuser may ask. */
  static void checkNoUpgrade(Hdfs hdfs) throws IOException {
    RollingUpgradeInfo upgrade =
        hdfs.paced.rollingUpgrade(HdfsConstants.RollingUpgradeAction.QUERY);
    if (upgrade != null && !upgrade.isFinalized()) {
      throw new IOException(
          "a rolling upgrade keeps deleted replicas on the disks; finalize it first");
    }
  }

  static IOException noPermission(String use, AccessControlException refusal) {
    return new IOException(
        "no permission to " + use + " it; change its mode, or run as the superuser", refusal);
  }

  /** Also makes the folder of a copy that does not replace its source. */
  void checkAccess(String path, String destination) throws IOException {
    if (destination.equals(path)) {
      try {
        // The lease needs the right to write.
        hdfs.paced.checkAccess(path, FsAction.READ_WRITE);
        return;
      } catch (AccessControlException e) {
        throw noPermission("read and write", e);
      }
    }
    String folder = Names.parent(destination);
    hdfs.paced.mkdirs(
        folder, FsPermission.getDirDefault().applyUMask(hdfs.getConf().getUMask()), true);
    if (!Objects.equals(
        hdfs.paced.getEZForPath(Names.parent(path)), hdfs.paced.getEZForPath(folder))) {
      throw new IOException(
          "a copy cannot enter or leave an encryption zone; choose a --to in the same one");
    }
  }

  void checkDraft(Draft draft, HdfsFileStatus source) throws IOException {
    // The NameNode's own setting may differ from ours, and only a read shows it.
    boolean probes = needsAccessTimes;
    if (probes) {
      hdfs.paced.setTimes(draft.inode(), -1, 1);
      hdfs.paced.getBlockLocations(draft.inode(), 0, 1);
    }
    HdfsFileStatus copy = hdfs.paced.getFileInfo(draft.inode());
    if (probes && copy.getAccessTime() == 1) {
      throw new IOException(NO_ACCESS_TIMES);
    }
    needsAccessTimes = false;
    if (copy.getFileEncryptionInfo() != null) {
      throw new IOException("it lies in an encryption zone, but has no key");
    }
    Attributes.copyEarly(hdfs.paced, source, copy);
  }
}
