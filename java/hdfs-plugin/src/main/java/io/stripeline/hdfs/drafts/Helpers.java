package io.stripeline.hdfs.drafts;

import io.stripeline.client.BlockReads;
import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import io.stripeline.hdfs.client.ClientSettings;
import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.ReadCall;
import io.stripeline.wire.ReadReply;
import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.util.Time;

/**
 * Finds a helper to drive each call, and shares the job's bandwidth among the calls. Safe on any
 * thread.
 */
public final class Helpers implements Closeable {
  /** A driver is silent while it waits for a node to let go of what it has staged. */
  private static final int PATIENCE_MS = 30_000;

  private static final long REST_MS = TimeUnit.MINUTES.toMillis(1);
  private static final long LONGEST_CALL_MS = TimeUnit.DAYS.toMillis(1);
  private static final long BUSY_PAUSE_MS = 250;

  private static final long WRITER_BUSY_PATIENCE_MS = 2000;
  private static final long WRITER_CALL_MS = 15_000;
  private static final long WRITER_BYTES_PER_MS = 5000;

  /** Under a cap, as many calls run at once as get about this much each. */
  private static final long BYTES_PER_SECOND_PER_CALL = 32 << 20;

  private final ClientSettings settings;
  private final Card card;
  private final Deadline deadline;
  private final long busyPatienceMs;
  private final ToLongFunction<EncodeCall.Builder> longestCallMs;
  private final Semaphore turns;
  private final long bytesPerSecond;
  private final RateCap streamed;
  private final Map<String, Long> restsUntilMs = new ConcurrentHashMap<>();
  private volatile BlockReads library;

  public Helpers(Hdfs hdfs, long jobBytesPerSecond, Deadline deadline) throws IOException {
    this(hdfs, jobBytesPerSecond, deadline, TimeUnit.HOURS.toMillis(1));
  }

  /** A call waits up to {@code busyPatienceMs} for helpers that have no slot free. */
  public Helpers(Hdfs hdfs, long jobBytesPerSecond, Deadline deadline, long busyPatienceMs)
      throws IOException {
    this(hdfs, jobBytesPerSecond, deadline, busyPatienceMs, call -> LONGEST_CALL_MS);
  }

  /** A program waits for these calls, and can do without them. They wait little behind jobs. */
  public static Helpers forWriters(Hdfs hdfs) throws IOException {
    return new Helpers(
        hdfs,
        0,
        new Deadline(0),
        WRITER_BUSY_PATIENCE_MS,
        call -> WRITER_CALL_MS + call.getGroup().getDataBytes() / WRITER_BYTES_PER_MS);
  }

  private Helpers(
      Hdfs hdfs,
      long jobBytesPerSecond,
      Deadline deadline,
      long busyPatienceMs,
      ToLongFunction<EncodeCall.Builder> longestCallMs)
      throws IOException {
    this.busyPatienceMs = busyPatienceMs;
    this.longestCallMs = longestCallMs;
    card = hdfs.card;
    try {
      settings = new ClientSettings(hdfs.fs.getConf());
    } catch (IllegalArgumentException e) {
      throw new IOException(e.getMessage(), e);
    }
    this.deadline = deadline;
    long calls =
        jobBytesPerSecond == 0
            ? Integer.MAX_VALUE
            : Math.max(1, Math.min(1 << 20, jobBytesPerSecond / BYTES_PER_SECOND_PER_CALL));
    turns = new Semaphore((int) calls, true);
    bytesPerSecond = jobBytesPerSecond / calls;
    streamed = new RateCap(jobBytesPerSecond);
  }

  /** Before the first call. A dry run needs no library. */
  public synchronized void load() throws IOException {
    if (library == null) {
      library = BlockReads.open(settings.libraryPath, settings.caFile, PATIENCE_MS);
    }
  }

  /**
   * Returns the reply of the first of {@code drivers} that takes the call. Streamed bytes go to
   * {@code out}.
   */
  public ReadReply call(List<DatanodeInfo> drivers, EncodeCall.Builder call, byte[] out)
      throws IOException {
    return call(drivers, call, out, Helpers::isBusy);
  }

  /** The same for a caller that has other targets to choose from, and so waits for none. */
  public ReadReply callUnlessTargetIsBusy(List<DatanodeInfo> drivers, EncodeCall.Builder call)
      throws IOException {
    return call(
        drivers, call, new byte[0], reply -> isBusy(reply) && reply.getUnreachableCount() == 0);
  }

  private ReadReply call(
      List<DatanodeInfo> drivers,
      EncodeCall.Builder call,
      byte[] out,
      Predicate<ReadReply> mustWait)
      throws IOException {
    boolean hasTokens =
        call.getTargetsList().stream().anyMatch(target -> !target.getToken().isEmpty())
            || call.getSourcesList().stream().anyMatch(source -> !source.getToken().isEmpty());
    if (settings.caFile.isEmpty() && hasTokens) {
      throw new IOException(
          "block tokens are never sent in plaintext; set stripeline.client.tls.ca to the helpers' CA");
    }
    turns.acquireUninterruptibly();
    try {
      streamed.take(out.length);
      card.attachTo(call);
      long startMs = Time.monotonicNow();
      long giveUpMs = startMs + busyPatienceMs;
      ReadReply reply = callAny(drivers, call, out, mustWait);
      while (mustWait.test(reply) && Time.monotonicNow() < giveUpMs) {
        Deadline.sleep(BUSY_PAUSE_MS);
        reply = callAny(drivers, call, out, mustWait);
      }
      if (reply.hasError() && Time.monotonicNow() - startMs >= longestCallMs.applyAsLong(call)) {
        throw new IOException("the helpers took too long: " + reply.getError().getMessage());
      }
      return reply;
    } finally {
      turns.release();
    }
  }

  /** Null if the helper beside {@code node} answers, or else why not. */
  public String ping(DatanodeInfo node) {
    try {
      library.read(
          settings.helperOf(node),
          ReadCall.newBuilder().setProtocolVersion(Calls.PROTOCOL_VERSION).build(),
          new byte[0]);
      return null;
    } catch (CallException e) {
      return e.getMessage();
    }
  }

  private ReadReply callAny(
      List<DatanodeInfo> drivers,
      EncodeCall.Builder call,
      byte[] out,
      Predicate<ReadReply> mustWait)
      throws IOException {
    List<String> addresses =
        drivers.stream().map(settings::helperOf).distinct().collect(Collectors.toList());
    long now = Time.monotonicNow();
    Set<String> resting =
        addresses.stream()
            .filter(address -> now < restsUntilMs.getOrDefault(address, now))
            .collect(Collectors.toSet());
    addresses.sort(Comparator.comparing(resting::contains));
    ReadReply busy = null;
    String silence = "the group has no node";
    for (String address : addresses) {
      call.setBytesPerSecond(bytesPerSecond)
          .setDeadlineMs((int) deadline.millisLeft(longestCallMs.applyAsLong(call)));
      try {
        ReadReply reply = library.encode(address, call.build(), out);
        if (!mustWait.test(reply)) {
          return reply;
        }
        busy = reply;
      } catch (CallException e) {
        restsUntilMs.put(address, Time.monotonicNow() + REST_MS);
        silence = e.getMessage();
      }
    }
    if (busy == null) {
      throw new IOException("no helper answers; see `stripeline status`: " + silence);
    }
    return busy;
  }

  private static boolean isBusy(ReadReply reply) {
    return reply.getError().getCode() == ErrorCode.BUSY.number() && reply.getStoredCount() == 0;
  }

  @Override
  public void close() {
    if (library != null) {
      library.close();
    }
  }
}
