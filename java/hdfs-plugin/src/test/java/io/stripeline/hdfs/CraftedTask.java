package io.stripeline.hdfs;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.protocol.BlockECReconstructionCommand.BlockECReconstructionInfo;

/** A reconstruction command such as a NameNode sends, or a faulty NameNode might. */
final class CraftedTask {
  final List<Integer> liveIndices = new ArrayList<>();
  final List<DatanodeInfo> sources = new ArrayList<>();

  private final StripedGroup group;
  private List<DataNode> targets = List.of();
  private List<Integer> excluded = List.of();
  private StorageType storageType = StorageType.DISK;
  private String storageId = "";

  CraftedTask(StripedGroup group) {
    this.group = group;
  }

  CraftedTask source(int index, DataNode holder) {
    liveIndices.add(index);
    sources.add(group.info(holder));
    return this;
  }

  CraftedTask to(DataNode... targets) {
    this.targets = List.of(targets);
    return this;
  }

  CraftedTask excluding(Integer... indices) {
    excluded = List.of(indices);
    return this;
  }

  CraftedTask on(StorageType storageType, String storageId) {
    this.storageType = storageType;
    this.storageId = storageId;
    return this;
  }

  /** Gives the task to its first target, as the NameNode does. */
  void submit() {
    targets.get(0).getErasureCodingWorker().processErasureCodingTasks(List.of(info(0)));
  }

  /** With a {@code groupOffset} other than 0, the task is for a group that does not exist. */
  BlockECReconstructionInfo info(long groupOffset) {
    ExtendedBlock block = group.block;
    return new BlockECReconstructionInfo(
        new ExtendedBlock(
            block.getBlockPoolId(),
            block.getBlockId() + (groupOffset << 20),
            block.getNumBytes(),
            block.getGenerationStamp()),
        sources.toArray(new DatanodeInfo[0]),
        targets.stream().map(group::info).toArray(DatanodeInfo[]::new),
        Collections.nCopies(targets.size(), storageId).toArray(new String[0]),
        Collections.nCopies(targets.size(), storageType).toArray(new StorageType[0]),
        toBytes(liveIndices),
        toBytes(excluded),
        group.policy);
  }

  private static byte[] toBytes(List<Integer> indices) {
    byte[] bytes = new byte[indices.size()];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = indices.get(i).byteValue();
    }
    return bytes;
  }
}
