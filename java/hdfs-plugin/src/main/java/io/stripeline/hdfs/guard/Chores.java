package io.stripeline.hdfs.guard;

import io.stripeline.hdfs.drafts.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.util.Daemon;

/** Runs a pass's slow work beside its walk, the most urgent first. */
final class Chores implements Closeable {
  private final class Chore implements Runnable, Comparable<Chore> {
    final int rank;
    final Runnable work;

    Chore(int rank, Runnable work) {
      this.rank = rank;
      this.work = work;
    }

    @Override
    public int compareTo(Chore other) {
      return Integer.compare(rank, other.rank);
    }

    @Override
    public void run() {
      try {
        work.run();
      } finally {
        unfinished.decrementAndGet();
      }
    }
  }

  private final AtomicLong unfinished = new AtomicLong();
  private final ExecutorService threads;

  Chores(int atOnce) {
    threads =
        new ThreadPoolExecutor(
            atOnce,
            atOnce,
            0,
            TimeUnit.SECONDS,
            new PriorityBlockingQueue<>(),
            new Daemon.DaemonFactory());
  }

  /** A lower rank goes first. */
  void add(int rank, Runnable work) {
    unfinished.incrementAndGet();
    threads.execute(new Chore(rank, work));
  }

  void awaitAll() throws IOException {
    Deadline.await(Long.MAX_VALUE / 2, () -> unfinished.get() == 0);
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
