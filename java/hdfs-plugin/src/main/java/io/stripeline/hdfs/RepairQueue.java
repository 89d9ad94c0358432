package io.stripeline.hdfs;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Admits repairs, up to a limit and once each, and runs a few at a time, the most urgent first.
 *
 * <p>A repair that still waits when it is due is handed back to the NameNode: it leaves the
 * transmit count, and gives way to newer orders. Stock would only do it more slowly. Nor is it
 * dropped yet, since the NameNode may take minutes to notice, and stock would not idle meanwhile.
 */
final class RepairQueue implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RepairQueue.class);
  private static final long REFUSAL_LOG_INTERVAL_MS = 10_000;
  private static final long POLL_MS = 100;
  private static final long CLOSE_WAIT_MS = 3000;
  private static final long STOCK_WAIT_MS = TimeUnit.MINUTES.toMillis(30);

  private final PluginSettings settings;
  private final RepairRunner runner;
  private final TransmitLedger ledger;
  private final Counters counters;
  private final ThreadPoolExecutor pool;
  private final ScheduledExecutorService settler =
      new ScheduledThreadPoolExecutor(1, work -> Threads.daemon("queue", work));
  private final Future<?> settling;

  // These four are guarded by this.
  private final WaitingRepairs waiting = new WaitingRepairs();
  private final Map<String, Repair> running = new HashMap<>();
  private long refusedTasks;
  private long nextRefusalLogMs = Long.MIN_VALUE;

  RepairQueue(
      PluginSettings settings, RepairRunner runner, TransmitLedger ledger, Counters counters) {
    this.settings = settings;
    this.runner = runner;
    this.ledger = ledger;
    this.counters = counters;
    int threads = settings.concurrentRepairs + 1;
    pool = Threads.boundedPool("repair", threads, threads + settings.queueSize);
    settling =
        settler.scheduleWithFixedDelay(this::keepHouse, POLL_MS, POLL_MS, TimeUnit.MILLISECONDS);
  }

  /**
   * Call from within the worker's {@code submit}. Never waits. A refusal does not throw, because
   * the worker would log a stack trace for each.
   *
   * @throws RejectedExecutionException once closed; the worker then charges nothing
   */
  synchronized void offer(Repair repair) {
    if (pool.isShutdown()) {
      throw new RejectedExecutionException("the Stripeline plugin has stopped");
    }
    TransmitLedger.Charge charge = ledger.expect(repair.xmits);
    if (running.containsKey(repair.key())) {
      dropDuplicate(repair, charge);
      return;
    }
    // Of two orders, the later has the NameNode's present choice of sources and targets.
    waiting.add(repair, charge).ifPresent(earlier -> dropDuplicate(earlier.repair, earlier.charge));
    startWhatFits();
    if (waiting.size() > settings.queueSize) {
      refuse(waiting.leastUrgent());
    }
  }

  private void dropDuplicate(Repair repair, TransmitLedger.Charge charge) {
    LOG.debug("Stripeline was ordered {} twice", repair);
    counters.duplicateTasks.incrementAndGet();
    ledger.repay(charge);
  }

  private void startWhatFits() {
    while (waiting.size() > 0 && hasRoomFor(waiting.mostUrgent().repair)) {
      start(waiting.mostUrgent());
    }
  }

  /** A group with no redundancy left waits only for its like: the others may be held by a cap. */
  private boolean hasRoomFor(Repair repair) {
    return running.size() < settings.concurrentRepairs
        || (repair.redundancyLeft == 0
            && running.values().stream().allMatch(other -> other.redundancyLeft > 0));
  }

  private void start(WaitingRepairs.Entry entry) {
    try {
      pool.execute(() -> run(entry.repair, entry.charge));
      waiting.remove(entry);
      running.put(entry.repair.key(), entry.repair);
    } catch (RejectedExecutionException | OutOfMemoryError e) {
      LOG.warn("Cannot start a thread for {}", entry.repair, e);
      refuse(entry);
    }
  }

  /** If it threw it would never run again, and transmits left unpaid would keep all work away. */
  private void keepHouse() {
    try {
      ledger.settle();
      handBackLateRepairs();
    } catch (RuntimeException | Error e) {
      LOG.error("Stripeline could not tend its queue, and will try again", e);
    }
  }

  private synchronized void handBackLateRepairs() {
    long nowMs = Time.monotonicNow();
    for (WaitingRepairs.Entry entry : waiting.arrivedBy(nowMs - settings.dueMs)) {
      long waitedMs = nowMs - entry.repair.arrivedMs;
      if (waitedMs >= settings.reissuedMs) {
        drop(entry, "overdue");
      } else if (waiting.handBack(entry)) {
        LOG.info("Stripeline hands {} back to the NameNode after {} ms", entry.repair, waitedMs);
        ledger.repay(entry.charge);
      }
    }
  }

  private void drop(WaitingRepairs.Entry entry, String reason) {
    waiting.remove(entry);
    ledger.repay(entry.charge);
    counters.records.add(entry.repair, "deferred", reason, "the NameNode will order it again");
    counters.failed(reason, entry.repair.task.getTargetsCount());
  }

  private void refuse(WaitingRepairs.Entry entry) {
    drop(entry, "queue_full");
    refusedTasks++;
    long nowMs = Time.monotonicNow();
    if (nowMs >= nextRefusalLogMs) {
      nextRefusalLogMs = nowMs + REFUSAL_LOG_INTERVAL_MS;
      LOG.warn(
          "Stripeline refused {}: {} tasks are waiting ({}). Refused so far: {}. The NameNode will"
              + " order them again.",
          entry.repair,
          settings.queueSize,
          PluginSettings.QUEUE_SIZE,
          refusedTasks);
    }
  }

  private void run(Repair repair, TransmitLedger.Charge charge) {
    try {
      Future<?> stockWork;
      try {
        stockWork = runner.run(repair);
      } catch (InterruptedException | RuntimeException | LinkageError e) {
        stockWork = runner.abandon(repair, e);
      } finally {
        ledger.repay(charge);
      }
      awaitStock(repair, stockWork);
    } finally {
      synchronized (this) {
        running.remove(repair.key());
        startWhatFits();
      }
    }
  }

  /** Keeps the repair's place while stock works, so that the backlog stays in this queue. */
  private void awaitStock(Repair repair, Future<?> stockWork) {
    long deadlineMs = Time.monotonicNow() + STOCK_WAIT_MS;
    while (!pool.isShutdown() && Time.monotonicNow() < deadlineMs) {
      try {
        stockWork.get(POLL_MS, TimeUnit.MILLISECONDS);
        return;
      } catch (TimeoutException e) {
        LOG.trace("Stock is still at {}", repair);
      } catch (ExecutionException | InterruptedException e) {
        LOG.warn("Stock did not finish {}", repair, e);
        return;
      }
    }
  }

  synchronized int waiting() {
    return waiting.size();
  }

  /** How many repairs are waiting or running, with the helper or with stock. */
  synchronized int unfinished() {
    return waiting.size() + running.size();
  }

  /** Lets the admitted repairs run out, which is quick once the link is closed. */
  @Override
  public void close() {
    synchronized (this) {
      while (waiting.size() > 0) {
        start(waiting.mostUrgent());
      }
      pool.shutdown();
    }
    long deadlineMs = Time.monotonicNow() + CLOSE_WAIT_MS;
    try {
      while (!(ledger.settle() && pool.isTerminated()) && Time.monotonicNow() < deadlineMs) {
        Thread.sleep(POLL_MS / 10);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    settling.cancel(false);
    settler.shutdown();
  }
}
