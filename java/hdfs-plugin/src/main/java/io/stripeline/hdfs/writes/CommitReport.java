package io.stripeline.hdfs.writes;

import io.stripeline.wire.PatchCosts;

/** What committing a file's pending writes took. */
public final class CommitReport {
  long appendedBytes;
  long overwrittenBytes;
  long copiedBytes;
  long sentBytes;
  long crossRackBytes;
  long plannedCrossRackBytes;
  long rewrittenBytes;

  CommitReport() {}

  /** Flushed bytes that were added to the file's end. */
  public long appendedBytes() {
    return appendedBytes;
  }

  /** Bytes of the file that were replaced. */
  public long overwrittenBytes() {
    return overwrittenBytes;
  }

  /** Bytes that this client encoded itself, to merge short groups or for want of helpers. */
  public long copiedBytes() {
    return copiedBytes;
  }

  /** Bytes that helpers sent each other for the overwrites. */
  public long sentBytes() {
    return sentBytes;
  }

  /** The part of {@link #sentBytes} that went between racks. */
  public long crossRackBytes() {
    return crossRackBytes;
  }

  /** What the commit plans had foreseen for {@link #crossRackBytes}. */
  public long plannedCrossRackBytes() {
    return plannedCrossRackBytes;
  }

  /** Bytes of the blocks that helpers wrote anew for the overwrites. */
  public long rewrittenBytes() {
    return rewrittenBytes;
  }

  void add(PatchCosts costs) {
    sentBytes += costs.getSentBytes();
    crossRackBytes += costs.getCrossRackBytes();
    plannedCrossRackBytes += costs.getPlannedCrossRackBytes();
    rewrittenBytes += costs.getRewrittenBytes();
  }
}
