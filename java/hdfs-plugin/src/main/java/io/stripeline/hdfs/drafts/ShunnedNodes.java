package io.stripeline.hdfs.drafts;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.util.Time;

/** DataNodes that have failed a job, and so are given no block for a while. Safe on any thread. */
public final class ShunnedNodes {
  private static final long SHUN_MS = TimeUnit.MINUTES.toMillis(1);

  private final Map<DatanodeInfo, Long> untilMs = new ConcurrentHashMap<>();

  public void add(DatanodeInfo node) {
    untilMs.put(node, Time.monotonicNow() + SHUN_MS);
  }

  public boolean contains(DatanodeInfo node) {
    return Time.monotonicNow() < untilMs.getOrDefault(node, Long.MIN_VALUE);
  }

  DatanodeInfo[] toArray() {
    untilMs.values().removeIf(endMs -> endMs <= Time.monotonicNow());
    return untilMs.keySet().toArray(new DatanodeInfo[0]);
  }

  public void clear() {
    untilMs.clear();
  }
}
