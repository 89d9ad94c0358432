package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Room;
import io.stripeline.hdfs.drafts.ShunnedNodes;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.fs.XAttr;
import org.apache.hadoop.hdfs.XAttrHelper;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorageReport;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.Time;

/** The DataNodes that can take blocks. Safe on any thread. */
public final class Nodes {
  private static final long FRESH_MS = 2000;
  private static final long NO_FILE = 0;

  private final ClientProtocol namenode;
  private final ShunnedNodes shunned = new ShunnedNodes();
  private DatanodeStorageReport[] live;
  private long staleAtMs = Long.MIN_VALUE;

  Nodes(ClientProtocol namenode) {
    this.namenode = namenode;
  }

  public synchronized List<DatanodeStorageReport> live() throws IOException {
    if (Time.monotonicNow() >= staleAtMs) {
      try {
        if (live == null) {
          checkSuperuser();
        }
        live = namenode.getDatanodeStorageReport(HdfsConstants.DatanodeReportType.LIVE);
      } catch (AccessControlException e) {
        throw new AccessControlException(
            "only HDFS's superuser can thin files or guard them; run as that user");
      }
      staleAtMs = Time.monotonicNow() + FRESH_MS;
    }
    return Arrays.asList(live);
  }

  /**
   * With permissions off, the NameNode reports its nodes to anyone, yet hides other users'
   * snapshots, whose parity would then seem spare. It still refuses them a trusted attribute.
   */
  private void checkSuperuser() throws IOException {
    List<XAttr> trusted = XAttrHelper.buildXAttrAsList("trusted.stripeline");
    try {
      Attributes.extendedAttributes(namenode, Records.folderOf(NO_FILE), trusted);
    } catch (FileNotFoundException expected) {
      // The NameNode looks at the user before the path.
    }
  }

  /** Those in service that have this kind of storage. */
  public Spread spreadOver(StorageType storage, Shape shape, long blockBytes) throws IOException {
    Spread spread = new Spread(shape);
    for (DatanodeStorageReport report : live()) {
      DatanodeInfo node = report.getDatanodeInfo();
      long room = Room.on(report, storage);
      if (node.isInService() && room >= 0) {
        boolean answers = !shunned.contains(node);
        spread.add(node, answers, answers && Room.suffices(room, blockBytes));
      }
    }
    return spread;
  }

  /** It is given nothing for a while. */
  void shun(DatanodeInfo node) {
    shunned.add(node);
  }

  public void pardonAll() {
    shunned.clear();
  }
}
