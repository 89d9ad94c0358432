package io.stripeline.client;

import io.stripeline.wire.Cancel;
import io.stripeline.wire.Grant;
import io.stripeline.wire.RepairResult;
import io.stripeline.wire.ShimMessage;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A repair that the helper has been asked for. Closing it drops a result that comes later. */
public final class RepairCall implements AutoCloseable {
  private final HelperConnection connection;
  private final long number;
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile RepairResult result;
  private volatile HelperLostException loss;
  private volatile long advancedNanos = System.nanoTime();
  private long stagedBytes; // Only the link's thread uses it.

  RepairCall(HelperConnection connection, long number) {
    this.connection = connection;
    this.number = number;
  }

  /** Lets a paced repair rebuild each block up to this offset. */
  public void grant(long offset) {
    advancedNanos = System.nanoTime();
    connection.send(message().setGrant(Grant.newBuilder().setOffset(offset)));
  }

  /** Asks the helper to give up. It still sends a result. */
  public void cancel() {
    connection.send(message().setCancel(Cancel.getDefaultInstance()));
  }

  /** Whether the result has come, or never will. */
  public boolean hasEnded() {
    return ended.getCount() == 0;
  }

  /** How long ago the repair began, was granted more, or staged more. */
  public long stalledMs() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - advancedNanos);
  }

  /** Returns the result, or nothing if it does not come in time. */
  public Optional<RepairResult> await(long timeoutMs)
      throws HelperLostException, InterruptedException {
    if (!ended.await(timeoutMs, TimeUnit.MILLISECONDS)) {
      return Optional.empty();
    }
    if (result == null) {
      throw loss;
    }
    return Optional.of(result);
  }

  @Override
  public void close() {
    connection.forget(number);
  }

  /** A lower count is an advance too: a new attempt has begun. */
  void noteStaged(long bytes) {
    if (bytes != stagedBytes) {
      stagedBytes = bytes;
      advancedNanos = System.nanoTime();
    }
  }

  void complete(RepairResult result) {
    this.result = result;
    ended.countDown();
  }

  void lose(HelperLostException loss) {
    this.loss = loss;
    ended.countDown();
  }

  private ShimMessage.Builder message() {
    return ShimMessage.newBuilder().setCall(number);
  }
}
