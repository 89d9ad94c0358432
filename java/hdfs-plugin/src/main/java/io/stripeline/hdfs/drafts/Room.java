package io.stripeline.hdfs.drafts;

import java.util.Arrays;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorageReport;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;

/** Whether a DataNode can take a block that the NameNode has not placed. */
public final class Room {
  /** As HDFS leaves on a storage that it writes to. */
  private static final int SPARE_BLOCKS = 2;

  private Room() {}

  /** The bytes left on its emptiest storage of this kind. Negative if it has none. */
  public static long on(DatanodeStorageReport node, StorageType storage) {
    return Arrays.stream(node.getStorageReports())
        .filter(each -> !each.isFailed() && each.getStorage().getStorageType() == storage)
        .mapToLong(StorageReport::getRemaining)
        .max()
        .orElse(-1);
  }

  public static boolean suffices(long room, long blockBytes) {
    return room >= SPARE_BLOCKS * blockBytes;
  }
}
