package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Helpers;
import io.stripeline.hdfs.drafts.Skip;
import io.stripeline.hdfs.drafts.StripedWriter;
import io.stripeline.hdfs.drafts.Striping;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicyInfo;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorageReport;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.DataChecksum;

/** One erasure-coding policy, whose blocks helpers make from the replicas. */
final class StripedLayout implements Layout {
  private final Hdfs hdfs;
  private final ErasureCodingPolicy policy;
  private final Striping striping;

  StripedLayout(Hdfs hdfs, Settings settings, Deadline deadline) throws IOException {
    this.hdfs = hdfs;
    policy = findPolicy(settings.policy);
    Helpers helpers = new Helpers(hdfs, settings.bytesPerSecond, deadline);
    striping = new Striping(hdfs, policy, helpers, deadline, Long.MAX_VALUE);
    checkCluster();
  }

  private ErasureCodingPolicy findPolicy(String name) throws IOException {
    List<String> enabled = new ArrayList<>();
    for (ErasureCodingPolicyInfo info : hdfs.paced.getErasureCodingPolicies()) {
      String known = info.getPolicy().getName();
      boolean named = known.equalsIgnoreCase(name) || known.equalsIgnoreCase(name + "-1024k");
      if (named && info.isEnabled()) {
        return info.getPolicy();
      } else if (named) {
        throw new IOException(
            "the policy "
                + known
                + " is disabled; run `hdfs ec -enablePolicy -policy "
                + known
                + "`");
      } else if (info.isEnabled()) {
        enabled.add(known);
      }
    }
    throw new IOException(
        "HDFS has no policy " + name + "; those enabled are " + String.join(", ", enabled));
  }

  private void checkCluster() throws IOException {
    DatanodeStorageReport[] live;
    try {
      live = hdfs.paced.getDatanodeStorageReport(HdfsConstants.DatanodeReportType.LIVE);
      Preflight.checkNoUpgrade(hdfs);
    } catch (AccessControlException e) {
      return; // For an ordinary user, each file's first group shows both before its data moves.
    }
    for (DatanodeStorageReport node : live) {
      for (StorageReport storage : node.getStorageReports()) {
        striping.learn(node.getDatanodeInfo(), storage.getStorage().getStorageType());
      }
    }
    long nodes = Arrays.stream(live).filter(node -> node.getDatanodeInfo().isInService()).count();
    if (nodes < striping.units()) {
      throw new IOException(striping.tooFewNodes(nodes));
    }
  }

  @Override
  public void checkSuits(HdfsFileStatus source) throws Skip {
    Rules.checkWorthCoding(source, footprintOf(source));
  }

  @Override
  public Footprint footprintOf(HdfsFileStatus source) {
    return Footprint.striped(source.getLen(), striping.blockBytes(source), policy);
  }

  @Override
  public long quotaToProve(HdfsFileStatus source) {
    long groups =
        (source.getLen() - 1) / (striping.blockBytes(source) * policy.getNumDataUnits()) + 1;
    return groups > Striping.GROUPS_IN_FLIGHT
        ? groups * striping.units() * striping.blockBytes(source)
        : 0;
  }

  @Override
  public Writer create(String path, HdfsFileStatus source, DataChecksum.Type checksums)
      throws IOException {
    StripedWriter writer = striping.create(path, source, checksums);
    return new Writer() {
      @Override
      public long fileId() {
        return writer.fileId();
      }

      @Override
      public void fill(HdfsLocatedFileStatus from, LongConsumer progress) throws IOException {
        writer.fill(from, progress);
      }

      @Override
      public void close() {
        writer.close();
      }
    };
  }

  @Override
  public String flawOf(HdfsLocatedFileStatus copy) {
    return striping.flawOf(copy);
  }

  @Override
  public void close() {
    striping.close();
  }
}
