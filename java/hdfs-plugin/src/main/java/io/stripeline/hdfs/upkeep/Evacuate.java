package io.stripeline.hdfs.upkeep;

import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.tools.Terminal;
import io.stripeline.hdfs.tools.Units;
import io.stripeline.hdfs.upkeep.CodedGroup.Replica;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline evacuate}. */
public final class Evacuate extends UpkeepTool {
  /** HDFS copies blocks too, so a list goes stale. It is used for the longer of these times. */
  private static final long LEAST_PASS_MS = 10_000;

  private static final int PASS_PER_LISTING = 30;

  private final AtomicLong rebuilt = new AtomicLong();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicLong settledBytes = new AtomicLong(); // Also those that HDFS had copied.
  private final Ledger left = new Ledger();
  private final Set<Long> taken = new HashSet<>();
  private Sites sites;
  private Mover mover;
  private NodeBlocks blocks;
  private Set<DatanodeInfo> leaving;

  public Evacuate(Terminal terminal) {
    super(terminal);
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Evacuate(Terminal.standard()), arguments));
  }

  @Override
  protected boolean run(List<String> operands, JsonGenerator json) throws IOException {
    if (operands.isEmpty()) {
      throw new WrongUsage("name the DataNode that is leaving");
    }
    long waitMs = amount("--wait", Units::millis, 0, "a time such as 5min");
    int jobs = count("--jobs", 0, MAX_JOBS);
    // A large node's list passes Hadoop's limit of 128 MiB.
    getConf().setInt("ipc.maximum.response.length", 0);
    try (Hdfs hdfs = connect(new Path("/"));
        UpkeepCalls calls = new UpkeepCalls(hdfs, 0)) {
      sites = new Sites(hdfs.paced);
      leaving = sites.named(operands);
      mover = new Mover(calls, sites);
      blocks = new NodeBlocks(hdfs, calls.tokens().namenode);
      awaitDecommissioning(waitMs);
      long startMs = Time.monotonicNow();
      try (Crew crew = new Crew(jobs > 0 ? jobs : Math.min(sites.live().size(), MAX_JOBS))) {
        drain(hdfs, crew);
      }
      report(json, (Time.monotonicNow() - startMs) / 1000.0);
    }
    return left.count() == 0;
  }

  private void awaitDecommissioning(long waitMs) throws IOException {
    Deadline.Condition begun =
        () ->
            sites.live().stream()
                .filter(leaving::contains)
                .allMatch(node -> node.isDecommissionInProgress() || node.isDecommissioned());
    if (waitMs > 0) {
      terminal.err.println("Waiting for the decommissioning to begin.");
    }
    if (!Deadline.await(waitMs, begun)) {
      throw new IOException(
          "not all of "
              + leaving
              + " are being decommissioned; add them to the file that dfs.hosts.exclude "
              + "names, and run `hdfs dfsadmin -refreshNodes`");
    }
  }

  private void drain(Hdfs hdfs, Crew crew) throws IOException {
    for (boolean started = true; started; ) {
      long startMs = Time.monotonicNow();
      List<List<CodedGroup>> groups = stranded();
      long endMs =
          startMs + Math.max(LEAST_PASS_MS, PASS_PER_LISTING * (Time.monotonicNow() - startMs));
      if (taken.isEmpty()) {
        long total =
            groups.stream().map(readings -> readings.get(0)).mapToLong(this::strandedBytes).sum();
        say("Rebuilding " + Units.format(total) + " in " + groups.size() + " groups.");
        hdfs.card.show("evacuate", total, settledBytes::get);
      }
      started = false;
      for (Iterator<List<CodedGroup>> next = groups.iterator();
          next.hasNext() && (!started || Time.monotonicNow() < endMs); ) {
        started |= start(crew, next.next());
      }
      if (!started) {
        groups.forEach(
            readings ->
                leave(readings.get(0), "its group has lost a block, whose repair comes first"));
      }
    }
    crew.finish();
  }

  /** Those that are yet to be taken up. None once the nodes have left, died or been called back. */
  private List<List<CodedGroup>> stranded() throws IOException {
    Map<String, DatanodeInfo> liveById = new HashMap<>();
    sites.live().forEach(node -> liveById.put(node.getDatanodeUuid(), node));
    Map<Long, List<CodedGroup>> groups = new HashMap<>();
    for (DatanodeInfo node : liveById.values()) {
      if (leaving.contains(node) && node.isDecommissionInProgress()) {
        blocks
            .on(node, liveById)
            .forEach(readings -> groups.put(readings.get(0).block.getBlockId(), readings));
      }
    }
    groups.keySet().removeIf(taken::contains);
    List<List<CodedGroup>> stranded = new ArrayList<>(groups.values());
    stranded.removeIf(readings -> strandedBytes(readings.get(0)) == 0);
    Collections.shuffle(stranded);
    return stranded;
  }

  private long strandedBytes(CodedGroup group) {
    return Mover.strandedOn(leaving, group).stream()
        .mapToLong(each -> group.bytesOf(each.index))
        .sum();
  }

  private boolean start(Crew crew, List<CodedGroup> readings) throws IOException {
    List<CodedGroup> whole =
        readings.stream().filter(CodedGroup::isWhole).collect(Collectors.toList());
    if (whole.isEmpty()) {
      return false;
    }
    taken.add(whole.get(0).block.getBlockId());
    crew.start(() -> move(whole));
    return true;
  }

  private void move(List<CodedGroup> readings) {
    CodedGroup group = readings.get(0);
    for (Replica original : Mover.strandedOn(leaving, group)) {
      try {
        if (mover.move(readings, original)) {
          rebuilt.incrementAndGet();
          bytes.addAndGet(group.bytesOf(original.index));
        }
        settledBytes.addAndGet(group.bytesOf(original.index));
      } catch (IOException e) {
        leave(group, Terminal.describe(e));
      }
    }
  }

  private void leave(CodedGroup group, String reason) {
    left.add(null, group, reason);
    say("left to HDFS: " + group.block.getBlockName() + ": " + reason);
  }

  private void report(JsonGenerator json, double seconds) throws IOException {
    json.writeNumberField("rebuilt", rebuilt.get());
    json.writeNumberField("bytes", bytes.get());
    json.writeNumberField("seconds", seconds);
    writeField(json, "left", left.entries());
    say(
        String.format(
            Locale.ROOT,
            "Rebuilt %d blocks (%s) in %.1f s, and left %d to HDFS.",
            rebuilt.get(),
            Units.format(bytes.get()),
            seconds,
            left.count()));
    say("Stop the node only once `hdfs dfsadmin -report` shows it as Decommissioned.");
  }
}
