package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.stripeline.hdfs.archive.Jobs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockManager;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockManagerTestUtil;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockPlacementPolicyRackFaultTolerant;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeDescriptor;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeStorageInfo;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.LocalReplica;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code verify --fix} against a NameNode that deletes the block which it should keep. */
@Tag("thorough")
class FixTest extends WriteFixture {
  private static final int PARITY = 4;
  private static final AtomicInteger rightBlocksDeleted = new AtomicInteger();
  private static volatile String wrongNode;

  /** Of two copies of a block, it keeps the wrong one. A hint comes before its choice. */
  public static final class KeepsTheWrongBlock extends BlockPlacementPolicyRackFaultTolerant {
    @Override
    public List<DatanodeStorageInfo> chooseReplicasToDelete(
        Collection<DatanodeStorageInfo> all,
        Collection<DatanodeStorageInfo> candidates,
        int wanted,
        List<StorageType> surplus,
        DatanodeDescriptor added,
        DatanodeDescriptor hint) {
      rightBlocksDeleted.incrementAndGet();
      return candidates.stream()
          .filter(each -> !each.getDatanodeDescriptor().getDatanodeUuid().equals(wrongNode))
          .toList();
    }
  }

  @Test
  void aRightBlockThatIsDeletedAsSurplusIsMadeAgain() throws Exception {
    Path other = new Path(folder, "other");
    create(file, GROUP);
    create(other, GROUP);
    Await.until("all blocks are listed", () -> listed(file) == 5 && listed(other) == 5);
    byte[] right = Files.readAllBytes(parityOf(file).getBlockFile().toPath());
    wrongNode = parityNodeOf(file).getDatanodeUuid();
    copyOver(parityOf(other), parityOf(file));

    BlockManager blocks = cluster.hdfs.getNamesystem().getBlockManager();
    Configuration conf = new Configuration(stock.getConf());
    conf.set(
        DFSConfigKeys.DFS_BLOCK_PLACEMENT_EC_CLASSNAME_KEY, KeepsTheWrongBlock.class.getName());
    blocks.refreshBlockPlacementPolicy(conf);
    // While a report is stale, the NameNode drops the hint and puts its choice off.
    var stale = new PrivateField<>(DatanodeStorageInfo.class, "blockContentsStale", Boolean.class);
    for (var storage : blocks.getDatanodeManager().getDatanode(wrongNode).getStorageInfos()) {
      stale.set(storage, true);
    }
    var fix = new FutureTask<>(() -> tool("", "verify", file, "--fix"));
    Threads.daemon("fix", fix).start();
    Await.until("both copies are listed", () -> fix.isDone() || listed(file) == 6);
    Thread.sleep(2000); // For the job to see them too.
    cluster.hdfs.triggerBlockReports();
    Await.until(
        "the job ends",
        () -> {
          BlockManagerTestUtil.rescanPostponedMisreplicatedBlocks(blocks);
          cluster.carryOutDeletions();
          cluster.hdfs.triggerDeletionReports();
          return fix.isDone();
        });

    Jobs.Outcome outcome = fix.get();
    assertEquals(0, outcome.status(), outcome::out);
    assertEquals(1, rightBlocksDeleted.get());
    assertEquals(1, outcome.json().get("fixed").size());
    assertEquals(5, listed(file));
    assertNotEquals(wrongNode, parityNodeOf(file).getDatanodeUuid());
    assertArrayEquals(right, Files.readAllBytes(parityOf(file).getBlockFile().toPath()));
  }

  private static int listed(Path path) throws IOException {
    return groups(path).get(0).getLocations().length;
  }

  private static ExtendedBlock parityBlockOf(Path path) throws IOException {
    ExtendedBlock group = groups(path).get(0).getBlock();
    return new ExtendedBlock(group.getBlockPoolId(), group.getBlockId() + PARITY);
  }

  private static DataNode parityNodeOf(Path path) throws IOException {
    ExtendedBlock block = parityBlockOf(path);
    List<DataNode> holders =
        cluster.datanodes().stream().filter(node -> Blocks.replicaOf(node, block) != null).toList();
    assertEquals(1, holders.size());
    return holders.get(0);
  }

  private static LocalReplica parityOf(Path path) throws IOException {
    return (LocalReplica) Blocks.replicaOf(parityNodeOf(path), parityBlockOf(path));
  }

  private static void copyOver(LocalReplica from, LocalReplica to) throws IOException {
    Files.write(to.getBlockFile().toPath(), Files.readAllBytes(from.getBlockFile().toPath()));
    Files.write(to.getMetaFile().toPath(), Files.readAllBytes(from.getMetaFile().toPath()));
  }
}
