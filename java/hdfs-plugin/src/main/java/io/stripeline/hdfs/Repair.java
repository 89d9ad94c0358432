package io.stripeline.hdfs;

import io.stripeline.wire.Group;
import io.stripeline.wire.RepairTask;
import io.stripeline.wire.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.util.Time;

/** One reconstruction task, both as Hadoop made it and in the helper's terms. */
final class Repair {
  final Runnable stockTask;
  final RepairTask task;

  /** The length of the longest block to rebuild. */
  final long blockBytes;

  /** How many blocks stock would read. */
  final int sourceCount;

  /** What Hadoop adds to the DataNode's transmit count for this task. */
  final int xmits;

  /** How many more blocks the group can lose. */
  final int redundancyLeft;

  final long arrivedMs = Time.monotonicNow();

  Repair(
      Runnable stockTask,
      RepairTask task,
      long blockBytes,
      int sourceCount,
      int xmits,
      int redundancyLeft) {
    this.stockTask = stockTask;
    this.task = task;
    this.blockBytes = blockBytes;
    this.sourceCount = sourceCount;
    this.xmits = xmits;
    this.redundancyLeft = redundancyLeft;
  }

  /** The group's name in the helper's list of held groups. */
  String groupName() {
    return task.getGroup().getPool() + ":blk_" + task.getGroup().getId();
  }

  /** A fresh list of the indices to rebuild. */
  List<Integer> indices() {
    return task.getTargetsList().stream()
        .map(Target::getIndex)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /** Whether the block is one of those to rebuild. */
  boolean rebuilds(ExtendedBlock block) {
    Group group = task.getGroup();
    return block.getBlockPoolId().equals(group.getPool())
        && indices().stream().anyMatch(index -> group.getId() + index == block.getBlockId());
  }

  boolean hasTargetOtherThan(String datanodeUuid) {
    return task.getTargetsList().stream()
        .anyMatch(target -> !target.getNode().getId().equals(datanodeUuid));
  }

  /** Equal for tasks that would rebuild the same blocks, wherever they would put them. */
  String key() {
    return groupName() + "_" + task.getGroup().getGeneration() + " indices " + indices();
  }

  @Override
  public String toString() {
    return key();
  }
}
