package io.stripeline.hdfs.drafts;

import java.io.IOException;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.QuotaExceededException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Learns of space quotas from what the NameNode refuses. Asking for them would have it count the
 * whole tree under each directory that has none.
 */
public final class Quota {
  private static final Logger LOG = LoggerFactory.getLogger(Quota.class);
  private static final long PROBE_BLOCK_BYTES = 1L << 30;
  private static final int MAX_PROBE_REPLICAS = 512;
  private static final int PROBE_UNIT = 64 << 10; // A block is whole checksum chunks.
  private static final long LARGEST_BLOCK_BYTES = (1L << 48) - PROBE_UNIT;
  private static final short REPLICAS = 3;

  private Quota() {}

  /** Has the NameNode charge {@code bytes} to an empty file for a moment. */
  public static void checkRoom(Hdfs hdfs, String draftPath, HdfsFileStatus source, long bytes)
      throws IOException {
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

  /**
   * Whether a quota leaves less than 768 TiB at {@code draftPath}. An append is charged the rest of
   * its last block, so a file with one byte and the largest blocks tells. No DataNode would take
   * such a block: the byte comes by concat.
   */
  public static boolean applies(Hdfs hdfs, String draftPath, long blockBytes) throws IOException {
    String part = draftPath + "-byte";
    try {
      long id = hdfs.createPrivate(draftPath, REPLICAS, LARGEST_BLOCK_BYTES, null).getFileId();
      hdfs.paced.complete(draftPath, hdfs.getClientName(), null, id);
      try (DFSOutputStream out = hdfs.createReplicated(part, REPLICAS, blockBytes)) {
        out.write(0);
      }
      hdfs.paced.concat(draftPath, new String[] {part});
      hdfs.reopen(draftPath, hdfs.getClientName());
      return false;
    } catch (QuotaExceededException e) {
      return true;
    } finally {
      hdfs.paced.delete(part, false);
      hdfs.paced.delete(draftPath, false);
    }
  }
}
