package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.fail;

import java.util.concurrent.Callable;
import org.apache.hadoop.util.Time;

/** Waits for what other threads and processes do, with a deadline fit for a loaded machine. */
final class Await {
  static final long LIMIT_MS = 90_000;

  private Await() {}

  static void until(String what, Callable<Boolean> condition) throws Exception {
    long deadlineMs = Time.monotonicNow() + LIMIT_MS;
    while (!condition.call()) {
      if (Time.monotonicNow() > deadlineMs) {
        fail("timed out waiting until " + what);
      }
      Thread.sleep(10);
    }
  }
}
