package io.stripeline.hdfs;

import java.util.HashSet;
import java.util.Set;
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

/** Admits repairs, up to a limit and once each, and runs a few at a time. */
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
  private final int capacity;
  private final ThreadPoolExecutor pool;
  private final ScheduledExecutorService settler =
      new ScheduledThreadPoolExecutor(1, work -> Threads.daemon("xmits", work));
  private final Future<?> settling;

  // The keys of the repairs that are queued or running. Guarded by this, as are the next two.
  private final Set<String> admitted = new HashSet<>();
  private long refusedTasks;
  private long nextRefusalLogMs = Long.MIN_VALUE;

  RepairQueue(
      PluginSettings settings, RepairRunner runner, TransmitLedger ledger, Counters counters) {
    this.settings = settings;
    this.runner = runner;
    this.ledger = ledger;
    this.counters = counters;
    capacity = settings.concurrentRepairs + settings.queueSize;
    pool = Threads.boundedPool("repair", settings.concurrentRepairs, capacity);
    settling =
        settler.scheduleWithFixedDelay(ledger::settle, POLL_MS, POLL_MS, TimeUnit.MILLISECONDS);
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
    String key = repair.key();
    TransmitLedger.Charge charge = ledger.expect(repair.xmits);
    if (admitted.contains(key)) {
      LOG.debug("Stripeline already has {}", repair);
      counters.duplicateTasks.incrementAndGet();
      ledger.repay(charge);
    } else if (admitted.size() < capacity && start(repair, charge)) {
      admitted.add(key);
    } else {
      refuse(repair);
      ledger.repay(charge);
    }
  }

  private boolean start(Repair repair, TransmitLedger.Charge charge) {
    try {
      pool.execute(() -> run(repair, charge));
      return true;
    } catch (RejectedExecutionException | OutOfMemoryError e) {
      LOG.warn("Cannot start a thread for {}", repair, e);
      return false;
    }
  }

  private void refuse(Repair repair) {
    counters.failed("queue_full", repair.task.getTargetsCount());
    refusedTasks++;
    long nowMs = Time.monotonicNow();
    if (nowMs >= nextRefusalLogMs) {
      nextRefusalLogMs = nowMs + REFUSAL_LOG_INTERVAL_MS;
      LOG.warn(
          "Stripeline refused {}: {} tasks are waiting ({}). Refused so far: {}. The NameNode will"
              + " order them again.",
          repair,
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
        admitted.remove(repair.key());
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

  int waiting() {
    return pool.getQueue().size();
  }

  /** How many repairs are waiting or running, with the helper or with stock. */
  synchronized int unfinished() {
    return admitted.size();
  }

  /** Lets the admitted repairs run out, which is quick once the link is closed. */
  @Override
  public void close() {
    synchronized (this) {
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
