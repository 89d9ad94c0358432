package io.stripeline.hdfs.client;

import static io.stripeline.hdfs.CheckedSettings.bad;
import static io.stripeline.hdfs.CheckedSettings.number;
import static io.stripeline.hdfs.CheckedSettings.timeoutMs;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.client.HdfsClientConfigKeys;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;

/**
 * The client's keys in hdfs-site.xml, checked. docs/hdfs-client.md describes each. Not for
 * applications.
 */
public final class ClientSettings {
  private static final String HELPER_PORT = "stripeline.client.helper.port";
  private static final String HELPER_PORT_OFFSET = "stripeline.client.helper.port.offset";
  private static final String HELPER_TIMEOUT = "stripeline.client.helper.timeout";
  private static final String DATANODE_TIMEOUT = "stripeline.client.datanode.timeout";
  private static final String STOCK_BELOW = "stripeline.client.stock.below.bytes";
  private static final String FOLLOW_FROM = "stripeline.client.follow.from.bytes";
  private static final String TLS_CA = "stripeline.client.tls.ca";
  private static final String LIBRARY_PATH = "stripeline.client.library.path";
  private static final String WRITES = "stripeline.client.writes";
  private static final String WRITE_REPLICATION = "stripeline.client.writes.replication";

  private static final int MAX_PORT = 65_535;

  final int helperTimeoutMs;
  final int datanodeTimeoutMs;
  final int stockBelowBytes;
  final int followFromBytes;
  public final String caFile;
  public final String libraryPath;
  final boolean writes;
  public final int writeReplication;
  private final int helperPort;
  private final int helperPortOffset;
  private final boolean dialsHostNames;

  /** Throws {@link IllegalArgumentException}, naming the key and the allowed values. */
  public ClientSettings(Configuration conf) {
    helperPort = number(conf, HELPER_PORT, 9893, 1, MAX_PORT);
    helperPortOffset = number(conf, HELPER_PORT_OFFSET, 0, -MAX_PORT, MAX_PORT);
    helperTimeoutMs = timeoutMs(conf, HELPER_TIMEOUT, 1, "60s");
    datanodeTimeoutMs = timeoutMs(conf, DATANODE_TIMEOUT, 2, "60s");
    stockBelowBytes = number(conf, STOCK_BELOW, 512 << 10, 0, Integer.MAX_VALUE);
    followFromBytes = number(conf, FOLLOW_FROM, 1 << 20, -1, Integer.MAX_VALUE);
    caFile = conf.getTrimmed(TLS_CA, "");
    libraryPath = conf.getTrimmed(LIBRARY_PATH, "");
    String takesWrites = conf.getTrimmed(WRITES, "true");
    writes = takesWrites.equalsIgnoreCase("true");
    if (!writes && !takesWrites.equalsIgnoreCase("false")) {
      throw bad(conf, WRITES, "true or false");
    }
    writeReplication = number(conf, WRITE_REPLICATION, 3, 1, 512);
    dialsHostNames = conf.getBoolean(HdfsClientConfigKeys.DFS_CLIENT_USE_DN_HOSTNAME, false);
    if (!conf.getTrimmed(HdfsClientConfigKeys.DFS_CLIENT_LOCAL_INTERFACES, "").isEmpty()) {
      throw bad(conf, HdfsClientConfigKeys.DFS_CLIENT_LOCAL_INTERFACES, "empty");
    }
  }

  /** Where the helper beside {@code node} takes reads. */
  public String helperOf(DatanodeInfo node) {
    String host = dialsHostNames ? node.getHostName() : node.getIpAddr();
    int port = helperPortOffset == 0 ? helperPort : node.getXferPort() + helperPortOffset;
    return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
  }
}
