package io.stripeline.hdfs;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSConfigKeys;

/** The plugin's keys in hdfs-site.xml, checked. */
final class PluginSettings {
  static final String SOCKET = "dfs.datanode.stripeline.socket";
  static final String HELPER_TIMEOUT = "dfs.datanode.stripeline.helper.timeout";
  static final String REPAIR_TIMEOUT = "dfs.datanode.stripeline.repair.timeout";
  static final String QUEUE_SIZE = "dfs.datanode.stripeline.queue.size";
  static final String LIBRARY_PATH = "dfs.datanode.stripeline.library.path";
  static final String PENDING_TIMEOUT =
      DFSConfigKeys.DFS_NAMENODE_RECONSTRUCTION_PENDING_TIMEOUT_SEC_KEY;

  // The NameNode looks for late tasks once in each pending timeout, and at least this often.
  private static final long NAMENODE_RECHECK_MS = TimeUnit.MINUTES.toMillis(5);
  private static final int MAX_SOCKET_PATH_BYTES = 107;
  private static final int MIN_TIMEOUT_MS = 500;
  private static final long MAX_TIMEOUT_MS = TimeUnit.HOURS.toMillis(24);
  private static final int MAX_QUEUE_SIZE = 100_000;

  final String socketPath;
  final int silenceLimitMs;
  final int repairTimeoutMs;
  final int queueSize;
  final String libraryPath;

  /** Hadoop's own setting, which the plugin obeys too. */
  final int concurrentRepairs;

  /** From a task's arrival until it is due, which is shortly before the NameNode's timeout. */
  final long dueMs;

  /** How long a repair that is due may go without advancing. */
  final long stallLimitMs;

  /** From a task's arrival until the NameNode has surely taken it back. */
  final long reissuedMs;

  /** Throws {@link IllegalArgumentException}, naming the file, the key and the allowed values. */
  PluginSettings(Configuration conf) {
    socketPath = conf.getTrimmed(SOCKET, "/run/stripeline/helper.sock");
    if (!socketPath.startsWith("/")
        || socketPath.getBytes(StandardCharsets.UTF_8).length > MAX_SOCKET_PATH_BYTES) {
      throw bad(conf, SOCKET, "an absolute path of at most " + MAX_SOCKET_PATH_BYTES + " bytes");
    }
    silenceLimitMs = timeoutMs(conf, HELPER_TIMEOUT, 10);
    repairTimeoutMs = timeoutMs(conf, REPAIR_TIMEOUT, 240);
    queueSize = queueSize(conf);
    concurrentRepairs =
        conf.getInt(
            DFSConfigKeys.DFS_DN_EC_RECONSTRUCTION_THREADS_KEY,
            DFSConfigKeys.DFS_DN_EC_RECONSTRUCTION_THREADS_DEFAULT);
    long pendingMs = pendingTimeoutMs(conf);
    dueMs = pendingMs * 4 / 5;
    stallLimitMs = Math.max(pendingMs - dueMs, silenceLimitMs);
    reissuedMs = pendingMs + Math.min(pendingMs, NAMENODE_RECHECK_MS);
    libraryPath = conf.getTrimmed(LIBRARY_PATH, "");
    if (!libraryPath.isEmpty() && !new File(libraryPath).exists()) {
      throw bad(conf, LIBRARY_PATH, "the path of libstripeline.so or of its directory");
    }
  }

  private static int timeoutMs(Configuration conf, String key, long defaultSeconds) {
    String allowed = "a time from 500ms to 24h, such as " + defaultSeconds + "s";
    long valueMs;
    try {
      valueMs = conf.getTimeDuration(key, defaultSeconds, TimeUnit.SECONDS, TimeUnit.MILLISECONDS);
    } catch (NumberFormatException e) {
      throw bad(conf, key, allowed);
    }
    if (valueMs < MIN_TIMEOUT_MS || valueMs > MAX_TIMEOUT_MS) {
      throw bad(conf, key, allowed);
    }
    return (int) valueMs;
  }

  /** As the NameNode reads it. */
  private static long pendingTimeoutMs(Configuration conf) {
    int standard = DFSConfigKeys.DFS_NAMENODE_RECONSTRUCTION_PENDING_TIMEOUT_SEC_DEFAULT;
    try {
      int seconds = conf.getInt(PENDING_TIMEOUT, standard);
      return TimeUnit.SECONDS.toMillis(seconds > 0 ? seconds : standard);
    } catch (NumberFormatException e) {
      throw bad(conf, PENDING_TIMEOUT, "a whole number of seconds");
    }
  }

  private static int queueSize(Configuration conf) {
    String allowed = "a whole number from 1 to " + MAX_QUEUE_SIZE;
    int value;
    try {
      value = conf.getInt(QUEUE_SIZE, 1000);
    } catch (NumberFormatException e) {
      throw bad(conf, QUEUE_SIZE, allowed);
    }
    if (value < 1 || value > MAX_QUEUE_SIZE) {
      throw bad(conf, QUEUE_SIZE, allowed);
    }
    return value;
  }

  private static IllegalArgumentException bad(Configuration conf, String key, String allowed) {
    String[] sources = conf.getPropertySources(key);
    String file = sources == null || sources.length == 0 ? "hdfs-site.xml" : sources[0];
    return new IllegalArgumentException(
        String.format("%s: %s is \"%s\", but must be %s", file, key, conf.get(key), allowed));
  }
}
