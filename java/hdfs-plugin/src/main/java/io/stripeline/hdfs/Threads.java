package io.stripeline.hdfs;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the plugin's threads, which neither keep a DataNode alive nor end it. */
final class Threads {
  private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
  private static final long IDLE_SECONDS = 60;

  private Threads() {}

  static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, "stripeline-" + name);
    thread.setDaemon(true);
    // The process-wide handler may exit.
    thread.setUncaughtExceptionHandler((t, e) -> LOG.error("{} failed", t.getName(), e));
    return thread;
  }

  /** A pool that rejects work when its queue is full, and has no threads while idle. */
  static ThreadPoolExecutor boundedPool(String name, int threads, int queueSize) {
    AtomicInteger started = new AtomicInteger();
    ThreadFactory factory = work -> daemon(name + "-" + started.incrementAndGet(), work);
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(queueSize),
            factory);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
