package io.stripeline.hdfs.archive;

import java.io.IOException;
import java.util.Objects;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.QuotaExceededException;
import org.apache.hadoop.security.AccessControlException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out what would stop a conversion, before any data moves. Safe on any thread. */
final class Preflight {
  static final String NO_ACCESS_TIMES =
      "the NameNode keeps no access times, so it cannot tell which files are in use; set dfs.namenode.accesstime.precision, or give --older-than 0";

  private static final Logger LOG = LoggerFactory.getLogger(Preflight.class);
  private static final long PROBE_BLOCK_BYTES = 1L << 30;
  private static final int MAX_PROBE_REPLICAS = 512;
  private static final int PROBE_UNIT = 64 << 10; // A block is whole checksum chunks.

  private final Hdfs hdfs;
  private volatile boolean needsAccessTimes;

  Preflight(Hdfs hdfs, Settings settings) {
    this.hdfs = hdfs;
    needsAccessTimes = settings.olderThanMs > 0;
  }

  /** Also makes the folder of a copy that does not replace its source. */
  void checkAccess(String path, String destination, HdfsFileStatus source) throws IOException {
    boolean swaps = destination.equals(path);
    try {
      // The lease needs the right to write.
      hdfs.paced.checkAccess(path, swaps ? FsAction.READ_WRITE : FsAction.READ);
    } catch (AccessControlException e) {
      throw new IOException(
          "no permission to read"
              + (swaps ? " and write" : "")
              + " it; change its mode, or run as the superuser",
          e);
    }
    if (swaps) {
      return;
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

  /**
   * Has the NameNode charge {@code bytes} to an empty file for a moment. Asking for the quotas
   * would have it count the whole tree under each directory that has none.
   */
  void checkQuota(String draftPath, HdfsFileStatus source, long bytes) throws IOException {
    if (bytes == 0) {
      return;
    }
    int replicas = (int) Math.min(MAX_PROBE_REPLICAS, (bytes - 1) / PROBE_BLOCK_BYTES + 1);
    long blockBytes = Math.max(source.getBlockSize(), bytes / replicas / PROBE_UNIT * PROBE_UNIT);
    HdfsFileStatus probe = null;
    try {
      probe = hdfs.createPrivate(draftPath, replicas, blockBytes, null);
      LocatedBlock block =
          hdfs.paced.addBlock(
              draftPath, hdfs.getClientName(), null, null, probe.getFileId(), null, null);
      hdfs.paced.abandonBlock(block.getBlock(), probe.getFileId(), draftPath, hdfs.getClientName());
    } catch (QuotaExceededException e) {
      throw e;
    } catch (IOException e) {
      LOG.debug("Cannot test the quota at {}", draftPath, e);
    } finally {
      if (probe != null) {
        hdfs.paced.delete(draftPath, false);
      }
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
