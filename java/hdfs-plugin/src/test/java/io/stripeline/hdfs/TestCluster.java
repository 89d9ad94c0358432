package io.stripeline.hdfs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockManager;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockManagerTestUtil;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.io.erasurecode.ECSchema;

/**
 * A real HDFS in this JVM whose NameNode orders no repairs and no deletions. A test writes a file,
 * and gives a DataNode a task that leaves some blocks out; the originals stay, to compare with.
 */
final class TestCluster implements AutoCloseable {
  /** Nine for a group, and three to spare. */
  static final int DATANODES = 12;

  static final int CELL_BYTES = 64 * 1024;

  private static TestCluster shared;

  final Path directory = Files.createTempDirectory("stripeline");
  final MiniDFSCluster hdfs;
  private final AtomicInteger files = new AtomicInteger();

  /** A cluster with no plugin that lasts as long as the JVM. */
  static synchronized TestCluster shared() throws IOException {
    if (shared == null) {
      shared = new TestCluster(new HdfsConfiguration(), DATANODES);
      Path directory = shared.directory;
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> FileUtil.fullyDelete(directory.toFile())));
    }
    return shared;
  }

  /** Each DataNode has a DISK and an SSD volume, and expects a helper at {@link #socket}. */
  TestCluster(Configuration conf, int datanodes) throws IOException {
    conf.set(DFSConfigKeys.DFS_NAMENODE_REDUNDANCY_INTERVAL_SECONDS_KEY, "1h");
    conf.setBoolean(DFSConfigKeys.DFS_NAMENODE_REDUNDANCY_CONSIDERLOAD_KEY, false);
    conf.setInt(DFSConfigKeys.DFS_DATANODE_SCAN_PERIOD_HOURS_KEY, -1);
    conf.setInt(DFSConfigKeys.DFS_DATANODE_HANDLER_COUNT_KEY, 1);
    conf.set(DFSConfigKeys.DFS_DATANODE_DISK_CHECK_MIN_GAP_KEY, "0ms");
    Configuration[] overlays = new Configuration[datanodes];
    for (int i = 0; i < datanodes; i++) {
      overlays[i] = new Configuration(false);
      overlays[i].set(PluginSettings.SOCKET, directory.resolve(i + ".sock").toString());
    }
    hdfs =
        new MiniDFSCluster.Builder(conf, directory.resolve("hdfs").toFile())
            .numDataNodes(datanodes)
            .storageTypes(new StorageType[] {StorageType.DISK, StorageType.SSD})
            .dataNodeConfOverlays(overlays)
            .build();
    hdfs.waitActive();
  }

  static Path socket(DataNode datanode) {
    return Path.of(datanode.getConf().get(PluginSettings.SOCKET));
  }

  List<DataNode> datanodes() {
    return hdfs.getDataNodes();
  }

  /** Has the DataNodes remove the blocks of deleted files. */
  void carryOutDeletions() throws Exception {
    BlockManager blocks = hdfs.getNamesystem().getBlockManager();
    BlockManagerTestUtil.waitForMarkedDeleteQueueIsEmpty(blocks);
    while (blocks.getPendingDeletionBlocksCount() > 0) {
      BlockManagerTestUtil.computeInvalidationWork(blocks);
      hdfs.triggerHeartbeats();
    }
    // DataNodes remove them in the background.
    Thread.sleep(1000);
  }

  /** Writes an RS-6-3 group of two stripes and a part. */
  StripedGroup writeGroup() throws Exception {
    return writeGroup(6, 3, 15 * CELL_BYTES + 123);
  }

  StripedGroup writeGroup(int dataUnits, int parityUnits, int bytes) throws Exception {
    DistributedFileSystem fs = hdfs.getFileSystem();
    ErasureCodingPolicy[] wanted = {
      new ErasureCodingPolicy(new ECSchema("rs", dataUnits, parityUnits), CELL_BYTES)
    };
    String policy = fs.addErasureCodingPolicies(wanted)[0].getPolicy().getName();
    fs.enableErasureCodingPolicy(policy);

    int number = files.incrementAndGet();
    byte[] content = new byte[bytes];
    new Random(number).nextBytes(content);
    var path = new org.apache.hadoop.fs.Path("/file-" + number);
    try (var out = fs.createFile(path).ecPolicyName(policy).build()) {
      out.write(content);
    }
    return new StripedGroup(this, path.toString());
  }

  @Override
  public void close() {
    hdfs.shutdown();
    FileUtil.fullyDelete(directory.toFile());
  }
}
