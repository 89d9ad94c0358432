package io.stripeline.hdfs;

import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_DUPLICATE;
import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_REBUILT;
import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_WITHHELD;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.client.ErrorCode;
import io.stripeline.wire.HeldGroupNames;
import io.stripeline.wire.HelperMessage;
import io.stripeline.wire.ShimMessage;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.ReplicaHandler;
import org.apache.hadoop.util.Time;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a task after each kind of result, and after none. */
class FallbackTest extends FakeHelperFixture {
  @Test
  void rebuiltTaskIsLoggedAndKeepsHadoopsMetrics() throws Exception {
    attach();
    Map<String, Long> expected =
        expectGrowth(
            Map.of(
                "ecReconstructionTasks", 1L,
                "ecFailedReconstructionTasks", 0L,
                "ecInvalidReconstructionTasks", 1L,
                "ecReconstructionBytesRead", 600L,
                "ecReconstructionRemoteBytesRead", 500L,
                "ecReconstructionBytesWritten", 100L,
                "ecDecodingTimeNanos", 2_000_000L,
                "ecReconstructionDecodingTimeMillis", 2L,
                "ecReconstructionReadTimeMillis", 3L,
                "ecReconstructionWriteTimeMillis", 4L));
    group.without(1).to(node).submit();
    helper.answer(
        helper.nextRepair(),
        result(OUTCOME_REBUILT)
            .addRebuilt(1)
            .addAllSources(List.of(0, 2, 3, 4, 5, 6))
            .addSpares(7)
            .setResultMismatches(1)
            .setBytesRead(600)
            .setRemoteBytesRead(500)
            .setBytesWritten(100)
            .setComputeNanos(2_000_000)
            .setReadNanos(3_000_000)
            .setWriteNanos(4_000_000));
    assertOutcome(0, Map.of());
    assertMetrics(expected);
    log.assertHas(group.block + " indices [1] in");
    log.assertHas("sources [0, 2, 3, 4, 5, 6], cross-check passed with spares [7]");
  }

  @Test
  void withNoHelperStockRepairsAndTheHelperHearsLater() throws Exception {
    startPlugin();
    group.without(1).to(node).submit();
    assertStockRebuilt(1, "helper_unavailable");
    startHelper();
    Await.until("the tally arrives", () -> helper.tally.getCountsMap().equals(status.getCounts()));
  }

  @Test
  void failureGoesToStockOnceTheStagedBlockIsGone() throws Exception {
    attach();
    group.without(1).to(node).submit();
    ShimMessage repair = helper.nextRepair();
    long handle = helper.stage(group.ref(1)).handle();
    long unrelated = helper.stage(group.ref(2)).handle();
    helper.answer(repair, failure("unrecoverable"));
    assertStockRebuilt(1, "unrecoverable");
    helper.seal(handle).assertFailed(ErrorCode.NOT_FOUND);
    assertEquals(1, status.getOpenHandles());
    helper.release(unrelated).assertSucceeded();
  }

  @Test
  void unknownOutcomeIsAFailure() throws Exception {
    attach();
    group.without(1).to(node).submit();
    helper.answer(helper.nextRepair(), failure("Not a word!").setOutcomeValue(77));
    assertStockRebuilt(1, "other");
  }

  @Test
  void frozenHelperThatThawsCannotSpoilStocksBlock() throws Exception {
    attach(PluginSettings.HELPER_TIMEOUT, "3s");
    group.without(1).to(node).submit();
    helper.nextRepair();
    FakeHelper.Reply staged = helper.stage(group.ref(1));
    helper.frozen = true;
    assertStockRebuilt(1, "helper_silent");

    helper.frozen = false;
    Files.write(staged.files().get(0), new byte[(int) group.ref(1).getBytes()]);
    Await.until("it attaches again", status::isAttached);
    helper.seal(staged.handle()).assertFailed(ErrorCode.NOT_FOUND);
    group.awaitExactCopy(node, 1);
  }

  @ParameterizedTest(name = "the helper answers: {0}")
  @ValueSource(booleans = {true, false})
  void slowRepairIsCancelled(boolean answers) throws Exception {
    attach(PluginSettings.REPAIR_TIMEOUT, "500ms");
    group.without(1).to(node).submit();
    ShimMessage repair = helper.nextRepair();
    assertEquals(500, repair.getRepair().getDeadlineMs());
    assertEquals(repair.getCall(), helper.next(ShimMessage.BodyCase.CANCEL).getCall());
    if (answers) {
      helper.answer(repair, failure("cancelled"));
    }
    assertStockRebuilt(1, "timed_out");
    assertTrue(status.isAttached());
  }

  @Test
  void otherTargetsGetAMomentToClearTheirReplicas() throws Exception {
    attach();
    DataNode other = group.spares.get(1);
    group.without(1, 7).to(node, other).submit();
    helper.nextRepair();
    long deathMs;
    try (ReplicaHandler staged =
        other.getFSDataset().createTemporary(StorageType.DISK, null, group.internal(7), false)) {
      deathMs = Time.monotonicNow();
      helper.close();
      staged.getReplica().releaseAllBytesReserved();
      other.getFSDataset().unfinalizeBlock(group.internal(7));
    }
    Await.until("stock has the task", () -> status.getStockTasks() == 1);
    assertTrue(Time.monotonicNow() - deathMs >= 1000);
    group.awaitExactCopy(node, 1);
    group.awaitExactCopy(other, 7);
    assertOutcome(1, Map.of("repairs.fell_back.helper_gone", 2L));
  }

  @Test
  void stockFinishesATaskThatWasPartlyInstalled() throws Exception {
    attach();
    DataNode other = group.spares.get(1);
    group.without(1, 7).to(node, other).submit();
    ShimMessage repair = helper.nextRepair();
    FakeHelper.Reply staged = helper.stage(group.ref(1));
    group.fill(staged, 1);
    helper.seal(staged.handle()).assertSucceeded();
    helper.answer(repair, failure("disk").addRebuilt(1));
    group.awaitExactCopy(other, 7);
    assertOutcome(1, Map.of("repairs.fell_back.disk", 1L));
    group.awaitExactCopy(node, 1);
  }

  @Test
  void stockGetsNothingWhenNothingIsMissing() throws Exception {
    attach();
    group.without(1).to(node).submit();
    helper.answer(helper.nextRepair(), result(OUTCOME_DUPLICATE));
    group.without(2).to(node).submit();
    helper.answer(helper.nextRepair(), failure("unavailable").addRebuilt(2));
    assertOutcome(0, Map.of());
    assertEquals(1, status.getDuplicateTasks());
    assertEquals(1, status.getRebuiltBlocks());
  }

  @Test
  void withheldGroupStaysFromStockAfterTheHelperDies() throws Exception {
    attach();
    Map<String, Long> expected =
        expectGrowth(
            Map.of(
                "ecReconstructionTasks", 2L,
                "ecFailedReconstructionTasks", 2L,
                "ecInvalidReconstructionTasks", 1L));
    group.without(1).to(node).submit();
    helper.answer(helper.nextRepair(), result(OUTCOME_WITHHELD));
    assertOutcome(0, Map.of());

    helper.close();
    group.without(1).to(node).submit();
    assertOutcome(0, Map.of("repairs.failed.held", 1L));
    group.assertHoldsOnly(node);
    assertMetrics(expected);
  }

  @Test
  void heldGroupGoesToStockOnlyOnceReleased() throws Exception {
    attach();
    helper.send(
        HelperMessage.newBuilder().setHeld(HeldGroupNames.newBuilder().addHeld(group.name())));
    group.without(1).to(node).submit();
    helper.answer(helper.nextRepair(), failure("busy"));
    assertOutcome(0, Map.of("repairs.failed.held", 1L));

    helper.send(
        HelperMessage.newBuilder().setHeld(HeldGroupNames.newBuilder().addReleased(group.name())));
    group.without(1).to(node).submit();
    helper.answer(helper.nextRepair(), failure("busy"));
    group.awaitExactCopy(node, 1);
    assertOutcome(1, Map.of("repairs.failed.held", 1L, "repairs.fell_back.busy", 1L));
  }

  private Map<String, Long> expectGrowth(Map<String, Long> growth) throws Exception {
    Map<String, Long> expected = new HashMap<>();
    for (var entry : growth.entrySet()) {
      expected.put(entry.getKey(), DataNodes.metric(node, entry.getKey()) + entry.getValue());
    }
    return expected;
  }

  private void assertMetrics(Map<String, Long> expected) throws Exception {
    for (var entry : expected.entrySet()) {
      assertEquals(entry.getValue(), DataNodes.metric(node, entry.getKey()), entry.getKey());
    }
  }
}
