package io.stripeline.hdfs.upkeep;

import io.stripeline.client.ErrorCode;
import io.stripeline.hdfs.drafts.Room;
import io.stripeline.hdfs.drafts.ShunnedNodes;
import io.stripeline.wire.ReadReply;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorageReport;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.Time;

/** The live DataNodes, as places for blocks that are made anew. Safe on any thread. */
final class Sites {
  private static final long FRESH_MS = 5000;

  private final ClientProtocol namenode;
  private final Map<DatanodeInfo, Long> givenBytes = new HashMap<>();
  private final ShunnedNodes shunned = new ShunnedNodes();
  private List<DatanodeStorageReport> reports = Collections.emptyList();
  private long staleAtMs = Long.MIN_VALUE;

  Sites(ClientProtocol namenode) {
    this.namenode = namenode;
  }

  /** As they are now. */
  synchronized List<DatanodeInfo> live() throws IOException {
    try {
      reports =
          Arrays.asList(namenode.getDatanodeStorageReport(HdfsConstants.DatanodeReportType.LIVE));
    } catch (AccessControlException e) {
      throw new IOException("only HDFS's superuser can do this; run it as that user", e);
    }
    staleAtMs = Time.monotonicNow() + FRESH_MS;
    return reports.stream()
        .map(DatanodeStorageReport::getDatanodeInfo)
        .collect(Collectors.toList());
  }

  /** Each name is a DataNode's id, its host or IP address, or either with its port. */
  Set<DatanodeInfo> named(List<String> names) throws IOException {
    List<DatanodeInfo> live = live();
    Set<DatanodeInfo> found = new LinkedHashSet<>();
    for (String name : names) {
      List<DatanodeInfo> matches =
          live.stream()
              .filter(node -> namesOf(node).anyMatch(name.trim()::equalsIgnoreCase))
              .collect(Collectors.toList());
      if (matches.size() != 1) {
        throw new IOException(
            (matches.isEmpty() ? "no live DataNode is " : "several DataNodes are ")
                + name
                + "; give the host:port that `hdfs dfsadmin -report` shows");
      }
      found.add(matches.get(0));
    }
    return found;
  }

  private static Stream<String> namesOf(DatanodeInfo node) {
    return Stream.of(
        node.getDatanodeUuid(),
        node.getHostName(),
        node.getHostName().split("\\.", 2)[0],
        node.getIpAddr(),
        node.getXferAddr(true),
        node.getXferAddr(false));
  }

  /**
   * A node for a block whose group's other blocks are on {@code others}, or null. It is in a rack
   * with as few of those as any other free node's. With {@code anyRack}, a fuller rack will do if
   * none there can take the block. Among equals, it has been given the least.
   */
  synchronized DatanodeInfo choose(
      StorageType storage,
      long bytes,
      List<DatanodeInfo> others,
      Predicate<DatanodeInfo> allowed,
      boolean anyRack)
      throws IOException {
    if (Time.monotonicNow() >= staleAtMs) {
      live();
    }
    Map<String, Integer> inRack = new HashMap<>();
    others.forEach(node -> inRack.merge(node.getNetworkLocation(), 1, Integer::sum));
    ToIntFunction<DatanodeInfo> crowding =
        node -> inRack.getOrDefault(node.getNetworkLocation(), 0);

    int leastCrowding = Integer.MAX_VALUE;
    List<DatanodeInfo> takers = new ArrayList<>();
    for (DatanodeStorageReport report : reports) {
      DatanodeInfo node = report.getDatanodeInfo();
      long room = Room.on(report, storage);
      if (!node.isInService() || room < 0 || others.contains(node)) {
        continue;
      }
      leastCrowding = Math.min(leastCrowding, crowding.applyAsInt(node));

      if (Room.suffices(room, bytes) && !shunned.contains(node) && allowed.test(node)) {
        takers.add(node);
      }
    }
    Collections.shuffle(takers);
    DatanodeInfo best =
        takers.stream()
            .min(
                Comparator.comparingInt(crowding)
                    .thenComparingLong(node -> givenBytes.getOrDefault(node, 0L)))
            .orElse(null);
    if (best == null || (!anyRack && crowding.applyAsInt(best) > leastCrowding)) {
      return null;
    }
    givenBytes.merge(best, bytes, Long::sum);
    return best;
  }

  /** If the reply blames the node itself, it is given nothing for a while. */
  synchronized void learn(DatanodeInfo target, ReadReply reply) {
    ErrorCode code = UpkeepCalls.codeOf(reply);
    if (reply.getUnreachableCount() > 0
        && (code == ErrorCode.UNAVAILABLE
            || code == ErrorCode.SWITCHED_OFF
            || code == ErrorCode.TIMED_OUT
            || code == ErrorCode.DISK)) {
      shunned.add(target);
    }
  }
}
