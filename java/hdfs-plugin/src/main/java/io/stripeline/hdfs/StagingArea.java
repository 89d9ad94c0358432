package io.stripeline.hdfs;

import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import io.stripeline.client.IncomingCall;
import io.stripeline.wire.ReleaseBlock;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;

/** The replicas that the helper has staged here. Only {@link #awaitRemovals} ever waits. */
final class StagingArea {
  private static final int MAX_STAGED = 512;

  private final DataNode datanode;
  private final Map<Long, ReplicaWriter> writers = new ConcurrentHashMap<>();

  StagingArea(DataNode datanode) {
    this.datanode = datanode;
  }

  void stage(IncomingCall call, long handle, ExtendedBlock block) throws CallException {
    if (writers.size() >= MAX_STAGED) {
      throw new CallException(ErrorCode.BUSY, MAX_STAGED + " blocks are staged already");
    }
    ReplicaWriter writer = new ReplicaWriter(datanode, block);
    Runnable life = () -> writer.run(call, handle, () -> writers.remove(handle));
    writers.put(handle, writer);
    try {
      Threads.daemon("stage-" + block.getBlockName(), life).start();
    } catch (OutOfMemoryError e) {
      writers.remove(handle);
      throw new CallException(ErrorCode.BUSY, "cannot start a thread", e);
    }
  }

  void seal(IncomingCall call, long handle) throws CallException {
    ReplicaWriter writer = writers.get(handle);
    if (writer == null || !writer.seal(call)) {
      throw new CallException(ErrorCode.NOT_FOUND, "the staged block has expired");
    }
  }

  /** Returns false, with the call unanswered, if the handle is not that of a staged block. */
  boolean release(IncomingCall call, ReleaseBlock request) throws CallException {
    ReplicaWriter writer = writers.get(request.getHandle());
    boolean checkDisk = request.getDamage().getCode() == ErrorCode.DISK.number();
    return writer != null && writer.release(call, checkDisk);
  }

  /** Starts removing the matching replicas. From now on, sealing one of them fails. */
  void discard(Predicate<ExtendedBlock> which) {
    for (ReplicaWriter writer : writers.values()) {
      if (which.test(writer.block())) {
        writer.discard();
      }
    }
  }

  /** Waits a few seconds at most for every removal and seal that has begun. */
  void awaitRemovals() {
    try {
      for (ReplicaWriter writer : writers.values()) {
        writer.awaitRemoval();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  int size() {
    return writers.size();
  }
}
