package io.stripeline.hdfs.upkeep;

import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Walk;
import io.stripeline.hdfs.tools.Terminal;
import io.stripeline.hdfs.tools.Units;
import io.stripeline.hdfs.upkeep.CodedGroup.Replica;
import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.ReadReply;
import io.stripeline.wire.RepairRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline rehearse}. */
public final class Rehearse extends UpkeepTool {
  /** It looks at this many groups for each block, and takes the largest. */
  private static final int CHOICE = 50;

  private final Ledger rehearsed = new Ledger();
  private final Ledger failed = new Ledger();
  private final List<Double> seconds = Collections.synchronizedList(new ArrayList<>());
  private final AtomicLong bytes = new AtomicLong();
  private final Map<DatanodeInfo, Boolean> hasHelper = new ConcurrentHashMap<>();
  private final Map<String, String> hostsById = new HashMap<>();
  private UpkeepCalls calls;
  private Sites sites;
  private Set<DatanodeInfo> chosen;

  public Rehearse(Terminal terminal) {
    super(terminal);
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Rehearse(Terminal.standard()), arguments));
  }

  @Override
  protected boolean run(List<String> operands, JsonGenerator json) throws IOException {
    int blocks = count("--blocks", 5, 10_000);
    int jobs = count("--jobs", 1, MAX_JOBS);
    Path top = new Path(operands.isEmpty() ? "/" : operands.get(0));
    try (Hdfs hdfs = connect(top);
        UpkeepCalls helpers = new UpkeepCalls(hdfs, 0);
        Crew crew = new Crew(jobs)) {
      calls = helpers;
      sites = new Sites(hdfs.paced);
      chosen = has("--nodes") ? sites.named(valuesOf("--nodes")) : new HashSet<>(sites.live());
      chosen.forEach(node -> hostsById.put(node.getDatanodeUuid(), node.getHostName()));
      List<CodedGroup> groups = findGroups(hdfs, nameOf(hdfs, top), blocks);
      hdfs.card.show("rehearse", 0, bytes::get);
      long startMs = Time.monotonicNow();
      for (int number = 0; number < blocks; number++) {
        CodedGroup group = groups.get(number % groups.size());
        int turn = number / groups.size() + number % groups.size();
        crew.start(() -> rehearse(group, turn));
      }
      crew.finish();
      report(json, (Time.monotonicNow() - startMs) / 1000.0);
    }
    return failed.count() == 0;
  }

  private boolean takesPart(DatanodeInfo node) {
    return chosen.contains(node) && hasHelper.computeIfAbsent(node, calls::hasHelper);
  }

  private List<Replica> replicasOf(CodedGroup group) {
    return group.replicasWhere(replica -> takesPart(replica.node));
  }

  private List<CodedGroup> findGroups(Hdfs hdfs, String top, int blocks) throws IOException {
    List<CodedGroup> groups = new ArrayList<>();
    Walk.from(
        hdfs.paced,
        top,
        (path, entry) -> {
          if (!entry.isDirectory() && entry.getErasureCodingPolicy() != null) {
            CodedGroup.ofFile(hdfs, path).stream()
                .filter(
                    group -> CodedGroup.indicesOf(replicasOf(group)).size() > group.sourcesNeeded())
                .forEach(groups::add);
          }
          return groups.size() < CHOICE * blocks;
        });
    if (groups.isEmpty()) {
      throw new IOException(
          "no coded file under "
              + top
              + " has k+1 blocks of a group on the chosen nodes that have a helper; "
              + "choose more nodes, or write a file there, and see `stripeline doctor`");
    }
    groups.sort(Comparator.comparingLong(group -> -group.block.getNumBytes()));
    return groups;
  }

  private void rehearse(CodedGroup group, int turn) throws IOException {
    List<Replica> replicas = replicasOf(group);
    Replica original = replicas.get(turn % replicas.size());
    long blockBytes = group.bytesOf(original.index);
    List<DatanodeInfo> holders = CodedGroup.nodesOf(group.replicas);
    DatanodeInfo target =
        sites.choose(original.storage, blockBytes, holders, this::takesPart, true);
    if (target == null) {
      // Nothing is installed, so it may lie beside another block of its group.
      target =
          sites.choose(
              original.storage,
              blockBytes,
              Collections.emptyList(),
              node -> takesPart(node) && !group.has(original.index, node),
              true);
    }
    String name = group.blockAt(original.index).getBlockName();
    ReadReply reply =
        target == null
            ? null
            : calls.remake(EncodeCall.Upkeep.UPKEEP_REHEARSE, group, replicas, original, target);
    if (reply == null || reply.hasError()) {
      String reason =
          reply == null ? "no chosen node has room for it" : reply.getError().getMessage();
      failed.add(null, group, reason).put("block", name);
      say("FAILED " + name + ": " + reason);
    } else {
      record(group, name, blockBytes, reply.getRecord());
    }
  }

  private void record(CodedGroup group, String name, long blockBytes, RepairRecord record) {
    List<String> nodes =
        record.getRoute().getNodesList().stream().map(hostsById::get).collect(Collectors.toList());
    Map<String, Object> entry = rehearsed.add(null, group, null);
    entry.put("block", name);
    entry.put("bytes", blockBytes);
    entry.put("seconds", record.getSeconds());
    entry.put("scheme", record.getRoute().getScheme());
    entry.put("nodes", nodes);
    seconds.add(record.getSeconds());
    bytes.addAndGet(blockBytes);
    say(
        String.format(
            Locale.ROOT,
            "%s: %s in %.2f s, by a %s of %d nodes, matches the original",
            name,
            Units.format(blockBytes),
            record.getSeconds(),
            record.getRoute().getScheme(),
            nodes.size()));
  }

  private void report(JsonGenerator json, double elapsed) throws IOException {
    Collections.sort(seconds);
    double median = seconds.isEmpty() ? 0 : seconds.get(seconds.size() / 2);
    writeField(json, "rehearsed", rehearsed.entries());
    writeField(json, "failed", failed.entries());
    json.writeNumberField("median_seconds", median);
    json.writeNumberField("seconds", elapsed);
    say(
        String.format(
            Locale.ROOT,
            "Rebuilt %d blocks (%s) in %.2f s, with a median of %.2f s; %d failed. Nothing was installed.",
            rehearsed.count(),
            Units.format(bytes.get()),
            elapsed,
            median,
            failed.count()));
    say("`stripeline explain BLOCK` shows a block's path and what it waited for.");
  }
}
