package io.stripeline.hdfs;

import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import io.stripeline.client.IncomingCall;
import io.stripeline.wire.StageBlock;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of one staged replica, on a thread of its own.
 *
 * <p>The dataset records the thread that creates a replica as its writer. To take the replica away
 * it interrupts that thread and waits for it to end, so a pooled thread will not do. Whichever
 * comes first of a seal, a discard and an interrupt decides the replica's fate.
 */
final class ReplicaWriter {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaWriter.class);

  // A removal that takes longer is on a hung volume, and must not hold up other work.
  private static final long REMOVAL_WAIT_MS = 5000;
  private static final int MAX_WAITING_RELEASES = 4;

  private final DataNode datanode;
  private final ExtendedBlock block;

  // Guarded by this.
  private final List<IncomingCall> releases = new ArrayList<>();
  private IncomingCall sealCall;
  private boolean decided;
  private long decidedAtMs;
  private boolean diskIsSuspect;
  private boolean finished;

  ReplicaWriter(DataNode datanode, ExtendedBlock block) {
    this.datanode = datanode;
    this.block = block;
  }

  ExtendedBlock block() {
    return block;
  }

  /** The thread's body. Runs {@code onFinish} before the last answer, so that it finds no trace. */
  void run(IncomingCall stageCall, long handle, Runnable onFinish) {
    IncomingCall unanswered = stageCall;
    CallException failure = null;
    StageBlock request = stageCall.message().getStage();
    try (StagedReplica replica =
        request.hasLink()
            ? StagedReplica.link(datanode, block, request)
            : new StagedReplica(datanode, block, request)) {
      boolean lent = replica.lend(stageCall, handle);
      unanswered = lent ? awaitDecision() : null;
      if (unanswered != null) {
        replica.seal(unanswered.message().getSeal().getLastChecksum().toByteArray());
      } else if (isDiskSuspect()) {
        replica.checkDisk();
      }
    } catch (CallException e) {
      failure = e;
    } catch (RuntimeException | LinkageError e) {
      LOG.error("Stripeline failed at staging {}", block, e);
      failure = new CallException(ErrorCode.UNAVAILABLE, "the plugin failed", e);
    } finally {
      onFinish.run();
      finish();
    }
    if (unanswered != null && failure != null) {
      unanswered.fail(failure);
    } else if (unanswered != null) {
      unanswered.succeed();
    }
    releases.forEach(IncomingCall::succeed);
  }

  /** Returns the call to seal, or null if the replica is to go. */
  private synchronized IncomingCall awaitDecision() {
    try {
      while (!decided) {
        wait();
      }
    } catch (InterruptedException e) {
      LOG.info("The DataNode took the staged {} away", block);
      discard();
    }
    return sealCall;
  }

  private synchronized boolean isDiskSuspect() {
    return diskIsSuspect;
  }

  private synchronized void finish() {
    decide();
    finished = true;
    notifyAll();
  }

  /** Returns false, with the call unanswered, if it is too late. */
  synchronized boolean seal(IncomingCall call) {
    if (decided) {
      return false;
    }
    sealCall = call;
    decide();
    return true;
  }

  /** Answers once the replica is gone or sealed. Returns false, unanswered, if it already is. */
  synchronized boolean release(IncomingCall call, boolean checkDisk) throws CallException {
    if (finished) {
      return false;
    }
    if (releases.size() >= MAX_WAITING_RELEASES) {
      throw new CallException(ErrorCode.BUSY, block + " is being removed");
    }
    releases.add(call);
    diskIsSuspect |= checkDisk;
    discard();
    return true;
  }

  /** Has the replica removed, unless it is being sealed. Never waits. */
  void discard() {
    decide();
  }

  private synchronized void decide() {
    if (!decided) {
      decided = true;
      decidedAtMs = Time.monotonicNow();
      notifyAll();
    }
  }

  /** If the replica's fate is decided, waits a bounded time for that to be carried out. */
  synchronized void awaitRemoval() throws InterruptedException {
    while (decided && !finished) {
      long leftMs = decidedAtMs + REMOVAL_WAIT_MS - Time.monotonicNow();
      if (leftMs <= 0) {
        return;
      }
      wait(leftMs);
    }
  }
}
