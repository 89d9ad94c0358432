package io.stripeline.hdfs;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The only way from the plugin to Hadoop's own reconstruction pool. */
final class StockPath {
  private static final Logger LOG = LoggerFactory.getLogger(StockPath.class);

  static final Future<?> NOTHING_TO_DO = CompletableFuture.completedFuture(null);

  private final DataNode datanode;
  private final Executor pool;
  private final Counters counters;
  private final HeldGroups held;

  StockPath(DataNode datanode, Executor pool, Counters counters, HeldGroups held) {
    this.datanode = datanode;
    this.pool = pool;
    this.counters = counters;
    this.held = held;
  }

  /** From within {@code submit}: passes on a task that the plugin cannot read, as one block. */
  void passThrough(Runnable stockTask, String reason) {
    pool.execute(stockTask);
    counters.stockTasks.incrementAndGet();
    counters.fellBack(reason, 1);
  }

  /**
   * Gives the untouched task to stock, unless its group is held. Stock skips any target that
   * already has its block, so {@code blocks} counts only the others.
   *
   * @return a future that completes when stock has no more to do for the task
   */
  Future<?> fallBack(Repair repair, int blocks, String reason, String detail) {
    if (held.contains(repair.groupName())) {
      LOG.error(
          "Stripeline did not rebuild {} ({}: {}), and keeps it from stock, because the group's"
              + " blocks were seen to disagree",
          repair,
          reason,
          detail);
      EcMetrics.recordFailure(datanode.getMetrics());
      counters.failed("held", blocks);
      return NOTHING_TO_DO;
    }
    LOG.warn("Stripeline hands {} to stock ({}): {}", repair, reason, detail);
    // Stock subtracts the task's transmits when it ends, and the plugin repays the worker's share.
    datanode.incrementXmitsInProcess(repair.xmits);
    CompletableFuture<Void> finished;
    try {
      finished = CompletableFuture.runAsync(repair.stockTask, pool);
    } catch (RejectedExecutionException e) {
      datanode.decrementXmitsInProgress(repair.xmits);
      LOG.info("Dropped {}: the DataNode is shutting down", repair);
      return NOTHING_TO_DO;
    }
    counters.stockTasks.incrementAndGet();
    counters.fellBack(reason, blocks);
    return finished;
  }
}
