package io.stripeline.hdfs;

import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_REBUILT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.stripeline.wire.Group;
import io.stripeline.wire.Holder;
import io.stripeline.wire.Node;
import io.stripeline.wire.Placement;
import io.stripeline.wire.RepairTask;
import io.stripeline.wire.ShimMessage;
import io.stripeline.wire.Target;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.server.datanode.DNConf;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.junit.jupiter.api.Test;

/** What the helper is told about a task. */
class TaskReadingTest extends FakeHelperFixture {
  private RepairTask requestFor(CraftedTask task) throws Exception {
    task.submit();
    ShimMessage repair = helper.nextRepair();
    assertFalse(repair.getRepair().getPaced());
    helper.answer(repair, result(OUTCOME_REBUILT));
    assertOutcome(0, Map.of());
    return repair.getRepair().getTask();
  }

  private static Node nodeOf(DataNode datanode) {
    return Node.newBuilder()
        .setId(datanode.getDatanodeUuid())
        .setRack("/default-rack")
        .setDatanodeAddress("127.0.0.1:" + datanode.getXferPort())
        .build();
  }

  @Test
  void describesTheGroupItsHoldersAndItsTargets() throws Exception {
    attach();
    DataNode secondHolder = group.spares.get(1);
    RepairTask task =
        requestFor(group.without(4).source(0, secondHolder).to(node).on(StorageType.SSD, "DS-1"));
    assertEquals(
        Group.newBuilder()
            .setStore("hdfs")
            .setPool(group.block.getBlockPoolId())
            .setId(group.block.getBlockId())
            .setGeneration(group.block.getGenerationStamp())
            .setCode("rs-6-3")
            .setCellBytes(TestCluster.CELL_BYTES)
            .setDataBytes(group.block.getNumBytes())
            .build(),
        task.getGroup());
    assertEquals(
        List.of(0, 1, 2, 3, 5, 6, 7, 8, 0),
        task.getSurvivorsList().stream().map(Holder::getIndex).toList());
    assertEquals(nodeOf(group.holders.get(5)), task.getSurvivors(4).getNode());
    assertEquals(nodeOf(secondHolder), task.getSurvivors(8).getNode());
    Placement.Builder ssd = Placement.newBuilder().setStorageType("SSD").setStorageId("DS-1");
    assertEquals(
        List.of(Target.newBuilder().setIndex(4).setNode(nodeOf(node)).setPlacement(ssd).build()),
        task.getTargetsList());
  }

  @Test
  void namesNodesByHostWhereDataNodesDo() throws Exception {
    var byHostname = new PrivateField<>(DNConf.class, "connectToDnViaHostname", Object.class);
    byHostname.set(node.getDnConf(), true);
    try {
      attach();
      CraftedTask crafted = group.without(4).to(node);
      var named = new DatanodeInfo.DatanodeInfoBuilder().setFrom(crafted.sources.get(0));
      crafted.sources.set(0, named.setHostName("localhost").build());
      assertEquals(
          "localhost:" + group.holders.get(0).getXferPort(),
          requestFor(crafted).getSurvivors(0).getNode().getDatanodeAddress());
      assertEquals(node.getDisplayName(), helper.hello.getDatanode().getDatanodeAddress());
    } finally {
      byHostname.set(node.getDnConf(), false);
    }
  }

  @Test
  void taskThatIsQueuedOrRunningIsTakenOnce() throws Exception {
    attach("dfs.datanode.ec.reconstruction.threads", "1");
    for (int copy = 0; copy < 3; copy++) {
      group.without(1).to(node).submit();
      group.without(2).to(node).submit();
    }
    assertEquals(4, status.getDuplicateTasks());
    helper.answer(helper.nextRepair(), result(OUTCOME_REBUILT));
    helper.answer(helper.nextRepair(), result(OUTCOME_REBUILT));
    assertOutcome(0, Map.of());
    assertEquals(0, helper.unread());
  }

  @Test
  void taskOfAnUnknownKindGoesToStock() throws Exception {
    attach();
    CountDownLatch ran = new CountDownLatch(1);
    DataNodes.pool(node).execute(ran::countDown);
    ran.await();
    assertOutcome(1, Map.of("repairs.fell_back.unreadable_task", 1L));
  }
}
