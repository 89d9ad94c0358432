package io.stripeline.hdfs.client;

import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.util.Time;

/**
 * What this JVM has found wrong with DataNodes, blocks and groups, so that later reads need not
 * find it again. A node or block rests, twice as long after each failure. Safe on any thread.
 */
final class Troubles {
  private static final long SHORTEST_REST_MS = TimeUnit.SECONDS.toMillis(5);
  private static final long LONGEST_REST_MS = TimeUnit.MINUTES.toMillis(5);
  private static final int MAX_ENTRIES = 10_000;

  private static final class Rest {
    final long lengthMs;
    final long untilMs;
    final boolean wasSilent;

    Rest(long lengthMs, boolean wasSilent) {
      this.wasSilent = wasSilent;
      this.lengthMs = lengthMs;
      untilMs = Time.monotonicNow() + lengthMs;
    }

    boolean isOver() {
      return Time.monotonicNow() >= untilMs;
    }
  }

  /** By a node's UUID, or by that and a block's id. */
  private static final Map<String, Rest> RESTS = new ConcurrentHashMap<>();

  private static final Map<ExtendedBlock, Boolean> DISPUTED = new ConcurrentHashMap<>();

  private Troubles() {}

  /** Whether the group's location number {@code i} is resting. */
  static boolean affect(LocatedStripedBlock group, int i) {
    if (RESTS.isEmpty()) {
      return false;
    }
    DatanodeInfo node = group.getLocations()[i];
    long blockId = group.getBlock().getBlockId() + group.getBlockIndices()[i];
    return isResting(node.getDatanodeUuid()) || isResting(keyOf(node, blockId));
  }

  /** Whether the node was silent when it was last tried, however long ago. */
  static boolean wasSilent(DatanodeInfo node) {
    Rest rest = RESTS.get(node.getDatanodeUuid());
    return rest != null && rest.wasSilent;
  }

  static void noteFailure(LocatedBlock copy, IOException failure) {
    boolean silent = failure instanceof SocketTimeoutException;
    boolean ofWholeNode = silent || failure instanceof SocketException;
    DatanodeInfo node = copy.getLocations()[0];
    makeRoom(RESTS);
    RESTS.compute(
        ofWholeNode ? node.getDatanodeUuid() : keyOf(node, copy.getBlock().getBlockId()),
        (key, rest) -> {
          if (rest == null) {
            return new Rest(SHORTEST_REST_MS, silent);
          }
          return rest.isOver()
              ? new Rest(Math.min(2 * rest.lengthMs, LONGEST_REST_MS), silent)
              : rest;
        });
  }

  static void noteSuccess(LocatedBlock copy) {
    if (!RESTS.isEmpty()) {
      RESTS.remove(copy.getLocations()[0].getDatanodeUuid());
    }
  }

  /** The group's blocks disagree, so stock's decoder must not have it. */
  static void noteDispute(LocatedStripedBlock group) {
    makeRoom(DISPUTED);
    DISPUTED.put(group.getBlock(), true);
  }

  static boolean isDisputed(LocatedStripedBlock group) {
    return DISPUTED.containsKey(group.getBlock());
  }

  static boolean areNone() {
    return DISPUTED.isEmpty() && RESTS.isEmpty();
  }

  private static boolean isResting(String key) {
    Rest rest = RESTS.get(key);
    return rest != null && !rest.isOver();
  }

  private static String keyOf(DatanodeInfo node, long blockId) {
    return node.getDatanodeUuid() + "/" + blockId;
  }

  private static void makeRoom(Map<?, ?> entries) {
    if (entries.size() >= MAX_ENTRIES) {
      entries.keySet().stream().findAny().ifPresent(entries::remove);
    }
  }
}
