package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.stripeline.wire.BlockRef;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.LocalReplica;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.security.token.Token;

/** The one block group of a file: where its blocks were written, and which nodes got none. */
final class StripedGroup {
  final ExtendedBlock block;
  final ErasureCodingPolicy policy;
  final Map<Integer, DataNode> holders = new TreeMap<>();
  final List<DataNode> spares;

  private final TestCluster cluster;
  private final String path;

  StripedGroup(TestCluster cluster, String path) throws Exception {
    this.cluster = cluster;
    this.path = path;
    block = located().getBlock();
    policy = locatedBlocks().getErasureCodingPolicy();
    spares = new ArrayList<>(cluster.datanodes());
    for (int i = 0; i < policy.getNumDataUnits() + policy.getNumParityUnits(); i++) {
      int index = i;
      for (DataNode datanode : cluster.datanodes()) {
        if (replica(datanode, index) != null) {
          holders.put(index, datanode);
          spares.remove(datanode);
          Await.until("block " + index + " is reported", () -> isReported(datanode, index));
        }
      }
    }
  }

  /** A task that lists every block but these as live, and has no targets yet. */
  CraftedTask without(Integer... lost) {
    CraftedTask task = new CraftedTask(this);
    holders.forEach(
        (index, holder) -> {
          if (!Set.of(lost).contains(index)) {
            task.source(index, holder);
          }
        });
    return task;
  }

  /** The group's name in the list of held groups. */
  String name() {
    return block.getBlockPoolId() + ":" + block.getBlockName();
  }

  ExtendedBlock internal(int index) {
    return StripedBlockUtil.constructInternalBlock(block, policy, index);
  }

  BlockRef ref(int index) {
    return BlockRef.newBuilder()
        .setStore("hdfs")
        .setPool(block.getBlockPoolId())
        .setId(block.getBlockId() + index)
        .setGeneration(block.getGenerationStamp())
        .setBytes(internal(index).getNumBytes())
        .build();
  }

  LocalReplica replica(DataNode datanode, int index) {
    return (LocalReplica) Blocks.replicaOf(datanode, internal(index));
  }

  /** A replica's data file, then its checksum file. */
  List<Path> files(DataNode datanode, int index) {
    LocalReplica replica = replica(datanode, index);
    return List.of(replica.getBlockFile().toPath(), replica.getMetaFile().toPath());
  }

  List<Path> originalFiles(int index) {
    return files(holders.get(index), index);
  }

  /** Writes the right bytes into a staged block, as a helper would. */
  void fill(FakeHelper.Reply staged, int index) throws IOException {
    for (int i = 0; i < 2; i++) {
      Files.write(staged.files().get(i), Files.readAllBytes(originalFiles(index).get(i)));
    }
  }

  /** Waits until the NameNode lists the block on this node, then compares both its files. */
  void awaitExactCopy(DataNode datanode, int index) throws Exception {
    Await.until("block " + index + " is reported", () -> isReported(datanode, index));
    for (int i = 0; i < 2; i++) {
      assertArrayEquals(
          Files.readAllBytes(originalFiles(index).get(i)),
          Files.readAllBytes(files(datanode, index).get(i)));
    }
  }

  /** Asserts that the node has no replica of the group, in any state, but these. */
  void assertHoldsOnly(DataNode datanode, Integer... indices) {
    for (int index : holders.keySet()) {
      if (!Set.of(indices).contains(index)) {
        assertNull(replica(datanode, index), "block " + index);
      }
    }
  }

  /** Whether the NameNode gives readers this node for this block. It omits corrupt replicas. */
  boolean isReported(DataNode datanode, int index) throws IOException {
    LocatedStripedBlock located = located();
    for (int i = 0; i < located.getLocations().length; i++) {
      if (located.getBlockIndices()[i] == index
          && located.getLocations()[i].getDatanodeUuid().equals(datanode.getDatanodeUuid())) {
        return true;
      }
    }
    return false;
  }

  /** The token that the NameNode gives a reader for this block. */
  Token<BlockTokenIdentifier> token(int index) throws IOException {
    LocatedStripedBlock located = located();
    for (int i = 0; i < located.getBlockIndices().length; i++) {
      if (located.getBlockIndices()[i] == index) {
        return located.getBlockTokens()[i];
      }
    }
    throw new IOException("block " + index + " is not live");
  }

  DatanodeInfo info(DataNode datanode) {
    return new DatanodeInfo.DatanodeInfoBuilder()
        .setNodeID(datanode.getDatanodeId())
        .setNetworkLocation("/default-rack")
        .build();
  }

  private LocatedStripedBlock located() throws IOException {
    return (LocatedStripedBlock) locatedBlocks().get(0);
  }

  private LocatedBlocks locatedBlocks() throws IOException {
    return cluster.hdfs.getNameNodeRpc().getBlockLocations(path, 0, 1);
  }
}
