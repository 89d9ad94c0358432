package io.stripeline.hdfs.drafts;

import java.io.InterruptedIOException;
import java.util.concurrent.TimeUnit;

/** Holds something to so many units a second. Safe on any thread. */
public final class RateCap {
  private static final long BURST_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final long perSecond;
  private long paidUntilNanos = System.nanoTime();

  /** With 0 there is no cap. */
  public RateCap(long perSecond) {
    this.perSecond = perSecond;
  }

  public void take(long units) throws InterruptedIOException {
    long waitMs = TimeUnit.NANOSECONDS.toMillis(borrow(units));
    if (waitMs > 0) {
      Deadline.sleep(waitMs);
    }
  }

  /**
   * Takes them at once, so that later takers wait longer. Returns how long it should have waited.
   */
  public synchronized long borrow(long units) {
    long now = System.nanoTime();
    long turn = Math.max(paidUntilNanos, now - BURST_NANOS);
    paidUntilNanos = perSecond == 0 ? turn : turn + (long) (units * 1e9 / perSecond);
    return turn - now;
  }
}
