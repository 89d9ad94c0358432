package io.stripeline.hdfs;

import static io.stripeline.hdfs.CheckedSettings.bad;
import static io.stripeline.hdfs.CheckedSettings.number;
import static io.stripeline.hdfs.CheckedSettings.timeoutMs;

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
    silenceLimitMs = timeoutMs(conf, HELPER_TIMEOUT, 10, "24h");
    repairTimeoutMs = timeoutMs(conf, REPAIR_TIMEOUT, 240, "24h");
    queueSize = number(conf, QUEUE_SIZE, 1000, 1, MAX_QUEUE_SIZE);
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
}
