package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.security.AccessControlException;

/**
 * Where the records of thinned files are. They go by inode id, so they follow a file through
 * renames, the trash and snapshots, and only the superuser can change them.
 */
public final class Records {
  public static final String ROOT = "/.stripeline-in-place";
  public static final String MANIFEST = "manifest";
  public static final String PARITY = "parity";

  /** In a record while a job relies on it. */
  static final String MARKER = "job";

  /** A folder of second names for the replicas that are to survive. */
  static final String KEPT = "kept";

  private static final String VERSION = "v1";
  static final String GUARDS = ROOT + "/" + VERSION + "/guards";
  private static final FsPermission PASSAGE = FsPermission.createImmutable((short) 0711);

  private static final String FILES = ROOT + "/" + VERSION + "/files";

  /** HDFS allows about a million entries in a directory. */
  private static final int BUCKETS = 256;

  public interface Visitor {
    void visit(long fileId) throws IOException;
  }

  private Records() {}

  public static String folderOf(long fileId) {
    return FILES + "/" + fileId % BUCKETS + "/" + fileId;
  }

  public static String pathOf(long fileId, String name) {
    return Names.child(folderOf(fileId), name);
  }

  /** Anyone may ask. */
  public static boolean isThinned(ClientProtocol namenode, HdfsFileStatus file) throws IOException {
    return file.getErasureCodingPolicy() == null
        && file.getReplication() == 1
        && Hdfs.status(namenode, folderOf(file.getFileId())) != null;
  }

  /** Whether a job has finished its record, and this user may read that. */
  public static boolean exists(ClientProtocol namenode, long fileId) throws IOException {
    try {
      return Hdfs.status(namenode, pathOf(fileId, MANIFEST)) != null;
    } catch (AccessControlException e) {
      return false;
    }
  }

  /** What the root directory would hand down does not suit parity. */
  static void makeRoot(ClientProtocol namenode) throws IOException {
    checkNoLaterVersion(namenode);
    if (Hdfs.status(namenode, GUARDS) == null) {
      namenode.mkdirs(ROOT, PASSAGE, false);
    }
    HdfsFileStatus root = namenode.getFileInfo(ROOT);
    if (((FileStatus) root).hasAcl()) {
      namenode.removeAcl(ROOT);
    }
    if (((FileStatus) root).hasAcl() || root.getPermission().toShort() != PASSAGE.toShort()) {
      namenode.setPermission(ROOT, PASSAGE);
    }
    namenode.mkdirs(FILES, PASSAGE, true);
    namenode.mkdirs(GUARDS, PASSAGE, true);
  }

  public static long count(ClientProtocol namenode) throws IOException {
    AtomicLong count = new AtomicLong();
    visitAll(namenode, fileId -> count.incrementAndGet());
    return count.get();
  }

  /** Having visited this release's, it throws if there are also a later one's. */
  public static void visitAll(ClientProtocol namenode, Visitor visitor) throws IOException {
    Hdfs.list(
        namenode,
        FILES,
        "",
        bucket -> {
          Hdfs.list(
              namenode,
              Names.child(FILES, bucket.getLocalName()),
              "",
              entry -> {
                if (entry.isDirectory() && entry.getLocalName().matches("[0-9]{1,18}")) {
                  visitor.visit(Long.parseLong(entry.getLocalName()));
                }
                return true;
              });
          return true;
        });
    checkNoLaterVersion(namenode);
  }

  private static void checkNoLaterVersion(ClientProtocol namenode) throws IOException {
    Hdfs.list(
        namenode,
        ROOT,
        "",
        entry -> {
          String name = entry.getLocalName();
          if (name.matches("v[0-9]+") && !name.equals(VERSION)) {
            throw new IOException(
                Names.child(ROOT, name)
                    + " has the records of a later release; upgrade Stripeline");
          }
          return true;
        });
  }
}
