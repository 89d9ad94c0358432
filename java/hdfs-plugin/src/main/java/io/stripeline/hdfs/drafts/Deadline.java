package io.stripeline.hdfs.drafts;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.hadoop.util.Time;

/** When a job stops, and its waits. */
public final class Deadline {
  public interface Condition {
    boolean holds() throws IOException;
  }

  private static final long LONGEST_POLL_MS = 500;

  private final long endMs;

  /** With 0 there is none. */
  public Deadline(long fromNowMs) {
    endMs = fromNowMs == 0 ? Long.MAX_VALUE : Time.monotonicNow() + fromNowMs;
  }

  /** From 1 to {@code most}. */
  public long millisLeft(long most) throws Skip {
    check();
    return Math.max(1, Math.min(most, endMs - Time.monotonicNow()));
  }

  public boolean hasPassed() {
    return Time.monotonicNow() >= endMs;
  }

  public void check() throws Skip {
    if (hasPassed()) {
      throw new Skip("deadline", "the deadline has passed");
    }
  }

  /** Returns whether the condition came to hold in time. */
  public static boolean await(long patienceMs, Condition condition) throws IOException {
    long giveUpMs = Time.monotonicNow() + patienceMs;
    for (long pauseMs = 5; !condition.holds(); pauseMs = Math.min(2 * pauseMs, LONGEST_POLL_MS)) {
      if (Time.monotonicNow() >= giveUpMs) {
        return false;
      }
      sleep(pauseMs);
    }
    return true;
  }

  public static <T> T resultOf(Future<T> work) throws IOException {
    try {
      return work.get();
    } catch (InterruptedException e) {
      throw interrupted();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException
          ? (IOException) e.getCause()
          : new IOException(e.getCause());
    }
  }

  public static void sleep(long millis) throws InterruptedIOException {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  public static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("the job was interrupted");
  }
}
