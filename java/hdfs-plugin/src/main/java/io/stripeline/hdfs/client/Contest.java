package io.stripeline.hdfs.client;

import java.util.Arrays;

/**
 * Learns whether helpers or stock are quicker at degraded reads of one size. The slower way gets a
 * short trial now and then, ever more rarely. Safe on any thread.
 */
final class Contest {
  enum Way {
    PIPELINED,
    STOCK
  }

  private static final int FIRST_INTERVAL = 128;
  private static final int LONGEST_INTERVAL = 4096;
  private static final int TRIAL_READS = 12;
  private static final int WINDOW_READS = 64;

  /** A trial ends early once even its best read has taken this many times the leader's median. */
  private static final int HOPELESS_FACTOR = 2;

  /** The first reads of a trial pay for connections and for cold code. */
  private static final int LEAST_TRIAL_READS = 3;

  /** Helpers cross-check what they read, so stock must win by this much. */
  private static final double STOCK_HANDICAP = 1.1;

  /** The times of one way's latest reads. */
  private static final class Window {
    private final long[] nanos = new long[WINDOW_READS];
    private long count;

    void add(long time) {
      nanos[(int) (count++ % WINDOW_READS)] = time;
    }

    long[] sorted() {
      long[] times = Arrays.copyOf(nanos, (int) Math.min(count, WINDOW_READS));
      Arrays.sort(times);
      return times;
    }

    long median() {
      long[] times = sorted();
      return times[times.length / 2];
    }
  }

  private Way leader = Way.PIPELINED;
  private Window ofLeader = new Window();
  private Window ofTrial;
  private int interval = FIRST_INTERVAL;
  private int untilTrial = FIRST_INTERVAL;
  private long rivalNanos = Long.MAX_VALUE;

  synchronized Way next() {
    return ofTrial == null ? leader : rival();
  }

  synchronized void note(Way way, long nanos) {
    long time = way == Way.STOCK ? (long) (nanos * STOCK_HANDICAP) : nanos;
    if (way == leader) {
      ofLeader.add(time);
      untilTrial--;
      // A leader that has become slow, as on links that have filled, is challenged at once.
      if (ofTrial == null
          && (untilTrial <= 0 || ofLeader.median() / HOPELESS_FACTOR > rivalNanos)) {
        ofTrial = new Window();
      }
    } else if (ofTrial != null) {
      ofTrial.add(time);
      boolean hopeless = ofTrial.sorted()[0] / HOPELESS_FACTOR > ofLeader.median();
      if (ofTrial.count >= (hopeless ? LEAST_TRIAL_READS : TRIAL_READS)) {
        endTrial();
      }
    }
  }

  private void endTrial() {
    rivalNanos = Math.max(ofTrial.median(), ofLeader.median());
    if (ofTrial.median() < ofLeader.median()) {
      leader = rival();
      ofLeader = ofTrial;
      // Stock leads only where reads are cheap, so many of them pass in a short time.
      interval = leader == Way.STOCK ? LONGEST_INTERVAL : FIRST_INTERVAL;
    } else {
      interval = Math.min(2 * interval, LONGEST_INTERVAL);
    }
    untilTrial = interval;
    ofTrial = null;
  }

  private Way rival() {
    return leader == Way.STOCK ? Way.PIPELINED : Way.STOCK;
  }
}
