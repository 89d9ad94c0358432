package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.stripeline.wire.RepairResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Gives each test a fresh group, and a plugin with a {@link FakeHelper} on one DataNode. After
 * every test, that node must have no transmits, reserved space or volume references left.
 */
abstract class FakeHelperFixture {
  TestCluster cluster;
  StripedGroup group;

  /** The node with the plugin. Unless a test picks another, it has no block of the group. */
  DataNode node;

  FakeHelper helper;
  PluginMXBean status;
  ThreadPoolExecutor stockPool;
  final StripelinePlugin plugin = new StripelinePlugin();
  final CapturedLog log = new CapturedLog();

  private final List<String> changedKeys = new ArrayList<>();
  private long stockTasksBefore;

  @BeforeEach
  final void writeGroup() throws Exception {
    cluster = TestCluster.shared();
    group = cluster.writeGroup();
    node = group.spares.get(0);
  }

  /** Applies settings to the node, given as key, value, key, value. */
  final void configure(String... settings) throws Exception {
    Configuration conf = node.getConf();
    for (int i = 0; i < settings.length; i += 2) {
      conf.set(settings[i], settings[i + 1]);
      changedKeys.add(settings[i]);
    }
    stockPool = DataNodes.pool(node);
    stockTasksBefore = stockPool.getTaskCount();
  }

  final void startPlugin(String... settings) throws Exception {
    configure(settings);
    plugin.start(node);
    status = plugin.status();
  }

  final void startHelper() throws Exception {
    helper = new FakeHelper(TestCluster.socket(node));
  }

  final void attach(String... settings) throws Exception {
    startHelper();
    startPlugin(settings);
    Await.until("the plugin attaches", status::isAttached);
  }

  final void awaitIdle() throws Exception {
    Await.until(
        "the node is idle",
        () ->
            status.getUnfinishedTasks() == 0
                && node.getXmitsInProgress() == 0
                && stockPool.getActiveCount() == 0);
  }

  /** Once idle, checks the counters, and that stock's pool agrees with them. */
  final void assertOutcome(long stockTasks, Map<String, Long> counts) throws Exception {
    awaitIdle();
    assertEquals(counts, status.getCounts());
    assertEquals(stockTasks, status.getStockTasks());
    assertEquals(stockTasks, stockPool.getTaskCount() - stockTasksBefore);
  }

  /** Checks that stock got one task, for this reason, and rebuilt the block on the node. */
  final void assertStockRebuilt(int index, String reason) throws Exception {
    group.awaitExactCopy(node, index);
    assertOutcome(1, Map.of("repairs.fell_back." + reason, 1L));
  }

  static RepairResult.Builder result(RepairResult.Outcome outcome) {
    return RepairResult.newBuilder().setOutcome(outcome);
  }

  static RepairResult.Builder failure(String reason) {
    return result(RepairResult.Outcome.OUTCOME_FAILED).setReason(reason);
  }

  @AfterEach
  final void stopAndCheckForLeaks() throws Exception {
    plugin.stop();
    if (helper != null) {
      helper.close();
    }
    log.close();
    changedKeys.forEach(node.getConf()::unset);
    DataNodes.setThrottlers(node, null, null);
    assertSame(stockPool, DataNodes.pool(node));
    Await.until("no transmits are left", () -> node.getXmitsInProgress() == 0);
    Await.until("no space is reserved", () -> DataNodes.reservedBytes(node) == 0);
    Await.until("no volume is referenced", () -> DataNodes.volumeReferences(node) == 0);
  }
}
