package io.stripeline.hdfs.inplace;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorageReport;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.Time;

/** The DataNodes that can take blocks. Safe on any thread. */
public final class Nodes {
  private static final long FRESH_MS = 2000;
  private static final long SHUN_MS = TimeUnit.MINUTES.toMillis(1);

  /** As HDFS leaves on a storage that it writes to. */
  private static final int SPARE_BLOCKS = 2;

  private final ClientProtocol namenode;
  private final Map<DatanodeInfo, Long> shunnedUntilMs = new ConcurrentHashMap<>();
  private DatanodeStorageReport[] live;
  private long staleAtMs = Long.MIN_VALUE;

  Nodes(ClientProtocol namenode) {
    this.namenode = namenode;
  }

  public synchronized List<DatanodeStorageReport> live() throws IOException {
    if (Time.monotonicNow() >= staleAtMs) {
      try {
        live = namenode.getDatanodeStorageReport(HdfsConstants.DatanodeReportType.LIVE);
      } catch (AccessControlException e) {
        throw new AccessControlException(
            "only HDFS's superuser can thin files or guard them; run as that user");
      }
      staleAtMs = Time.monotonicNow() + FRESH_MS;
    }
    return Arrays.asList(live);
  }

  /** Those in service that have this kind of storage. */
  public Spread spreadOver(StorageType storage, Shape shape, long blockBytes) throws IOException {
    shunnedUntilMs.values().removeIf(untilMs -> untilMs <= Time.monotonicNow());
    Spread spread = new Spread(shape);
    for (DatanodeStorageReport report : live()) {
      DatanodeInfo node = report.getDatanodeInfo();
      long room =
          Arrays.stream(report.getStorageReports())
              .filter(each -> !each.isFailed() && each.getStorage().getStorageType() == storage)
              .mapToLong(StorageReport::getRemaining)
              .max()
              .orElse(-1);
      if (node.isInService() && room >= 0) {
        boolean answers = !shunnedUntilMs.containsKey(node);
        spread.add(node, answers, answers && room >= SPARE_BLOCKS * blockBytes);
      }
    }
    return spread;
  }

  /** It is given nothing for a while. */
  void shun(DatanodeInfo node) {
    shunnedUntilMs.put(node, Time.monotonicNow() + SHUN_MS);
  }

  public void pardonAll() {
    shunnedUntilMs.clear();
  }
}
