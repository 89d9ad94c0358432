package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Quota;
import io.stripeline.hdfs.drafts.WriteMarks;
import io.stripeline.hdfs.tools.Units;
import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.hadoop.fs.XAttr;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.hdfs.XAttrHelper;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.QuotaExceededException;
import org.apache.hadoop.security.AccessControlException;

/** Which files take writes of ours. Each check comes before anything changes. */
public final class Admission {
  private static final String GROUP_LIMIT = "dfs.namenode.fs-limits.max-blocks-per-file";
  private static final String VERSION = "1";

  private Admission() {}

  /** Whether {@code path} or a directory above it is opted in. */
  public static boolean isWritable(ClientProtocol namenode, String path) throws IOException {
    try {
      for (XAttr attribute : Attributes.extendedAttributes(namenode, path)) {
        if (XAttrHelper.getPrefixedName(attribute).equals(WriteMarks.WRITABLE)) {
          if (!Attributes.textOf(attribute).equals(VERSION)) {
            throw Marks.ofAnotherRelease(path, WriteMarks.WRITABLE);
          }
          return true;
        }
      }
    } catch (AccessControlException | FileNotFoundException ignored) {
      // A directory that can only be passed through says nothing.
    }
    return !path.equals("/") && isWritable(namenode, Names.parent(path));
  }

  public static void setWritable(ClientProtocol namenode, String directory, boolean on)
      throws IOException {
    HdfsFileStatus status = Hdfs.status(namenode, directory);
    if (status == null || !status.isDirectory()) {
      throw new IOException(directory + " is not a directory; make it with `hdfs dfs -mkdir`");
    }
    if (on && namenode.getEZForPath(directory) != null) {
      throw encrypted(directory);
    }
    if (!on && !directory.equals("/") && isWritable(namenode, Names.parent(directory))) {
      throw new IOException(directory + " is under a writable directory; turn that one off");
    }
    boolean wasOn = isWritable(namenode, directory); // Also keeps a later release's mark.
    if (on) {
      Marks.set(namenode, directory, WriteMarks.WRITABLE, VERSION);
    } else if (wasOn) {
      namenode.removeXAttr(directory, XAttrHelper.buildXAttr(WriteMarks.WRITABLE));
    }
  }

  /** Of the file itself, in a writable directory. */
  static void check(ClientProtocol namenode, String path, HdfsFileStatus file) throws IOException {
    ErasureCodingPolicy policy = file.getErasureCodingPolicy();
    if (file.isDirectory() || policy == null) {
      throw new IOException(
          path
              + " is not an erasure-coded file; `stripeline archive` makes one of a replicated file");
    }
    if (path.contains("/.snapshot/")) {
      throw new IOException(path + " is in a snapshot, which is read-only");
    }
    if (file.getFileEncryptionInfo() != null || namenode.getEZForPath(path) != null) {
      throw encrypted(path);
    }
    if (file.getBlockSize() % policy.getCellSize() != 0) {
      throw new IOException(
          path
              + " has a block size of "
              + file.getBlockSize()
              + "; create it with a multiple of its cell size, "
              + policy.getCellSize());
    }
    namenode.checkAccess(path, FsAction.READ_WRITE);
  }

  private static IOException encrypted(String path) {
    return new IOException(
        path
            + " is in an encryption zone, where coded files take no flush, append or overwrite; use replicated files there");
  }

  static AccessControlException notOwner(HdfsFileStatus file) {
    return new AccessControlException(
        "only its owner, " + file.getOwner() + ", or the superuser can write to a coded file");
  }

  /** A commit could not build a file of more. */
  static void checkGroups(Hdfs hdfs, String path, long groups) throws IOException {
    long limit = hdfs.fs.getConf().getLong(GROUP_LIMIT, 10_000);
    if (groups > limit) {
      throw new IOException(
          path
              + " would pass the limit of "
              + limit
              + " groups in a file; start another file, or raise "
              + GROUP_LIMIT);
    }
  }

  /**
   * Under a space quota, every commit makes a copy. {@code file} will grow by {@code more}, and up
   * to a group beyond.
   */
  static void checkRoomForCopy(Claim claim, HdfsLocatedFileStatus file, long more)
      throws IOException {
    ErasureCodingPolicy policy = file.getErasureCodingPolicy();
    // That group's tail, segment and copy. HDFS charges a group in full until it is complete.
    long open = 3 * file.getBlockSize() * (policy.getNumDataUnits() + policy.getNumParityUnits());
    long bytes =
        Footprint.of(file).bytes
            + Footprint.striped(more, file.getBlockSize(), policy).bytes
            + open;
    try {
      Quota.checkRoom(claim.hdfs, claim.newDraft(), file, bytes);
    } catch (QuotaExceededException e) {
      throw new IOException(
          claim.name()
              + " is under a quota that has no room for the copy that a commit makes; leave "
              + Units.format(bytes)
              + " free",
          e);
    }
  }
}
