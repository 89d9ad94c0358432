package io.stripeline.hdfs.archive;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicyInfo;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.protocol.RollingUpgradeInfo;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorageReport;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.DataChecksum;
import org.apache.hadoop.util.Time;

/** One erasure-coding policy, whose blocks helpers make from the replicas. */
final class StripedLayout implements Layout {
  private static final long SHUN_MS = TimeUnit.MINUTES.toMillis(1);

  /** The NameNode gives out no more of one file's groups at once. */
  static final int GROUPS_IN_FLIGHT = 2;

  final Hdfs hdfs;
  final Deadline deadline;
  final ErasureCodingPolicy policy;
  final Helpers helpers;
  final ExecutorService threads = Executors.newCachedThreadPool(new Daemon.DaemonFactory());

  private final Map<StorageType, Racks> racks = new ConcurrentHashMap<>();
  private final Map<DatanodeInfo, Long> shunnedUntilMs = new ConcurrentHashMap<>();

  StripedLayout(Hdfs hdfs, Settings settings, Deadline deadline) throws IOException {
    this.hdfs = hdfs;
    this.deadline = deadline;
    policy = findPolicy(settings.policy);
    checkCluster();
    helpers = new Helpers(hdfs.fs.getConf(), settings.bytesPerSecond, deadline);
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
    RollingUpgradeInfo upgrade;
    try {
      live = hdfs.paced.getDatanodeStorageReport(HdfsConstants.DatanodeReportType.LIVE);
      upgrade = hdfs.paced.rollingUpgrade(HdfsConstants.RollingUpgradeAction.QUERY);
    } catch (AccessControlException e) {
      return; // For an ordinary user, each file's first group shows both before its data moves.
    }
    if (upgrade != null && !upgrade.isFinalized()) {
      throw new IOException(
          "a rolling upgrade keeps deleted replicas on the disks; finalize it first");
    }
    for (DatanodeStorageReport node : live) {
      for (StorageReport storage : node.getStorageReports()) {
        racksWith(storage.getStorage().getStorageType()).learn(node.getDatanodeInfo());
      }
    }
    long nodes = Arrays.stream(live).filter(node -> node.getDatanodeInfo().isInService()).count();
    if (nodes < units()) {
      throw new IOException(tooFewNodes(nodes));
    }
  }

  String tooFewNodes(long found) {
    return policy.getName()
        + " needs "
        + units()
        + " DataNodes, and "
        + found
        + " can take blocks; add nodes, or choose a narrower policy";
  }

  int units() {
    return policy.getNumDataUnits() + policy.getNumParityUnits();
  }

  /** The source's, in whole cells. */
  long blockBytes(HdfsFileStatus source) {
    return (source.getBlockSize() + policy.getCellSize() - 1)
        / policy.getCellSize()
        * policy.getCellSize();
  }

  /** Groups keep off this node for a while. */
  void shun(DatanodeInfo node) {
    shunnedUntilMs.put(node, Time.monotonicNow() + SHUN_MS);
  }

  DatanodeInfo[] shunned() {
    shunnedUntilMs.values().removeIf(untilMs -> untilMs <= Time.monotonicNow());
    return shunnedUntilMs.keySet().toArray(new DatanodeInfo[0]);
  }

  /** The measure is the nodes that have the file's kind of storage. */
  String rackFlawOf(HdfsFileStatus file, DatanodeInfo[] offered, List<DatanodeInfo> holders) {
    Racks measure = racksWith(storageOf(file));
    measure.learn(offered);
    return measure.flawOf(holders, policy.getNumParityUnits());
  }

  private Racks racksWith(StorageType storage) {
    return racks.computeIfAbsent(storage, type -> new Racks());
  }

  /** Null for a storage policy that HDFS ignores on a striped file. */
  private static StorageType storageOf(HdfsFileStatus file) {
    switch (file.getStoragePolicy()) {
      case HdfsConstants.BLOCK_STORAGE_POLICY_ID_UNSPECIFIED:
      case HdfsConstants.HOT_STORAGE_POLICY_ID:
        return StorageType.DISK;
      case HdfsConstants.COLD_STORAGE_POLICY_ID:
        return StorageType.ARCHIVE;
      case HdfsConstants.ALLSSD_STORAGE_POLICY_ID:
        return StorageType.SSD;
      default:
        return null;
    }
  }

  @Override
  public void checkSuits(HdfsFileStatus source) throws Skip {
    if (source.getErasureCodingPolicy() != null) {
      throw new Skip(
          "already_coded", "it is already coded, as " + source.getErasureCodingPolicy().getName());
    }
    long coded = footprintOf(source).bytes;
    long replicated = source.getLen() * source.getReplication();
    if (coded >= replicated) {
      throw new Skip(
          "would_not_shrink",
          "it would not shrink: "
              + Units.format(replicated)
              + " would become "
              + Units.format(coded));
    }
    if (storageOf(source) == null) {
      throw new Skip(
          "storage_policy",
          "a striped file cannot keep its storage policy; use HOT, COLD or ALL_SSD");
    }
  }

  @Override
  public Footprint footprintOf(HdfsFileStatus source) {
    return Footprint.striped(source.getLen(), blockBytes(source), policy);
  }

  @Override
  public long quotaToProve(HdfsFileStatus source) {
    long groups = (source.getLen() - 1) / (blockBytes(source) * policy.getNumDataUnits()) + 1;
    return groups > GROUPS_IN_FLIGHT ? groups * units() * blockBytes(source) : 0;
  }

  @Override
  public Writer create(String path, HdfsFileStatus source, DataChecksum.Type checksums)
      throws IOException {
    helpers.load();
    HdfsFileStatus created =
        hdfs.createPrivate(path, source.getReplication(), blockBytes(source), policy.getName());
    int chunkBytes = hdfs.getConf().createChecksum(null).getBytesPerChecksum();
    return new StripedWriter(this, created.getFileId(), checksums, chunkBytes);
  }

  @Override
  public String flawOf(HdfsLocatedFileStatus copy) {
    for (LocatedBlock located : copy.getLocatedBlocks().getLocatedBlocks()) {
      LocatedStripedBlock group = (LocatedStripedBlock) located;
      Map<Integer, DatanodeInfo> holders = new HashMap<>();
      for (int i = 0; i < group.getLocations().length; i++) {
        holders.put((int) group.getBlockIndices()[i], group.getLocations()[i]);
      }
      for (int index = 0; index < units(); index++) {
        boolean stored =
            StripedBlockUtil.getInternalBlockLength(group.getBlockSize(), policy, index) > 0;
        if (stored && (group.isCorrupt() || !holders.containsKey(index))) {
          return "the NameNode does not list block " + index + " of " + group.getBlock();
        }
      }
      if (new HashSet<>(holders.values()).size() < holders.size()) {
        return "two blocks of " + group.getBlock() + " are on one node";
      }
      String flaw = rackFlawOf(copy, group.getLocations(), new ArrayList<>(holders.values()));
      if (flaw != null) {
        return flaw;
      }
    }
    return null;
  }

  @Override
  public void close() {
    threads.shutdown();
    helpers.close();
  }
}
