package io.stripeline.hdfs;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.erasurecode.ErasureCodingWorker;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.FsVolumeSpi;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.impl.FsVolumeImpl;
import org.apache.hadoop.hdfs.util.DataTransferThrottler;
import org.apache.hadoop.metrics2.lib.MutableCounterLong;
import org.apache.hadoop.util.CloseableReferenceCount;

/** Looks inside a DataNode. */
final class DataNodes {
  private DataNodes() {}

  static <T> T field(Object owner, String name, Class<T> type) throws NoSuchFieldException {
    return new PrivateField<>(owner.getClass(), name, type).get(owner);
  }

  /** One of Hadoop's counters, by its field in DataNodeMetrics. */
  static long metric(DataNode datanode, String name) throws NoSuchFieldException {
    return field(datanode.getMetrics(), name, MutableCounterLong.class).value();
  }

  /** The plugin that the DataNode itself started. */
  static PluginMXBean plugin(DataNode datanode) throws NoSuchFieldException {
    return ((StripelinePlugin) field(datanode, "plugins", List.class).get(0)).status();
  }

  static PrivateField<ThreadPoolExecutor> poolField() throws NoSuchFieldException {
    return new PrivateField<>(
        ErasureCodingWorker.class, "stripedReconstructionPool", ThreadPoolExecutor.class);
  }

  static ThreadPoolExecutor pool(DataNode datanode) throws NoSuchFieldException {
    return poolField().get(datanode.getErasureCodingWorker());
  }

  /** Either may be null, for no limit. */
  static void setThrottlers(
      DataNode datanode, DataTransferThrottler read, DataTransferThrottler write)
      throws NoSuchFieldException {
    Class<DataTransferThrottler> type = DataTransferThrottler.class;
    new PrivateField<>(DataNode.class, "ecReconstuctReadThrottler", type).set(datanode, read);
    new PrivateField<>(DataNode.class, "ecReconstuctWriteThrottler", type).set(datanode, write);
  }

  static List<FsVolumeImpl> volumes(DataNode datanode) throws IOException {
    List<FsVolumeImpl> volumes = new ArrayList<>();
    try (var references = datanode.getFSDataset().getFsVolumeReferences()) {
      for (FsVolumeSpi volume : references) {
        volumes.add((FsVolumeImpl) volume);
      }
    }
    return volumes;
  }

  static FsVolumeImpl volume(DataNode datanode, StorageType type) throws IOException {
    return volumes(datanode).stream().filter(v -> v.getStorageType() == type).findAny().get();
  }

  static long reservedBytes(DataNode datanode) throws IOException {
    return volumes(datanode).stream().mapToLong(FsVolumeImpl::getReservedForReplicas).sum();
  }

  /** How many references keep the node's volumes from being removed. */
  static int volumeReferences(DataNode datanode) throws Exception {
    int count = 0;
    for (FsVolumeImpl volume : volumes(datanode)) {
      count += field(volume, "reference", CloseableReferenceCount.class).getReferenceCount();
    }
    return count;
  }
}
