package io.stripeline.hdfs.drafts;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.thirdparty.com.google.common.cache.CacheBuilder;

/** The cluster's racks, as far as this user can know them. Safe on any thread. */
final class Racks {
  private final Map<String, DatanodeInfo> nodes;

  /** A node that is not seen for {@code memoryMs} is taken to have left. */
  Racks(long memoryMs) {
    nodes =
        CacheBuilder.newBuilder()
            .expireAfterWrite(memoryMs, TimeUnit.MILLISECONDS)
            .<String, DatanodeInfo>build()
            .asMap();
  }

  void learn(DatanodeInfo... seen) {
    for (DatanodeInfo node : seen) {
      if (node.isInService()) {
        nodes.put(node.getDatanodeUuid(), node);
      }
    }
  }

  /** Returns what is wrong if a group on these nodes survives fewer rack failures than it could. */
  String flawOf(List<DatanodeInfo> holders, int parityBlocks) {
    List<DatanodeInfo> known = new ArrayList<>(nodes.values());
    int possible =
        failuresSurvived(spread(known, Math.min(holders.size(), known.size())), parityBlocks);
    int actual = failuresSurvived(holders, parityBlocks);
    return known.size() < holders.size() || actual >= possible
        ? null
        : "a group would survive "
            + actual
            + " rack failures, where this cluster allows "
            + possible
            + "; see that every rack has room";
  }

  /** The first {@code count} that come from taking a node of each rack in turn. */
  static List<DatanodeInfo> spread(List<DatanodeInfo> candidates, int count) {
    Map<String, Integer> seen = new HashMap<>();
    Map<DatanodeInfo, Integer> turns = new HashMap<>();
    for (DatanodeInfo node : candidates) {
      turns.put(node, seen.merge(node.getNetworkLocation(), 1, Integer::sum));
    }
    return candidates.stream()
        .sorted(Comparator.comparing(turns::get))
        .limit(count)
        .collect(Collectors.toList());
  }

  static int failuresSurvived(List<DatanodeInfo> holders, int parityBlocks) {
    Map<String, Integer> blocks = new HashMap<>();
    holders.forEach(node -> blocks.merge(node.getNetworkLocation(), 1, Integer::sum));
    List<Integer> fullestFirst = new ArrayList<>(blocks.values());
    fullestFirst.sort(Comparator.reverseOrder());
    int failures = 0;
    for (int lost = 0; failures < fullestFirst.size(); failures++) {
      lost += fullestFirst.get(failures);
      if (lost > parityBlocks) {
        break;
      }
    }
    return failures;
  }
}
