package io.stripeline.hdfs;

import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_DEFERRED;
import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_REBUILT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.wire.ShimMessage;
import java.util.Map;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.junit.jupiter.api.Test;

/** The order of tasks, and what becomes of those that the NameNode is about to order again. */
class SchedulingTest extends FakeHelperFixture {
  private static final String THREADS = DFSConfigKeys.DFS_DN_EC_RECONSTRUCTION_THREADS_KEY;
  private static final int XMITS = 3;

  @Test
  void groupsClosestToDataLossGoFirst() throws Exception {
    attach(THREADS, "1", PluginSettings.QUEUE_SIZE, "3");
    group.without(0).to(node).submit();
    ShimMessage first = nextRepairOf(0);
    group.without(1).to(node).submit();
    group.without(2, 7, 8).excluding(7, 8).to(node).submit(); // Busy blocks are not lost.
    group.without(3).to(node).submit();
    group.without(4, 8).to(node).submit(); // It takes the place of the last.

    group.without(5, 7, 8).to(node).submit();
    ShimMessage urgent = nextRepairOf(5); // It does not wait for the first.
    finish(first);
    finish(urgent);
    for (int index : new int[] {4, 1, 2}) {
      finish(nextRepairOf(index));
    }
    assertOutcome(0, Map.of("repairs.failed.queue_full", 1L));
  }

  @Test
  void deferredTaskIsCountedAndKeptFromStock() throws Exception {
    attach();
    group.without(1).to(node).submit();
    ShimMessage repair = nextRepairOf(1);
    int dueMs = repair.getRepair().getDueMs();
    assertTrue(dueMs > 200_000 && dueMs <= 240_000, dueMs + " ms");
    helper.answer(repair, result(OUTCOME_DEFERRED).setReason("rack_cap"));
    assertOutcome(0, Map.of("repairs.failed.rack_cap", 1L));

    group.without(1).to(node).submit();
    finish(nextRepairOf(1));
    awaitIdle();
  }

  @Test
  void reissuedTaskReplacesOneThatWaitsButNotOneThatRuns() throws Exception {
    attach(THREADS, "1");
    DataNode other = group.spares.get(2);
    group.without(0).to(node).submit();
    ShimMessage first = nextRepairOf(0);
    group.without(1, 7).to(node, group.spares.get(1)).submit();
    group.without(0).to(node).submit();
    group.without(1, 7).to(node, other).submit();
    Await.until("two tasks count", () -> node.getXmitsInProgress() == 2 * XMITS);

    finish(first);
    ShimMessage second = nextRepairOf(1);
    assertEquals(
        other.getDatanodeUuid(), second.getRepair().getTask().getTargets(1).getNode().getId());
    finish(second);
    assertOutcome(0, Map.of());
    assertEquals(2, status.getDuplicateTasks());
  }

  @Test
  void taskThatWaitsUntilDueGivesWayButStillFillsIdleTime() throws Exception {
    attach(THREADS, "1", PluginSettings.PENDING_TIMEOUT, "3");
    group.without(0).to(node).submit();
    ShimMessage first = nextRepairOf(0);
    group.without(1).to(node).submit();
    Await.until("it is handed back", () -> log.count("back to the NameNode") == 1);
    Await.until("it no longer counts", () -> node.getXmitsInProgress() == XMITS);

    group.without(2).to(node).submit();
    finish(first);
    finish(nextRepairOf(2));
    ShimMessage late = nextRepairOf(1);
    assertEquals(1, late.getRepair().getDueMs());
    finish(late);
    assertOutcome(0, Map.of());
  }

  @Test
  void repairThatIsDueGoesOnOnlyWhileItAdvances() throws Exception {
    attach(THREADS, "1", PluginSettings.PENDING_TIMEOUT, "2", PluginSettings.HELPER_TIMEOUT, "2s");
    group.without(0).to(node).submit();
    ShimMessage repair = nextRepairOf(0);
    helper.advancingCall = repair.getCall();
    group.without(1).to(node).submit();
    Await.until("the NameNode must have the other again", () -> status.getQueueLength() == 0);
    assertEquals(0, helper.unread(), "no cancel");

    helper.advancingCall = 0;
    helper.next(ShimMessage.BodyCase.CANCEL);
    helper.answer(repair, failure("cancelled"));
    group.awaitExactCopy(node, 0);
    assertOutcome(1, Map.of("repairs.failed.overdue", 1L, "repairs.fell_back.timed_out", 1L));
  }

  private ShimMessage nextRepairOf(int index) throws InterruptedException {
    ShimMessage repair = helper.nextRepair();
    assertEquals(index, repair.getRepair().getTask().getTargets(0).getIndex());
    return repair;
  }

  private void finish(ShimMessage repair) {
    helper.answer(repair, result(OUTCOME_REBUILT));
  }
}
