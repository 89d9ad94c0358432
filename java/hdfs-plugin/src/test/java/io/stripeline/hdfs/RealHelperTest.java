package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.util.DataTransferThrottler;
import org.apache.hadoop.util.Time;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Crafted tasks, run by real helpers. Most are named after the Hadoop report that they replay. */
class RealHelperTest {
  private static TestCluster cluster;
  private static RealHelpers helpers;

  private final CapturedLog log = new CapturedLog();
  private StripedGroup group;
  private DataNode target;
  private DataNode second;

  @BeforeAll
  static void startCluster() throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.set(DFSConfigKeys.DFS_DATANODE_PLUGINS_KEY, StripelinePlugin.class.getName());
    conf.set(PluginSettings.HELPER_TIMEOUT, "60s");
    helpers = new RealHelpers();
    cluster = new TestCluster(conf, TestCluster.DATANODES);
    helpers.start(cluster);
  }

  @AfterAll
  static void stopCluster() throws Exception {
    helpers.close();
    if (cluster != null) {
      cluster.close();
    }
  }

  @BeforeEach
  void writeGroup() throws Exception {
    use(cluster.writeGroup());
  }

  private void use(StripedGroup written) {
    group = written;
    target = group.spares.get(0);
    second = group.spares.get(1);
  }

  @AfterEach
  void checkForLeaks() throws Exception {
    log.close();
    for (DataNode datanode : cluster.datanodes()) {
      awaitIdle(datanode);
      Await.until("no volume is referenced", () -> DataNodes.volumeReferences(datanode) == 0);
      assertEquals(0, DataNodes.reservedBytes(datanode));
    }
  }

  private static void awaitIdle(DataNode datanode) throws Exception {
    PluginMXBean plugin = DataNodes.plugin(datanode);
    Await.until(
        "the node is idle",
        () -> plugin.getUnfinishedTasks() == 0 && datanode.getXmitsInProgress() == 0);
  }

  /**
   * Runs the task to its end, and checks that the helper rebuilt so many blocks, and stock none.
   */
  private void assertHelperRebuilds(int blocks, CraftedTask task) throws Exception {
    PluginMXBean plugin = DataNodes.plugin(target);
    long stockTasks = plugin.getStockTasks();
    long rebuilt = plugin.getRebuiltBlocks();
    Map<String, Long> counts = plugin.getCounts();
    task.submit();
    awaitIdle(target);
    assertEquals(counts, plugin.getCounts());
    assertEquals(stockTasks, plugin.getStockTasks());
    assertEquals(rebuilt + blocks, plugin.getRebuiltBlocks());
  }

  @Test
  void rebuildsThreeBlocksOnTheStorageTypeAskedFor() throws Exception {
    long bytesWritten = DataNodes.metric(target, "ecReconstructionBytesWritten");
    DataNode third = group.spares.get(2);
    assertHelperRebuilds(
        3, group.without(0, 5, 8).to(target, second, third).on(StorageType.SSD, ""));
    for (var placed : Map.of(0, target, 5, second, 8, third).entrySet()) {
      group.awaitExactCopy(placed.getValue(), placed.getKey());
      assertSame(
          DataNodes.volume(placed.getValue(), StorageType.SSD),
          group.replica(placed.getValue(), placed.getKey()).getVolume());
      bytesWritten += group.ref(placed.getKey()).getBytes();
    }
    assertEquals(bytesWritten, DataNodes.metric(target, "ecReconstructionBytesWritten"));
  }

  @Test
  void hdfs14768SpareTargetGetsNothing() throws Exception {
    // Hadoop lets the spare target through only if another index is absent: here, on a busy node.
    assertHelperRebuilds(1, group.without(3, 6).excluding(3).to(target, second));
    group.awaitExactCopy(target, 6);
    group.assertHoldsOnly(target, 6);
    group.assertHoldsOnly(second);
  }

  @Test
  void hdfs16776SpareTargetOfAShortGroupGetsNothing() throws Exception {
    use(cluster.writeGroup(6, 3, 2 * TestCluster.CELL_BYTES));
    assertHelperRebuilds(1, group.without(6).to(target, second));
    group.awaitExactCopy(target, 6);
    group.assertHoldsOnly(target, 6);
    group.assertHoldsOnly(second);
  }

  @Test
  void hdfs16566BlocksOnBusyNodesAreNotRebuilt() throws Exception {
    assertHelperRebuilds(1, group.without(0, 1, 2).excluding(0, 1).to(target));
    group.awaitExactCopy(target, 2);
    group.assertHoldsOnly(target, 2);
    log.assertHas("sources [3, 4, 5, 6, 7, 8], fingerprint passed with no spare");
  }

  @Test
  void hdfs17094EachNodeIsAskedForItsOwnBlock() throws Exception {
    CraftedTask uneven = group.without(7).to(target);
    uneven.sources.remove(2);
    assertHelperRebuilds(0, uneven);
    log.assertHas("liveBlockIndices and source datanodes should match");
    group.assertHoldsOnly(target);

    // The holder of block 2 is stale, and left out of both lists.
    assertHelperRebuilds(1, group.without(2, 7).excluding(2).to(target));
    group.awaitExactCopy(target, 7);
    log.assertHas("cross-check passed with spares");
    log.assertHas("attempts 1");
  }

  @Test
  void hdfs17151BlocksKeepTheirIndicesAcrossAGap() throws Exception {
    use(cluster.writeGroup(3, 2, 7 * TestCluster.CELL_BYTES + 1));
    CraftedTask task = group.without(1).to(target);
    Collections.reverse(task.liveIndices);
    Collections.reverse(task.sources);
    assertHelperRebuilds(1, task);
    group.awaitExactCopy(target, 1);

    String uuid = target.getDatanodeUuid();
    assertTrue(cluster.hdfs.restartDataNode(cluster.datanodes().indexOf(target), true));
    target = cluster.datanodes().get(TestCluster.DATANODES - 1);
    Await.until("the plugin attaches again", DataNodes.plugin(target)::isAttached);
    assertEquals(uuid, target.getDatanodeUuid());
    group.awaitExactCopy(target, 1);
    for (int index : new int[] {0, 2, 3, 4}) {
      assertTrue(group.isReported(group.holders.get(index), index));
    }
  }

  @Test
  void hdfs16479FiveSourcesAreDeclinedAndSixSuffice() throws Exception {
    assertHelperRebuilds(0, group.without(0, 1, 2, 3).to(target));
    log.assertHas("No enough live striped blocks");

    // A repeated index gets five sources past Hadoop's own check.
    PluginMXBean plugin = DataNodes.plugin(target);
    String declined = "repairs.fell_back.too_few_sources";
    long bytesWritten = DataNodes.metric(target, "bytesWritten");
    group.without(0, 1, 2, 3).source(4, group.holders.get(4)).to(target).submit();
    awaitIdle(target);
    assertEquals(1, plugin.getCounts().get(declined));
    Await.until("stock has given up", () -> group.replica(target, 0) == null);
    assertEquals(bytesWritten, DataNodes.metric(target, "bytesWritten"));

    assertHelperRebuilds(1, group.without(0, 1, 2).to(target));
    group.awaitExactCopy(target, 0);
  }

  @Test
  void hdfs17690OneTaskSentThreeTimesInstallsOneBlock() throws Exception {
    PluginMXBean plugin = DataNodes.plugin(target);
    long duplicates = plugin.getDuplicateTasks();
    long stockTasks = plugin.getStockTasks();
    long blocksWritten = DataNodes.metric(target, "blocksWritten");
    CraftedTask task = group.without(4).to(target);
    task.submit();
    task.submit();
    group.awaitExactCopy(target, 4);
    awaitIdle(target);
    assertHelperRebuilds(0, task);
    assertEquals(duplicates + 2, plugin.getDuplicateTasks());
    assertEquals(stockTasks, plugin.getStockTasks());
    assertEquals(blocksWritten + 1, DataNodes.metric(target, "blocksWritten"));
  }

  @Test
  void hadoopsReadThrottleHoldsTheHelperBack() throws Exception {
    long bytesPerSecond = 6 * group.ref(0).getBytes() / 2;
    DataNodes.setThrottlers(target, new DataTransferThrottler(100, bytesPerSecond), null);
    try {
      long startMs = Time.monotonicNow();
      assertHelperRebuilds(1, group.without(0).to(target));
      // Two seconds, less what a throttler lets through at once. Load can only add to it.
      assertTrue(Time.monotonicNow() - startMs >= 1500);
    } finally {
      DataNodes.setThrottlers(target, null, null);
    }
    group.awaitExactCopy(target, 0);
  }
}
