package io.stripeline.hdfs.inplace;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;

/**
 * Where a stripe's blocks may lie: each on its own node and, unless the cluster has one rack, no
 * more in a rack than the stripe can lose.
 */
public final class Spread {
  private final Shape shape;
  private final Map<String, Integer> rackSizes = new HashMap<>();
  private final Set<DatanodeInfo> keepers = new HashSet<>();
  private final List<DatanodeInfo> takers = new ArrayList<>();

  Spread(Shape shape) {
    this.shape = shape;
  }

  void add(DatanodeInfo node, boolean canKeep, boolean canTake) {
    rackSizes.merge(node.getNetworkLocation(), 1, Integer::sum);
    if (canKeep) {
      keepers.add(node);
    }
    if (canTake) {
      takers.add(node);
    }
  }

  public boolean hasRoom() {
    return !takers.isEmpty();
  }

  private int mostInRack() {
    return rackSizes.size() == 1 ? shape.units() : shape.parityUnits;
  }

  private int placesWith(int perRack) {
    return rackSizes.values().stream().mapToInt(size -> Math.min(size, perRack)).sum();
  }

  /** Null if a whole stripe fits. */
  public String flaw() {
    int nodes = placesWith(Integer.MAX_VALUE);
    if (nodes < shape.units()) {
      return shape
          + " needs "
          + shape.units()
          + " DataNodes, and "
          + nodes
          + " can take blocks; add nodes, or choose a narrower policy";
    }
    return placesWith(mostInRack()) >= shape.units()
        ? null
        : "the "
            + rackSizes.size()
            + " racks cannot hold "
            + shape.units()
            + " blocks with at most "
            + shape.parityUnits
            + " in each, so a rack's failure would lose data; add racks, or choose a policy with more parity";
  }

  /**
   * Chooses for each block one of its nodes, over as many racks as leave every block in place. A
   * block that gets null must be copied.
   */
  List<DatanodeInfo> chooseSurvivors(List<List<DatanodeInfo>> replicas) {
    List<List<DatanodeInfo>> candidates = new ArrayList<>();
    for (List<DatanodeInfo> nodes : replicas) {
      List<DatanodeInfo> usable =
          nodes.stream().filter(keepers::contains).collect(Collectors.toList());
      Collections.shuffle(usable);
      candidates.add(usable);
    }
    for (int perRack = 1; ; perRack++) {
      if (perRack < mostInRack() && placesWith(perRack) < shape.units()) {
        continue;
      }
      List<DatanodeInfo> chosen = Matching.of(candidates, perRack);
      if (perRack == mostInRack() || !chosen.contains(null)) {
        return chosen;
      }
    }
  }

  /** Whether a block on this node is too near {@code others}, the nodes of the stripe's rest. */
  public boolean isCrowded(DatanodeInfo node, List<DatanodeInfo> others) {
    return others.contains(node) || inRack(node, others) >= mostInRack();
  }

  /**
   * The node farthest from {@code others}, even if that is crowded, or null if none has room. It
   * prefers one that is not {@code busy}, and never is one of {@code barred}.
   */
  public DatanodeInfo bestPlace(
      List<DatanodeInfo> others, Collection<DatanodeInfo> busy, Collection<DatanodeInfo> barred) {
    List<DatanodeInfo> candidates = new ArrayList<>(takers);
    candidates.removeAll(barred);
    Collections.shuffle(candidates);
    return candidates.stream()
        .min(
            Comparator.<DatanodeInfo>comparingInt(node -> Collections.frequency(others, node))
                .thenComparing(node -> isCrowded(node, others))
                .thenComparingLong(node -> inRack(node, others))
                .thenComparing(busy::contains))
        .orElse(null);
  }

  private static long inRack(DatanodeInfo node, List<DatanodeInfo> others) {
    return others.stream()
        .filter(other -> other.getNetworkLocation().equals(node.getNetworkLocation()))
        .count();
  }
}
