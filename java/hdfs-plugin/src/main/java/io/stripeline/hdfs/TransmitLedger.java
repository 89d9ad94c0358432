package io.stripeline.hdfs;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import org.apache.hadoop.hdfs.server.datanode.erasurecode.ErasureCodingWorker;

/**
 * Takes finished tasks off the DataNode's transmit count, never before Hadoop has put them on.
 *
 * <p>The worker adds a task's share after {@code submit} returns, and says nothing when it has. The
 * share is known to be in once the same thread submits again, or has left the worker. A repayment
 * that comes sooner is put off until then, so the count cannot go negative. Thread-safe.
 */
final class TransmitLedger {
  /** One task's share of the count. */
  static final class Charge {
    private final int xmits;
    private boolean added;
    private boolean repaid;

    private Charge(int xmits) {
      this.xmits = xmits;
    }
  }

  private final IntConsumer subtract;
  private final Predicate<Thread> mayStillAdd;
  private final Map<Thread, Charge> unconfirmed = new HashMap<>();

  TransmitLedger(IntConsumer subtract, Predicate<Thread> mayStillAdd) {
    this.subtract = subtract;
    this.mayStillAdd = mayStillAdd;
  }

  static boolean isInsideWorker(Thread thread) {
    String worker = ErasureCodingWorker.class.getName();
    return Arrays.stream(thread.getStackTrace()).anyMatch(f -> f.getClassName().equals(worker));
  }

  /** Call from within {@code submit}, which must then return normally. */
  synchronized Charge expect(int xmits) {
    Charge charge = new Charge(xmits);
    Charge previous = unconfirmed.put(Thread.currentThread(), charge);
    if (previous != null) {
      confirm(previous);
    }
    return charge;
  }

  /** Never waits for the worker. Repaying a charge again does nothing. */
  synchronized void repay(Charge charge) {
    if (charge.added && !charge.repaid) {
      subtract.accept(charge.xmits);
    }
    charge.repaid = true;
  }

  /** Confirms the last charge of each batch. Call regularly. Returns whether all are confirmed. */
  boolean settle() {
    Map<Thread, Charge> candidates;
    synchronized (this) {
      candidates = new HashMap<>(unconfirmed);
    }
    candidates.keySet().removeIf(mayStillAdd);
    synchronized (this) {
      candidates.forEach(
          (thread, charge) -> {
            if (unconfirmed.remove(thread, charge)) {
              confirm(charge);
            }
          });
      return unconfirmed.isEmpty();
    }
  }

  private void confirm(Charge charge) {
    charge.added = true;
    if (charge.repaid) {
      subtract.accept(charge.xmits);
    }
  }
}
