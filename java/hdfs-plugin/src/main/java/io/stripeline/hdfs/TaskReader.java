package io.stripeline.hdfs;

import io.stripeline.hdfs.client.WireForms;
import io.stripeline.wire.Holder;
import io.stripeline.wire.Node;
import io.stripeline.wire.Placement;
import io.stripeline.wire.RepairTask;
import io.stripeline.wire.Target;
import java.util.BitSet;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;

/** Reads Hadoop's reconstruction tasks, whose classes and fields are private, and changes none. */
final class TaskReader {
  /** Makes a reader, or says which part of Hadoop is not as expected. */
  interface Probe {
    TaskReader probe(DataNode datanode) throws ReflectiveOperationException;
  }

  private final float xmitWeight;
  private final boolean useHostnames;
  private final TaskFields fields = new TaskFields();

  /** Probes every field, so that an unknown Hadoop shows at start-up. */
  TaskReader(DataNode datanode) throws ReflectiveOperationException {
    xmitWeight = fields.xmitWeight.get(datanode.getErasureCodingWorker());
    useHostnames = datanode.getDnConf().getConnectToDnViaHostname();
  }

  /** Throws a {@link RuntimeException} if the task is not of the kind that was probed. */
  Repair read(Runnable stockTask) {
    ExtendedBlock block = fields.blockGroup.get(stockTask);
    ErasureCodingPolicy policy = fields.ecPolicy.get(stockTask);
    RepairTask.Builder task = RepairTask.newBuilder().setGroup(WireForms.groupOf(block, policy));

    Object stockReader = fields.reader.get(stockTask);
    byte[] live = fields.liveIndices.get(stockReader);
    DatanodeInfo[] holders = fields.sources.get(stockReader);
    BitSet notLost = fields.busyBlocks(stockTask);
    notLost.stream().forEach(task::addBusy);
    for (int i = 0; i < live.length; i++) {
      task.addSurvivors(Holder.newBuilder().setIndex(live[i]).setNode(node(holders[i])));
      notLost.set(live[i]);
    }

    // Stock's own list of indices leaves 0 in the slots of spare targets, so it is no use.
    Object stockWriter = fields.writer.get(stockTask);
    int slots = fields.targets.get(stockWriter).length;
    int width = policy.getNumDataUnits() + policy.getNumParityUnits();
    long longestBytes = 0;
    int redundancyLeft = policy.getNumParityUnits();
    for (int index = 0; index < width; index++) {
      long bytes = StripedBlockUtil.getInternalBlockLength(block.getNumBytes(), policy, index);
      if (notLost.get(index) || bytes == 0) {
        continue;
      }
      redundancyLeft--;
      if (task.getTargetsCount() < slots) {
        task.addTargets(target(stockWriter, task.getTargetsCount(), index));
        longestBytes = Math.max(longestBytes, bytes);
      }
    }

    long cells = (block.getNumBytes() - 1) / policy.getCellSize() + 1;
    int sourceCount = (int) Math.min(cells, policy.getNumDataUnits());
    int charged = Math.max((int) (fields.xmits.get(stockReader) * xmitWeight), 1);
    return new Repair(
        stockTask, task.build(), longestBytes, sourceCount, charged, Math.max(redundancyLeft, 0));
  }

  private Target.Builder target(Object stockWriter, int slot, int index) {
    String storageId = fields.storageIds.get(stockWriter)[slot];
    return Target.newBuilder()
        .setIndex(index)
        .setNode(node(fields.targets.get(stockWriter)[slot]))
        .setPlacement(
            Placement.newBuilder()
                .setStorageType(fields.storageTypes.get(stockWriter)[slot].name())
                .setStorageId(storageId == null ? "" : storageId));
  }

  private Node.Builder node(DatanodeInfo datanode) {

    return Node.newBuilder()
        .setId(datanode.getDatanodeUuid())
        .setRack(WireForms.rackOf(datanode))
        .setDatanodeAddress(datanode.getXferAddr(useHostnames));
  }
}
