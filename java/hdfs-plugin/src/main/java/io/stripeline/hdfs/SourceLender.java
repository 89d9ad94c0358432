package io.stripeline.hdfs;

import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import io.stripeline.client.IncomingCall;
import io.stripeline.wire.ReleaseBlock;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lends finished replicas to the helper. Each volume has its own threads and queue, so one that
 * hangs stalls only its own calls. No method waits for a disk or for the dataset's lock.
 */
final class SourceLender implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SourceLender.class);
  private static final int MAX_LENT = 8192;
  private static final int LOOKUP_THREADS = 4;
  private static final int LOOKUP_QUEUE = 1024;
  static final int VOLUME_THREADS = 2;
  static final int VOLUME_QUEUE = 128;

  /** Work that answers a call, unless it throws. */
  private interface Step {
    void run() throws CallException;
  }

  private final DataNode datanode;
  private final ExecutorService lookups =
      Threads.boundedPool("lookup", LOOKUP_THREADS, LOOKUP_QUEUE);
  private final Map<String, ExecutorService> volumes = new ConcurrentHashMap<>();
  private final Map<Long, SourceReplica> lent = new ConcurrentHashMap<>();

  SourceLender(DataNode datanode) {
    this.datanode = datanode;
  }

  void open(IncomingCall call, long handle, ExtendedBlock block) throws CallException {
    if (lent.size() >= MAX_LENT) {
      throw new CallException(ErrorCode.BUSY, MAX_LENT + " blocks are open already");
    }
    enqueue(lookups, call, () -> openOnVolume(call, handle, new SourceReplica(datanode, block)));
  }

  private void openOnVolume(IncomingCall call, long handle, SourceReplica source)
      throws CallException {
    ExecutorService volume =
        volumes.computeIfAbsent(
            source.volumeId(), id -> Threads.boundedPool(id, VOLUME_THREADS, VOLUME_QUEUE));
    try {
      enqueue(volume, call, () -> lend(call, handle, source));
    } catch (CallException e) {
      source.close();
      throw e;
    }
  }

  private void lend(IncomingCall call, long handle, SourceReplica source) throws CallException {
    // Listed before the answer leaves: either releaseAll finds it, or the answer fails.
    lent.put(handle, source);
    boolean sent = false;
    try {
      sent = source.lend(call, handle);
    } finally {
      if (!sent) {
        lent.remove(handle);
        source.close();
      }
    }
  }

  /** Returns false, with the call unanswered, if the handle is not that of a source. */
  boolean release(IncomingCall call, ReleaseBlock request) throws CallException {
    SourceReplica source = lent.remove(request.getHandle());
    if (source == null) {
      return false;
    }
    source.close();
    if (!request.hasDamage()) {
      call.succeed();
      return true;
    }
    enqueue(
        lookups,
        call,
        () -> {
          if (request.getDamage().getCode() == ErrorCode.CORRUPT.number()) {
            source.reportCorrupt(request.getDamage().getMessage());
          } else if (request.getDamage().getCode() == ErrorCode.DISK.number()) {
            source.checkDisk();
          }
          call.succeed();
        });
    return true;
  }

  void releaseAll() {
    for (Iterator<SourceReplica> sources = lent.values().iterator(); sources.hasNext(); ) {
      SourceReplica source = sources.next();
      sources.remove();
      source.close();
    }
  }

  int size() {
    return lent.size();
  }

  private static void enqueue(ExecutorService pool, IncomingCall call, Step step)
      throws CallException {
    try {
      pool.execute(() -> runOrFail(call, step));
    } catch (RejectedExecutionException e) {
      throw new CallException(ErrorCode.BUSY, "too many calls are waiting for this disk");
    } catch (OutOfMemoryError e) {
      throw new CallException(ErrorCode.BUSY, "cannot start a thread", e);
    }
  }

  private static void runOrFail(IncomingCall call, Step step) {
    try {
      step.run();
    } catch (CallException e) {
      call.fail(e);
    } catch (RuntimeException | LinkageError e) {
      LOG.error("Cannot serve the Stripeline helper", e);
      call.fail(new CallException(ErrorCode.UNAVAILABLE, "the plugin failed", e));
    }
  }

  @Override
  public void close() {
    lookups.shutdown();
    volumes.values().forEach(ExecutorService::shutdown);
    releaseAll();
  }
}
