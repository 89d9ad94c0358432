package io.stripeline.hdfs.client;

import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.hadoop.fs.GlobalStorageStatistics;
import org.apache.hadoop.fs.StorageStatistics;

/**
 * What became of this JVM's degraded reads and writes, as Hadoop's storage statistics named
 * "stripeline". Not for applications.
 */
public final class ClientCounts extends StorageStatistics {
  private static final Map<String, Long> COUNTS = new ConcurrentSkipListMap<>();

  static {
    GlobalStorageStatistics.INSTANCE.put("stripeline", ClientCounts::new);
  }

  private ClientCounts() {
    super("stripeline");
  }

  /** Returns the new count. */
  public static long count(String key) {
    return COUNTS.merge(key, 1L, Long::sum);
  }

  static void pipelined() {
    count("pipelined");
  }

  static void failed() {
    count("failed");
  }

  /** Returns how often that has been the reason. */
  static long fellBack(String reason) {
    return count("fell_back." + reason);
  }

  @Override
  public Iterator<LongStatistic> getLongStatistics() {
    return COUNTS.entrySet().stream()
        .map(count -> new LongStatistic(count.getKey(), count.getValue()))
        .iterator();
  }

  @Override
  public Long getLong(String key) {
    return COUNTS.get(key);
  }

  @Override
  public boolean isTracked(String key) {
    return COUNTS.containsKey(key);
  }

  @Override
  public void reset() {
    COUNTS.clear();
  }
}
