package io.stripeline.hdfs;

import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_DUPLICATE;
import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_REBUILT;
import static io.stripeline.wire.RepairResult.Outcome.OUTCOME_WITHHELD;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.wire.RepairResult;
import io.stripeline.wire.ShimMessage;
import java.util.AbstractList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.server.datanode.DataNodeTestUtils;
import org.apache.hadoop.hdfs.server.protocol.BlockECReconstructionCommand.BlockECReconstructionInfo;
import org.apache.hadoop.hdfs.util.DataTransferThrottler;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The transmit count, the queue's limits and Hadoop's bandwidth throttles. */
@Tag("thorough")
class ThrottlingTest extends FakeHelperFixture {
  private static final String THREADS = DFSConfigKeys.DFS_DN_EC_RECONSTRUCTION_THREADS_KEY;
  // Six sources at Hadoop's default weight of a half.
  private static final int XMITS = 3;

  /** Adds up its charges, and lets one through for each permit. */
  private static final class GatedThrottler extends DataTransferThrottler {
    final AtomicLong chargedBytes = new AtomicLong();
    final Semaphore permits;

    GatedThrottler(long bytesPerSecond, int permits) {
      super(bytesPerSecond);
      this.permits = new Semaphore(permits);
    }

    @Override
    public synchronized void throttle(long bytes) {
      chargedBytes.addAndGet(bytes);
      permits.acquireUninterruptibly();
    }
  }

  /** Each task ends while the worker is held between submitting it and adding its share. */
  @ParameterizedTest
  @ValueSource(strings = {"rebuilt", "duplicate", "withheld", "failed", "cancelled", "helper dies"})
  void hdfs15798TransmitsAreNeverNegative(String ending) throws Exception {
    attach(PluginSettings.REPAIR_TIMEOUT, ending.equals("cancelled") ? "500ms" : "240s");
    Semaphore resume = new Semaphore(0);
    pauseWorkerAfterSubmit(resume);
    CompletableFuture<Void> worker = CompletableFuture.runAsync(group.without(1).to(node)::submit);
    ShimMessage repair = helper.nextRepair();
    if (ending.equals("cancelled")) {
      helper.next(ShimMessage.BodyCase.CANCEL);
    }
    if (ending.equals("helper dies")) {
      helper.stage(group.ref(1)).handle();
      helper.close();
    } else {
      helper.answer(repair, resultNamed(ending));
    }
    Await.until(
        "the task ends",
        () -> {
          assertTrue(node.getXmitsInProgress() >= 0);
          return status.getUnfinishedTasks() == 0;
        });
    Thread.sleep(250); // Time for the ledger to settle, which it must not do yet.
    assertEquals(0, node.getXmitsInProgress());
    assertFalse(worker.isDone());
    resume.release();
    worker.get();
    awaitIdle();
  }

  private static RepairResult.Builder resultNamed(String ending) {
    return switch (ending) {
      case "rebuilt" -> result(OUTCOME_REBUILT);
      case "duplicate" -> result(OUTCOME_DUPLICATE);
      case "withheld" -> result(OUTCOME_WITHHELD);
      default -> failure(ending);
    };
  }

  private void pauseWorkerAfterSubmit(Semaphore resume) throws Exception {
    ThreadPoolExecutor ours = DataNodes.pool(node);
    ThreadPoolExecutor pausing =
        new ThreadPoolExecutor(0, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>()) {
          @Override
          public Future<?> submit(Runnable task) {
            Future<?> future = ours.submit(task);
            resume.acquireUninterruptibly();
            return future;
          }
        };
    DataNodes.poolField().set(node.getErasureCodingWorker(), pausing);
  }

  @Test
  void hdfs17284AMillionTasksStayWithinTheLimits() throws Exception {
    attach(THREADS, "2", PluginSettings.QUEUE_SIZE, "10", PluginSettings.HELPER_TIMEOUT, "90s");
    int offered = 1_000_000;
    int admitted = 12;
    CraftedTask task = group.without(1).to(node);
    CompletableFuture<Void> flood = CompletableFuture.runAsync(() -> offer(task, offered));
    Await.until("refusals begin", () -> !status.getCounts().isEmpty());
    DataNodeTestUtils.triggerHeartbeat(node);
    assertFalse(flood.isDone(), "the heartbeat came during the flood");
    assertTrue(node.getXmitsInProgress() <= (admitted + 2) * XMITS);
    flood.get();

    assertEquals(10, status.getQueueLength());
    assertEquals(2, helper.unread());
    Await.until("only admitted tasks count", () -> node.getXmitsInProgress() == admitted * XMITS);
    long refusalLines = log.count("Stripeline refused");
    assertTrue(refusalLines >= 1 && refusalLines <= 30, refusalLines + " lines");
    for (int i = 0; i < admitted; i++) {
      helper.answer(helper.nextRepair(), result(OUTCOME_REBUILT));
    }
    assertOutcome(0, Map.of("repairs.failed.queue_full", (long) offered - admitted));
  }

  @Test
  void backlogNeverMovesToStocksUnboundedQueue() throws Exception {
    startPlugin(THREADS, "1", PluginSettings.QUEUE_SIZE, "1");
    GatedThrottler stalling = new GatedThrottler(1 << 20, 0);
    DataNodes.setThrottlers(node, stalling, null);
    group.without(0).to(node).submit();
    Await.until("stock is at work", () -> stalling.chargedBytes.get() > 0);
    group.without(1).to(node).submit();
    group.without(2).to(node).submit();
    assertEquals(1, status.getQueueLength());
    assertEquals(1, status.getStockTasks());

    stalling.permits.release(1000);
    Await.until(
        "stock has rebuilt both blocks",
        () ->
            Blocks.isFinishedCopy(group.replica(node, 0), group.internal(0))
                && Blocks.isFinishedCopy(group.replica(node, 1), group.internal(1)));
    assertOutcome(
        2, Map.of("repairs.fell_back.helper_unavailable", 2L, "repairs.failed.queue_full", 1L));
  }

  /** Offers tasks for so many different groups, without holding them all in memory. */
  private void offer(CraftedTask task, int count) {
    List<BlockECReconstructionInfo> tasks =
        new AbstractList<>() {
          @Override
          public BlockECReconstructionInfo get(int index) {
            return task.info(index + 1L);
          }

          @Override
          public int size() {
            return count;
          }
        };
    node.getErasureCodingWorker().processErasureCodingTasks(tasks);
  }

  @Test
  void grantsFollowChargesToHadoopsThrottlers() throws Exception {
    attach(PluginSettings.REPAIR_TIMEOUT, "5s");
    GatedThrottler read = new GatedThrottler(1 << 20, 1);
    GatedThrottler write = new GatedThrottler(1 << 20, 1000);
    DataNodes.setThrottlers(node, read, write);
    group.without(4, 7).to(node, group.spares.get(1)).submit();
    ShimMessage repair = helper.nextRepair();
    assertTrue(repair.getRepair().getPaced());
    long blockBytes = group.ref(7).getBytes();
    long throttledMs = 1000 * (6 + 2) * blockBytes / (1 << 20);
    assertTrue(repair.getRepair().getDeadlineMs() >= 5000 + throttledMs);

    long granted = helper.next(ShimMessage.BodyCase.GRANT).getGrant().getOffset();
    Await.until("the next step is charged", () -> read.chargedBytes.get() > 6 * granted);
    assertEquals(0, helper.unread());
    read.permits.release(1000);
    long last = granted;
    while (last < blockBytes) {
      last = helper.next(ShimMessage.BodyCase.GRANT).getGrant().getOffset();
    }
    helper.answer(repair, result(OUTCOME_REBUILT));
    assertOutcome(0, Map.of());
    assertEquals(blockBytes, last);
    assertEquals(6 * blockBytes, read.chargedBytes.get());
    assertEquals(2 * blockBytes, write.chargedBytes.get());
  }

  @Test
  void timeInTheThrottlesDoesNotCountTowardsTheTimeout() throws Exception {
    attach(PluginSettings.REPAIR_TIMEOUT, "500ms");
    GatedThrottler write = new GatedThrottler(1 << 30, 0);
    DataNodes.setThrottlers(node, null, write);
    group.without(1).to(node).submit();
    ShimMessage repair = helper.nextRepair();
    Thread.sleep(1000);
    assertEquals(0, helper.unread(), "neither a grant nor a cancel");
    helper.answer(repair, result(OUTCOME_REBUILT));
    write.permits.release(1000);
    assertOutcome(0, Map.of());
  }
}
