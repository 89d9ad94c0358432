package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.BlockReader;
import org.apache.hadoop.hdfs.ReadStatistics;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.util.Daemon;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a range of one file by its cells, all at once: each from its DataNode or, failing that,
 * through helpers. Safe on any thread.
 */
final class RangeReader {
  private static final Logger LOG = LoggerFactory.getLogger(RangeReader.class);
  private static final int MAX_THREADS = 64;

  /** As Hadoop counts a node in another rack. Where the helpers are is not known here. */
  private static final int PIPELINE_DISTANCE = 4;

  private static final Executor THREADS =
      new ThreadPoolExecutor(
          0,
          MAX_THREADS,
          60,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          new Daemon.DaemonFactory(),
          new ThreadPoolExecutor.CallerRunsPolicy());

  private final StockStream file;
  private final DirectReads direct;
  private final PipelinedReads pipelined;
  private final FileSystem.Statistics statistics;

  RangeReader(
      StockStream file,
      DirectReads direct,
      PipelinedReads pipelined,
      FileSystem.Statistics statistics) {
    this.file = file;
    this.direct = direct;
    this.pipelined = pipelined;
    this.statistics = statistics;
  }

  /**
   * Fills what remains of {@code out}, a range within the file, or returns false to leave all of it
   * to stock. The buffer's position stays, and nothing writes to it afterwards.
   */
  boolean read(long position, ByteBuffer out) throws IOException {
    if (!file.isClientOpen()) {
      return false;
    }
    checkInterrupt();
    List<Piece> pieces = new ArrayList<>();
    for (ByteBuffer rest = out.slice(); rest.hasRemaining(); ) {
      pieces.add(new Piece(file, position + rest.position(), rest));
    }
    if (pipelined.isResting()
        && !anyDisputed(pieces)
        && pieces.stream().anyMatch(piece -> piece.soundCopy() == null)) {
      ClientCounts.fellBack("remembered");
      return false;
    }
    boolean filled = readAll(pieces);
    checkInterrupt();
    if (!filled && anyDisputed(pieces)) {
      throw PipelinedReads.disputed(file, "helpers could not rebuild all of the range");
    }
    return filled;
  }

  private boolean readAll(List<Piece> pieces) throws IOException {
    Thread caller = Thread.currentThread();
    List<CompletableFuture<Runnable>> reads = new ArrayList<>();
    for (Piece piece : pieces) {
      Executor executor = reads.size() == pieces.size() - 1 ? Runnable::run : THREADS;
      reads.add(
          CompletableFuture.supplyAsync(
              () -> caller.isInterrupted() ? null : read(piece), executor));
    }
    try {
      CompletableFuture.allOf(reads.toArray(new CompletableFuture<?>[0])).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof IOException) {
        throw (IOException) e.getCause();
      }
      if (e.getCause() instanceof VirtualMachineError) {
        throw (VirtualMachineError) e.getCause();
      }
      // Such as a Hadoop whose block reader is made in another way.
      if (ClientCounts.fellBack("unknown_hadoop") == 1) {
        LOG.warn("A read goes the stock way, as may later ones", e.getCause());
      }
      return false;
    }
    if (reads.stream().anyMatch(read -> read.join() == null)) {
      return false;
    }
    reads.forEach(read -> read.join().run());
    return true;
  }

  private static boolean anyDisputed(List<Piece> pieces) {
    return pieces.stream().anyMatch(piece -> Troubles.isDisputed(piece.group));
  }

  private void checkInterrupt() throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("interrupted while reading " + file.path);
    }
  }

  /**
   * The contest that a positional read takes part in, or null. It must start in a block that the
   * NameNode knows to be lost, with nothing in its way that stock would stumble over.
   */
  Contest contestFor(long position, ByteBuffer out) throws IOException {
    Contest contest = pipelined.contestFor(out.remaining());
    if (contest == null || !file.isClientOpen()) {
      return null;
    }
    Piece first = new Piece(file, position, out.slice());
    boolean open =
        first.soundCopy() == null
            && IntStream.range(0, first.group.getLocations().length)
                .noneMatch(i -> Troubles.affect(first.group, i))
            && !isUnfitForStock(position, out.remaining());
    return open ? contest : null;
  }

  /** Whether some data block of the group at {@code position} is known not to be readable. */
  boolean isDegraded(long position) throws IOException {
    LocatedStripedBlock group = file.groupAt(position);
    BitSet sound = new BitSet();
    for (int i = 0; i < group.getLocations().length; i++) {
      if (!Troubles.affect(group, i)) {
        sound.set(group.getBlockIndices()[i]);
      }
    }
    long cells = (group.getBlockSize() - 1) / file.policy.getCellSize() + 1;
    return sound.nextClearBit(0) < Math.min(cells, file.policy.getNumDataUnits());
  }

  /** Whether Hadoop might decode the range from blocks that disagree, or wait for a silent node. */
  boolean isUnfitForStock(long position, long length) throws IOException {
    for (long at = position; at < position + length && !Troubles.areNone(); ) {
      LocatedStripedBlock group = file.groupAt(at);
      if (Troubles.isDisputed(group) || (!pipelined.isResting() && hasSilentDataNode(group))) {
        return true;
      }
      at = Math.max(at + 1, group.getStartOffset() + group.getBlockSize());
    }
    return false;
  }

  private boolean hasSilentDataNode(LocatedStripedBlock group) {
    return IntStream.range(0, group.getLocations().length)
        .filter(i -> group.getBlockIndices()[i] < file.policy.getNumDataUnits())
        .anyMatch(i -> Troubles.wasSilent(group.getLocations()[i]));
  }

  /** Returns what counts the bytes, which Hadoop does for the calling thread; or null. */
  private Runnable read(Piece piece) {
    try {
      BlockReader reader = direct.read(piece);
      if (reader != null) {
        return () -> count(piece.length, reader.getNetworkDistance(), reader.isShortCircuit());
      }
      return pipelined.read(piece) ? () -> count(piece.length, PIPELINE_DISTANCE, false) : null;
    } catch (IOException e) {
      throw new CompletionException(e);
    }
  }

  private void count(int bytes, int distance, boolean shortCircuit) {
    ReadStatistics ofStream = file.in.getReadStatistics();
    if (shortCircuit) {
      ofStream.addShortCircuitBytes(bytes);
    } else if (distance == 0) {
      ofStream.addLocalBytes(bytes);
    } else {
      ofStream.addRemoteBytes(bytes);
    }
    statistics.incrementBytesRead(bytes);
    statistics.incrementBytesReadByDistance(distance, bytes);
    statistics.incrementBytesReadErasureCoded(bytes);
  }
}
