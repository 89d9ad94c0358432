package io.stripeline.hdfs.client;

import java.io.IOException;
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
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.BlockReader;
import org.apache.hadoop.hdfs.ReadStatistics;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.util.Daemon;

/**
 * Reads a range of one file by its cells, all at once: each from its DataNode or, failing that,
 * through helpers. Safe on any thread.
 */
final class RangeReader {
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
    List<Piece> pieces = new ArrayList<>();
    for (ByteBuffer rest = out.slice(); rest.hasRemaining(); ) {
      pieces.add(new Piece(file, position + rest.position(), rest));
    }
    boolean disputed = pieces.stream().anyMatch(piece -> Troubles.isDisputed(piece.group));
    if (!disputed
        && pipelined.isResting()
        && pieces.stream().anyMatch(piece -> piece.soundCopy() == null)) {
      ReadCounts.fellBack("remembered");
      return false;
    }

    List<CompletableFuture<Runnable>> reads = new ArrayList<>();
    for (Piece piece : pieces) {
      boolean last = reads.size() == pieces.size() - 1;
      reads.add(CompletableFuture.supplyAsync(() -> read(piece), last ? Runnable::run : THREADS));
    }
    try {
      CompletableFuture.allOf(reads.toArray(new CompletableFuture<?>[0])).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof IOException) {
        throw (IOException) e.getCause();
      }
      // Such as a Hadoop whose block reader is made in another way.
      ReadCounts.fellBack("unknown_hadoop");
      return false;
    }
    if (reads.stream().anyMatch(read -> read.join() == null)) {
      return false;
    }
    reads.forEach(read -> read.join().run());
    return true;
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

  /** Whether the range touches a group whose blocks are known to disagree. */
  boolean isDisputed(long position, long length) throws IOException {
    for (long at = position; at < position + length && Troubles.knowOfDisputes(); ) {
      LocatedStripedBlock group = file.groupAt(at);
      if (Troubles.isDisputed(group)) {
        return true;
      }
      at = Math.max(at + 1, group.getStartOffset() + group.getBlockSize());
    }
    return false;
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
