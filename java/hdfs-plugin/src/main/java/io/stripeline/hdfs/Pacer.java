package io.stripeline.hdfs;

import io.stripeline.client.RepairCall;
import org.apache.hadoop.hdfs.util.DataTransferThrottler;

/** Holds one repair to Hadoop's reconstruction throttles, charging them what stock would. */
final class Pacer {
  private static final long MIN_STEP_BYTES = 64 * 1024;
  private static final long MAX_STEP_BYTES = 4 * 1024 * 1024;
  private static final int STEPS_PER_SECOND = 10;

  private final DataTransferThrottler read;
  private final DataTransferThrottler write;
  private final long blockBytes;
  private final int sources;
  private final int targets;

  /** A throttler is null if Hadoop sets no limit. */
  Pacer(DataTransferThrottler read, DataTransferThrottler write, Repair repair) {
    this.read = read;
    this.write = write;
    blockBytes = repair.blockBytes;
    sources = repair.sourceCount;
    targets = repair.task.getTargetsCount();
  }

  boolean isPaced() {
    return read != null || write != null;
  }

  /** How long the throttles would hold this repair if it had them to itself, at most. */
  long throttledMs() {
    return (long) Math.ceil(1000 * secondsPerByte() * blockBytes);
  }

  /** Grants the block step by step, and returns when all is granted or the repair has ended. */
  void pace(RepairCall call) {
    if (!isPaced()) {
      return;
    }
    long fitting = (long) (1 / (secondsPerByte() * STEPS_PER_SECOND));
    long stepBytes =
        Math.max(MIN_STEP_BYTES, Math.min(MAX_STEP_BYTES, fitting - fitting % MIN_STEP_BYTES));
    long granted = 0;
    while (granted < blockBytes && !call.hasEnded()) {
      long bytes = Math.min(stepBytes, blockBytes - granted);
      // Steps are short, and are not cancelled: a throttler never forgives a cancelled charge.
      if (read != null) {
        read.throttle(bytes * sources);
      }
      if (write != null) {
        write.throttle(bytes * targets);
      }
      granted += bytes;
      call.grant(granted);
    }
  }

  private double secondsPerByte() {
    return secondsFor(read, sources) + secondsFor(write, targets);
  }

  private static double secondsFor(DataTransferThrottler throttler, int bytes) {
    return throttler == null ? 0 : (double) bytes / Math.max(1, throttler.getBandwidth());
  }
}
