package io.stripeline.hdfs.drafts;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.DataChecksum;

/** What the striped files of one job share: a policy, helpers and racks. Safe on any thread. */
public final class Striping implements Closeable {

  /** The NameNode gives out no more of one file's groups at once. */
  public static final int GROUPS_IN_FLIGHT = 2;

  final Hdfs hdfs;
  final Deadline deadline;
  final ErasureCodingPolicy policy;
  final Helpers helpers;
  final ShunnedNodes shunned = new ShunnedNodes();
  final ExecutorService threads = Executors.newCachedThreadPool(new Daemon.DaemonFactory());

  private final long rackMemoryMs;
  private final Map<StorageType, Racks> racks = new ConcurrentHashMap<>();

  /**
   * It closes {@code helpers}. A node counts towards the cluster's racks for {@code rackMemoryMs}
   * after it was last seen.
   */
  public Striping(
      Hdfs hdfs,
      ErasureCodingPolicy policy,
      Helpers helpers,
      Deadline deadline,
      long rackMemoryMs) {
    this.rackMemoryMs = rackMemoryMs;
    this.hdfs = hdfs;
    this.deadline = deadline;
    this.policy = policy;
    this.helpers = helpers;
  }

  public void learn(DatanodeInfo node, StorageType storage) {
    racksWith(storage).learn(node);
  }

  /** Creates the file that is to be a striped copy of {@code source}. */
  public StripedWriter create(String path, HdfsFileStatus source, DataChecksum.Type checksums)
      throws IOException {
    helpers.load();
    HdfsFileStatus created =
        hdfs.createPrivate(path, source.getReplication(), blockBytes(source), policy.getName());
    int chunkBytes = hdfs.getConf().createChecksum(null).getBytesPerChecksum();
    return new StripedWriter(this, created.getFileId(), checksums, chunkBytes);
  }

  public String tooFewNodes(long found) {
    return policy.getName()
        + " needs "
        + units()
        + " DataNodes, and "
        + found
        + " can take blocks; add nodes, or choose a narrower policy";
  }

  public int units() {
    return policy.getNumDataUnits() + policy.getNumParityUnits();
  }

  /** The source's, in whole cells. */
  public long blockBytes(HdfsFileStatus source) {
    return (source.getBlockSize() + policy.getCellSize() - 1)
        / policy.getCellSize()
        * policy.getCellSize();
  }

  /** The measure is the nodes that have the file's kind of storage. */
  String rackFlawOf(HdfsFileStatus file, DatanodeInfo[] offered, List<DatanodeInfo> holders) {
    Racks measure = racksWith(storageOf(file));
    measure.learn(offered);
    return measure.flawOf(holders, policy.getNumParityUnits());
  }

  private Racks racksWith(StorageType storage) {
    return racks.computeIfAbsent(storage, type -> new Racks(rackMemoryMs));
  }

  /** Null for a storage policy that HDFS ignores on a striped file. */
  public static StorageType storageOf(HdfsFileStatus file) {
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

  /** What keeps the NameNode's account of a closed copy from being safe, or null. */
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
