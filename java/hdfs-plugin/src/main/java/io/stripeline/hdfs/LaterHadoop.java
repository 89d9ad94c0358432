package io.stripeline.hdfs;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.FsDatasetSpi;
import org.apache.hadoop.hdfs.server.datanode.metrics.DataNodeMetrics;
import org.apache.hadoop.hdfs.util.DataTransferThrottler;

/**
 * What older releases of Hadoop 3 lack. Where one is absent, so is the stock behaviour that the
 * plugin would keep up with it. Not for applications.
 */
public final class LaterHadoop {
  private static final Method READ_THROTTLER = find(DataNode.class, "getEcReconstuctReadThrottler");
  private static final Method WRITE_THROTTLER =
      find(DataNode.class, "getEcReconstuctWriteThrottler");
  private static final Method INVALID_TASKS =
      find(DataNodeMetrics.class, "incrECInvalidReconstructionTasks");
  private static final Method FORGET_MISSING =
      find(FsDatasetSpi.class, "invalidateMissingBlock", String.class, Block.class);

  private LaterHadoop() {}

  /**
   * Probes every private field that the plugin needs, with no DataNode.
   *
   * @return the optional parts that this Hadoop lacks, in words
   */
  public static List<String> probe() throws ReflectiveOperationException {
    InterceptingPool.poolField();
    List<String> absent = new ArrayList<>();
    if (!new TaskFields().listsBusyBlocks()) {
      absent.add("the list of busy blocks in a task (HDFS-16566)");
    }
    if (READ_THROTTLER == null || WRITE_THROTTLER == null) {
      absent.add("throttles on reconstruction (HDFS-16519)");
    }
    if (INVALID_TASKS == null) {
      absent.add("the count of invalid reconstructions (HDFS-15759)");
    }
    return absent;
  }

  /** Null if there is no limit. */
  static DataTransferThrottler readThrottler(DataNode datanode) {
    return (DataTransferThrottler) call(READ_THROTTLER, datanode);
  }

  static DataTransferThrottler writeThrottler(DataNode datanode) {
    return (DataTransferThrottler) call(WRITE_THROTTLER, datanode);
  }

  static void countInvalidTask(DataNodeMetrics metrics) {
    call(INVALID_TASKS, metrics);
  }

  /**
   * Drops a replica at once and tells the NameNode, but deletes no file, since a missing one may
   * come back. Returns false, having done nothing, if this Hadoop has no such call.
   */
  static boolean forgetMissing(FsDatasetSpi<?> dataset, ExtendedBlock block) {
    call(FORGET_MISSING, dataset, block.getBlockPoolId(), block.getLocalBlock());
    return FORGET_MISSING != null;
  }

  private static Method find(Class<?> owner, String name, Class<?>... parameters) {
    try {
      return owner.getMethod(name, parameters);
    } catch (NoSuchMethodException e) {
      return null;
    }
  }

  private static Object call(Method method, Object owner, Object... arguments) {
    try {
      return method == null ? null : method.invoke(owner, arguments);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot call " + method, e);
    }
  }
}
