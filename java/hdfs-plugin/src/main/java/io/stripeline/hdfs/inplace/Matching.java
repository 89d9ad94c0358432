package io.stripeline.hdfs.inplace;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;

/**
 * Gives as many blocks as possible a node of their own, with a cap on each rack. A maximum flow.
 */
final class Matching {
  private static final Object SINK = new Object();

  /** Between blocks, by number, then nodes, then racks, by name. */
  private final Map<Object, Map<Object, Integer>> capacity = new HashMap<>();

  private Matching() {}

  /** For each block one of its candidates, or null. */
  static List<DatanodeInfo> of(List<List<DatanodeInfo>> candidates, int perRack) {
    Matching flow = new Matching();
    for (int block = 0; block < candidates.size(); block++) {
      for (DatanodeInfo node : candidates.get(block)) {
        flow.edgesOf(block).put(node, 1);
        flow.edgesOf(node).put(node.getNetworkLocation(), 1);
        flow.edgesOf(node.getNetworkLocation()).put(SINK, perRack);
      }
    }
    for (int block = 0; block < candidates.size(); block++) {
      flow.push(block, new HashSet<>());
    }
    List<DatanodeInfo> chosen = new ArrayList<>();
    for (int block = 0; block < candidates.size(); block++) {
      Map<Object, Integer> edges = flow.edgesOf(block);
      chosen.add(
          candidates.get(block).stream()
              .filter(node -> edges.get(node) == 0)
              .findAny()
              .orElse(null));
    }
    return chosen;
  }

  private Map<Object, Integer> edgesOf(Object vertex) {
    return capacity.computeIfAbsent(vertex, key -> new LinkedHashMap<>());
  }

  private boolean push(Object vertex, Set<Object> visited) {
    if (vertex == SINK) {
      return true;
    }
    if (visited.add(vertex)) {
      for (Map.Entry<Object, Integer> edge : edgesOf(vertex).entrySet()) {
        if (edge.getValue() > 0 && push(edge.getKey(), visited)) {
          edge.setValue(edge.getValue() - 1);
          edgesOf(edge.getKey()).merge(vertex, 1, Integer::sum);
          return true;
        }
      }
    }
    return false;
  }
}
