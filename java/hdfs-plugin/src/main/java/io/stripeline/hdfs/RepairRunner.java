package io.stripeline.hdfs;

import io.stripeline.client.HelperConnection;
import io.stripeline.client.HelperLink;
import io.stripeline.client.HelperLostException;
import io.stripeline.client.RepairCall;
import io.stripeline.wire.RepairRequest;
import io.stripeline.wire.RepairResult;
import io.stripeline.wire.Target;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Future;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one repair to the helper, and to stock if that fails. Any number may run at once. */
final class RepairRunner {
  private static final Logger LOG = LoggerFactory.getLogger(RepairRunner.class);

  private static final long FIRST_ATTACH_WAIT_MS = 2000;
  private static final long CANCEL_WAIT_MS = 3000;
  // Other targets remove their staged replicas within 1 s of the driving helper's death, and
  // within 5 s of its freezing. Stock would find those replicas in its way.
  private static final long AFTER_DEATH_MS = 1500;
  private static final long AFTER_FREEZE_MS = 6000;

  private final DataNode datanode;
  private final PluginSettings settings;
  private final LocalNode node;
  private final HelperLink link;
  private final StagingArea staging;
  private final StockPath stock;
  private final HeldGroups held;
  private final Counters counters;

  RepairRunner(
      DataNode datanode,
      PluginSettings settings,
      LocalNode node,
      HelperLink link,
      StagingArea staging,
      StockPath stock,
      HeldGroups held,
      Counters counters) {
    this.datanode = datanode;
    this.settings = settings;
    this.node = node;
    this.link = link;
    this.staging = staging;
    this.stock = stock;
    this.held = held;
    this.counters = counters;
  }

  /** Returns once the helper's part is over, with a future for stock's part, if it has one. */
  Future<?> run(Repair repair) throws InterruptedException {
    int blocks = repair.task.getTargetsCount();
    Optional<HelperConnection> helper =
        node.stockReason().isEmpty()
            ? link.awaitConnection(FIRST_ATTACH_WAIT_MS)
            : link.connection();
    // Asked of the very connection that would get the task: helpers come and go.
    String stockReason = helper.map(node::stockReason).orElseGet(node::stockReason);
    if (!stockReason.isEmpty()) {
      return fallBack(repair, blocks, stockReason, "the plugin stays stock on this DataNode");
    }
    if (!helper.isPresent()) {
      return fallBack(repair, blocks, "helper_unavailable", "no helper is attached");
    }
    try {
      return askHelper(helper.get(), repair);
    } catch (HelperLostException e) {
      boolean silent = e.kind() == HelperLostException.Kind.SILENT;
      long freezeLeftMs = silent ? AFTER_FREEZE_MS - settings.silenceLimitMs : 0;
      letOtherTargetsClear(repair, Math.max(AFTER_DEATH_MS, freezeLeftMs));
      String reason = "helper_" + e.kind().name().toLowerCase(Locale.ROOT);
      return fallBack(repair, blocks, reason, "lost the helper: " + e.getMessage());
    }
  }

  private Future<?> askHelper(HelperConnection helper, Repair repair)
      throws HelperLostException, InterruptedException {
    long startMs = Time.monotonicNow();
    Pacer pacer =
        new Pacer(
            LaterHadoop.readThrottler(datanode), LaterHadoop.writeThrottler(datanode), repair);
    Optional<RepairResult> result;
    boolean timedOut;
    try (RepairCall call = helper.repair(request(repair, pacer))) {
      pacer.pace(call);
      result = awaitResult(call, repair);
      timedOut = !result.isPresent();
      if (timedOut) {
        call.cancel();
        result = call.await(CANCEL_WAIT_MS);
      }
    }
    long elapsedMs = Time.monotonicNow() - startMs;
    if (result.isPresent()) {
      return conclude(repair, result.get(), timedOut, elapsedMs);
    }
    letOtherTargetsClear(repair, AFTER_DEATH_MS);
    return fallBack(
        repair, repair.task.getTargetsCount(), "timed_out", "no result in " + elapsedMs + " ms");
  }

  /**
   * Returns nothing once it is time for stock. A repair that advances may go on when it is due:
   * whoever took it over would start from nothing, and might never finish in time either.
   */
  private Optional<RepairResult> awaitResult(RepairCall call, Repair repair)
      throws HelperLostException, InterruptedException {
    long timeoutAtMs = Time.monotonicNow() + settings.repairTimeoutMs;
    while (true) {
      long patienceMs = Math.max(msUntilDue(repair), settings.stallLimitMs - call.stalledMs());
      long waitMs = Math.min(patienceMs, timeoutAtMs - Time.monotonicNow());
      Optional<RepairResult> result = call.await(waitMs);
      if (result.isPresent() || waitMs <= 0) {
        return result;
      }
    }
  }

  private long msUntilDue(Repair repair) {
    return repair.arrivedMs + settings.dueMs - Time.monotonicNow();
  }

  private RepairRequest request(Repair repair, Pacer pacer) {
    // At worst, every running repair shares the throttles with this one from start to end.
    double deadlineMs =
        settings.repairTimeoutMs + (double) pacer.throttledMs() * settings.concurrentRepairs;
    return RepairRequest.newBuilder()
        .setTask(repair.task)
        .setPaced(pacer.isPaced())
        .setDeadlineMs((int) Math.min(deadlineMs, Integer.MAX_VALUE))
        .setDueMs((int) Math.max(1, Math.min(msUntilDue(repair), Integer.MAX_VALUE)))
        .build();
  }

  private Future<?> conclude(Repair repair, RepairResult result, boolean timedOut, long elapsedMs) {
    EcMetrics.recordChecks(datanode.getMetrics(), result);
    List<Integer> missing = repair.indices();
    missing.removeAll(result.getRebuiltList());
    counters.rebuiltBlocks.addAndGet(repair.task.getTargetsCount() - (long) missing.size());

    RepairResult.Outcome outcome = result.getOutcome();
    if (outcome == RepairResult.Outcome.OUTCOME_WITHHELD) {
      held.noteWithheld(repair.groupName());
      LOG.error(
          "Stripeline withheld {} after {} ms: sources {}, cross-check failed: {}",
          repair,
          elapsedMs,
          result.getSourcesList(),
          result.getDetail());
      EcMetrics.recordFailure(datanode.getMetrics());
    } else if (outcome == RepairResult.Outcome.OUTCOME_DUPLICATE) {
      logSkipped(repair, result);
      counters.duplicateTasks.incrementAndGet();
    } else if (outcome == RepairResult.Outcome.OUTCOME_REBUILT || missing.isEmpty()) {
      held.noteRebuilt(repair.groupName());
      logRebuilt(repair, result, elapsedMs);
      EcMetrics.recordSuccess(datanode.getMetrics(), result);
    } else if (outcome == RepairResult.Outcome.OUTCOME_DEFERRED) {
      LOG.info(
          "Stripeline leaves {} for the NameNode to order again: {}", repair, result.getDetail());
      counters.failed(result.getReason(), missing.size());
    } else {
      String detail = result.getDetail() + " (after " + elapsedMs + " ms, missing " + missing + ")";
      return timedOut
          ? fallBack(repair, missing.size(), "timed_out", detail)
          : handToStock(repair, missing.size(), result.getReason(), detail);
    }
    return StockPath.NOTHING_TO_DO;
  }

  /** The NameNode may keep choosing the very node whose replica is corrupt (HDFS-17227). */
  private static void logSkipped(Repair repair, RepairResult result) {
    if (!result.getReason().equals("already_present")) {
      LOG.info("Stripeline skipped {}: {}", repair, result.getDetail());
      return;
    }
    for (Target target : repair.task.getTargetsList()) {
      LOG.warn(
          "Stripeline skipped {}: {} has blk_{} already. If `hdfs fsck PATH -files -blocks"
              + " -replicaDetails` shows that replica as corrupt, it blocks its own repair: move"
              + " its files away, restart that DataNode, and trigger its block report",
          repair,
          target.getNode().getDatanodeAddress(),
          repair.task.getGroup().getId() + target.getIndex());
    }
  }

  private static void logRebuilt(Repair repair, RepairResult result, long elapsedMs) {
    LOG.info(
        "Stripeline rebuilt {} in {} ms: sources {}, {}, scheme {}, attempts {}",
        repair,
        elapsedMs,
        result.getSourcesList(),
        result.getSparesCount() > 0
            ? "cross-check passed with spares " + result.getSparesList()
            : "fingerprint passed with no spare",
        result.getScheme(),
        result.getAttempts());
  }

  private void letOtherTargetsClear(Repair repair, long waitMs) throws InterruptedException {
    if (repair.hasTargetOtherThan(node.uuid())) {
      staging.discard(repair::rebuilds);
      Thread.sleep(waitMs);
    }
  }

  /** Gives stock a repair that the plugin itself failed at. */
  Future<?> abandon(Repair repair, Throwable failure) {
    LOG.error("Stripeline failed at {}", repair, failure);
    return fallBack(repair, repair.task.getTargetsCount(), "plugin_error", failure.toString());
  }

  /** For a reason of the plugin's own, of which the helper has no record. */
  private Future<?> fallBack(Repair repair, int blocks, String reason, String detail) {
    String outcome = held.contains(repair.groupName()) ? "withheld" : "fell_back";
    counters.records.add(repair, outcome, reason, detail);
    return handToStock(repair, blocks, reason, detail);
  }

  private Future<?> handToStock(Repair repair, int blocks, String reason, String detail) {
    staging.discard(repair::rebuilds);
    staging.awaitRemovals();
    return stock.fallBack(repair, blocks, reason, detail);
  }
}
