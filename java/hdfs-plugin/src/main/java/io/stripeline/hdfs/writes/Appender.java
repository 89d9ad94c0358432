package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.channels.ClosedChannelException;
import java.util.EnumSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.io.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of a stream after its first flush, or all of an append. Bytes go to replicated tails of
 * one group each, and each full tail is folded in while the next fills. Safe on any thread.
 */
public final class Appender extends OutputStream {
  private static final Logger LOG = LoggerFactory.getLogger(Appender.class);

  private final Writes writes;
  private final Claim claim;
  private final long groupBytes;
  private long groups;
  private long position;
  private long admittedEnd;
  private long tailEnd;
  private DFSOutputStream tail;
  private Boolean dropsBehind;
  private Future<?> folding = CompletableFuture.completedFuture(null);
  private Throwable failure;
  private boolean closed;

  /** The claim's folder is empty, its file closed, and one more group admitted. */
  Appender(Writes writes, Claim claim, HdfsLocatedFileStatus file) throws IOException {
    this.writes = writes;
    this.claim = claim;
    groupBytes = file.getBlockSize() * file.getErasureCodingPolicy().getNumDataUnits();
    groups = file.getLocatedBlocks().locatedBlockCount() + 1L;
    position = file.getLen();
    admittedEnd = position + groupBytes;
    claim.vouchFor(position, file.getLocatedBlocks().getLastLocatedBlock());
  }

  public synchronized long position() {
    return position;
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] buffer, int offset, int length) throws IOException {
    checkOpen();
    if (offset < 0 || length < 0 || offset > buffer.length - length) {
      throw new ArrayIndexOutOfBoundsException();
    }
    admit(position + length);
    try {
      for (int done = 0; done < length; ) {
        if (tail == null) {
          startTail();
        }
        int count = (int) Math.min(length - done, tailEnd - position);
        tail.write(buffer, offset + done, count);
        done += count;
        position += count;
        if (position == tailEnd) {
          endTail();
          foldInBackground();
        }
      }
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  /** Refuses a write that starts tails which could never be committed. */
  private void admit(long end) throws IOException {
    if (end <= admittedEnd) {
      return;
    }
    long tails = (end - admittedEnd - 1) / groupBytes + 1;
    Admission.checkGroups(claim.hdfs, claim.name(), groups + tails);
    HdfsLocatedFileStatus file = claim.file();
    long lastStart = admittedEnd + (tails - 1) * groupBytes;
    // What is not yet written needs room itself, as well as for its copy.
    Admission.checkRoomForCopy(claim, file, 2 * lastStart - file.getLen() - position);
    groups += tails;
    admittedEnd += tails * groupBytes;
  }

  private void checkOpen() throws IOException {
    if (failure != null) {
      throw new IOException(Terminal.describe(failure), failure);
    }
    if (closed) {
      throw new ClosedChannelException();
    }
  }

  private void startTail() throws IOException {
    tail = claim.createPart(Contents.TAIL + position);
    tailEnd = position + groupBytes;
    if (dropsBehind != null) {
      tail.setDropBehind(dropsBehind);
    }
    Step.TAIL_CREATED.reached();
  }

  /** Closing syncs it. */
  private void endTail() throws IOException {
    tail.close();
    tail = null;
    Step.TAIL_ENDED.reached();
  }

  /** A writer that is faster than the folds waits, so at most two tails are replicated. */
  private void foldInBackground() throws IOException {
    awaitFold();
    long end = position;
    folding = writes.background.submit(() -> new Fold(writes, claim, new CommitReport()).run(end));
  }

  private void awaitFold() throws InterruptedIOException {
    try {
      folding.get();
    } catch (InterruptedException e) {
      throw Deadline.interrupted();
    } catch (ExecutionException e) {
      LOG.warn("A tail of {} stays replicated for now", claim.name(), e.getCause());
    }
  }

  /** With null it is an hflush. Threads wait for the DataNodes side by side, as with stock. */
  public void sync(EnumSet<HdfsDataOutputStream.SyncFlag> flags) throws IOException {
    DFSOutputStream flushed;
    synchronized (this) {
      checkOpen();
      flushed = tail;
    }
    try {
      if (flushed != null && flags == null) {
        flushed.hflush();
      } else if (flushed != null) {
        flushed.hsync(flags);
      }
    } catch (Throwable e) {
      synchronized (this) {
        // Another thread may have ended that tail, and so synced it.
        if (tail == flushed || failure != null) {
          failure = failure != null || e instanceof InterruptedIOException ? failure : e;
          throw e;
        }
      }
    }
  }

  public synchronized int replication() throws IOException {
    checkOpen();
    return tail == null ? writes.settings.writeReplication : tail.getCurrentBlockReplication();
  }

  public synchronized void setDropBehind(Boolean drops) throws IOException {
    dropsBehind = drops;
    if (tail != null) {
      tail.setDropBehind(drops);
    }
  }

  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    try {
      checkOpen();
      if (tail != null) {
        endTail();
      }
      awaitFold();
    } catch (Throwable e) {
      failure = e;
      IOUtils.closeStreams(tail, this::awaitFold, claim);
      throw e;
    } finally {
      closed = true;
    }
    writes.finish(claim, new CommitReport(), false);
  }
}
