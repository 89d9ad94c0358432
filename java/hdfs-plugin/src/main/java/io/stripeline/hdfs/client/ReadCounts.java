package io.stripeline.hdfs.client;

import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.hadoop.fs.GlobalStorageStatistics;
import org.apache.hadoop.fs.StorageStatistics;

/** What became of this JVM's degraded reads, as Hadoop's storage statistics named "stripeline". */
final class ReadCounts extends StorageStatistics {
  private static final Map<String, Long> COUNTS = new ConcurrentSkipListMap<>();

  static {
    GlobalStorageStatistics.INSTANCE.put("stripeline", ReadCounts::new);
  }

  private ReadCounts() {
    super("stripeline");
  }

  static void pipelined() {
    COUNTS.merge("pipelined", 1L, Long::sum);
  }

  static void failed() {
    COUNTS.merge("failed", 1L, Long::sum);
  }

  /** Returns how often that has been the reason. */
  static long fellBack(String reason) {
    return COUNTS.merge("fell_back." + reason, 1L, Long::sum);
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
