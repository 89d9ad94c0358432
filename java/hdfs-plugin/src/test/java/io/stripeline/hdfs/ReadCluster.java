package io.stripeline.hdfs;

import static org.apache.hadoop.test.MetricsAsserts.getLongCounter;
import static org.apache.hadoop.test.MetricsAsserts.getMetrics;

import io.stripeline.hdfs.client.StripelineFileSystem;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.GlobalStorageStatistics;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StorageStatistics;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.FinalizedReplica;
import org.apache.hadoop.hdfs.server.datanode.LocalReplica;
import org.apache.hadoop.io.erasurecode.ECSchema;

/** HDFS with helpers and a coordinator, in which every file is RS-6-3 and nothing is repaired. */
final class ReadCluster implements AutoCloseable {
  static final int CELL = TestCluster.CELL_BYTES;
  static final int STRIPE = 6 * CELL;
  static final int GROUP = 16 * STRIPE;
  static final String ZONE = "/zone";

  final DistributedFileSystem stock;
  private final java.nio.file.Path keys = Files.createTempDirectory("stripeline").resolve("keys");
  private final RealHelpers helpers = new RealHelpers();
  private final TestCluster cluster;

  ReadCluster() throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.set(DFSConfigKeys.DFS_DATANODE_PLUGINS_KEY, StripelinePlugin.class.getName());
    conf.set(PluginSettings.HELPER_TIMEOUT, "60s");
    conf.setInt(DFSConfigKeys.DFS_BLOCK_SIZE_KEY, GROUP / 6);
    conf.set("hadoop.security.key.provider.path", "jceks://file" + keys);
    cluster = new TestCluster(conf, 9);
    helpers.startCoordinator(cluster.directory);
    helpers.start(cluster);
    stock = cluster.hdfs.getFileSystem();

    ErasureCodingPolicy[] wanted = {new ErasureCodingPolicy(new ECSchema("rs", 6, 3), CELL)};
    String policy = stock.addErasureCodingPolicies(wanted)[0].getPolicy().getName();
    stock.enableErasureCodingPolicy(policy);
    stock.setErasureCodingPolicy(new Path("/"), policy);
    KeyProvider provider = cluster.hdfs.getNamesystem().getProvider();
    provider.createKey("key", KeyProvider.options(conf));
    provider.flush();
    stock.mkdirs(new Path(ZONE));
    stock.createEncryptionZone(new Path(ZONE), "key");
    awaitHelpersKnowEachOther();
  }

  /** How many pieces this JVM has had rebuilt by helpers. */
  static long pipelined() {
    return count("pipelined");
  }

  static long count(String key) {
    StorageStatistics counts = GlobalStorageStatistics.INSTANCE.get("stripeline");
    return counts == null || !counts.isTracked(key) ? 0 : counts.getLong(key);
  }

  /** A client's settings, with our file system. */
  Configuration conf() {
    Configuration conf = new Configuration(stock.getConf());
    conf.set("fs.hdfs.impl", StripelineFileSystem.class.getName());
    conf.setInt("stripeline.client.helper.port.offset", helpers.readPortOffset());
    // So that a slow machine fails no test.
    conf.set("stripeline.client.helper.timeout", "60s");
    conf.set("stripeline.client.datanode.timeout", "60s");
    conf.setInt("stripeline.client.stock.below.bytes", 0);
    return conf;
  }

  FileSystem connect(Configuration conf) throws IOException {
    return FileSystem.newInstance(stock.getUri(), conf);
  }

  byte[] write(Path path, int bytes) throws Exception {
    byte[] content = new byte[bytes];
    new Random(path.hashCode()).nextBytes(content);
    try (var out = stock.create(path)) {
      out.write(content);
    }
    for (LocatedBlock group : groups(path)) {
      long blocks = Math.min(6, (group.getBlockSize() + CELL - 1) / CELL) + 3;
      Await.until(
          "every block is reported",
          () ->
              stock
                      .getClient()
                      .getLocatedBlocks(name(path), group.getStartOffset(), 1)
                      .get(0)
                      .getLocations()
                      .length
                  == blocks);
    }
    return content;
  }

  /** Deletes these blocks of every group, and waits until the NameNode lists them no more. */
  void lose(Path path, int... indices) throws Exception {
    forEachReplica(
        path,
        indices,
        (datanode, block) -> {
          datanode
              .getFSDataset()
              .invalidate(block.getBlockPoolId(), new Block[] {block.getLocalBlock()});
          Await.until("the replica is gone", () -> Blocks.replicaOf(datanode, block) == null);
        });
    Await.until(
        "the NameNode knows",
        () -> {
          cluster.hdfs.triggerDeletionReports();
          return IntStream.of(indices).noneMatch(index -> isListed(path, index));
        });
  }

  /** Changes a byte in each cell of these blocks, and tells nobody. */
  void rot(Path path, int... indices) throws Exception {
    forEachReplica(
        path,
        indices,
        (datanode, block) -> {
          try (var file = new RandomAccessFile(replica(datanode, block).getBlockFile(), "rw")) {
            for (long at = 0; at < file.length(); at += CELL) {
              file.seek(at);
              int old = file.read();
              file.seek(at);
              file.write(~old);
            }
          }
        });
  }

  /** Gives a block of a one-group file the bytes and checksums of the same block of another. */
  void swapIn(Path path, Path other, int index) throws Exception {
    int[] only = {index};
    forEachReplica(
        other,
        only,
        (fromNode, from) ->
            forEachReplica(
                path,
                only,
                (toNode, to) -> {
                  LocalReplica source = replica(fromNode, from);
                  LocalReplica target = replica(toNode, to);
                  Files.write(
                      target.getBlockFile().toPath(),
                      Files.readAllBytes(source.getBlockFile().toPath()));
                  Files.write(
                      target.getMetaFile().toPath(),
                      Files.readAllBytes(source.getMetaFile().toPath()));
                  // The DataNode serves this one from memory.
                  ((FinalizedReplica) target)
                      .setLastPartialChunkChecksum(
                          ((FinalizedReplica) source).getLastPartialChunkChecksum());
                }));
  }

  /** The bytes of each block and of its checksum file, in the order of groups and indices. */
  List<byte[]> blockFiles(Path path) throws Exception {
    List<byte[]> files = new ArrayList<>();
    forEachReplica(
        path,
        IntStream.range(0, 9).toArray(),
        (datanode, block) -> {
          files.add(Files.readAllBytes(replica(datanode, block).getBlockFile().toPath()));
          files.add(Files.readAllBytes(replica(datanode, block).getMetaFile().toPath()));
        });
    return files;
  }

  /** As if a one-group file had been closed with this length. */
  void setRecordedLength(Path path, long bytes) {
    cluster
        .hdfs
        .getNamesystem()
        .getBlockManager()
        .getStoredBlock(groups(path).get(0).getBlock().getLocalBlock())
        .setNumBytes(bytes);
  }

  /** The second shows that each DataNode has taken in the answer to the first. */
  void triggerHeartbeats() throws IOException {
    cluster.hdfs.triggerHeartbeats();
    cluster.hdfs.triggerHeartbeats();
  }

  long blocksWritten() {
    return cluster.datanodes().stream()
        .mapToLong(node -> getLongCounter("BlocksWritten", getMetrics(node.getMetrics().name())))
        .sum();
  }

  boolean isListed(Path path, int index) {
    return groups(path).stream()
        .map(group -> ((LocatedStripedBlock) group).getBlockIndices())
        .anyMatch(listed -> IntStream.range(0, listed.length).anyMatch(i -> listed[i] == index));
  }

  private interface ReplicaAction {
    void run(DataNode datanode, ExtendedBlock block) throws Exception;
  }

  private void forEachReplica(Path path, int[] indices, ReplicaAction action) throws Exception {
    for (LocatedBlock group : groups(path)) {
      for (int index : indices) {
        ExtendedBlock block =
            new ExtendedBlock(
                group.getBlock().getBlockPoolId(),
                group.getBlock().getBlockId() + index,
                0,
                group.getBlock().getGenerationStamp());
        for (DataNode datanode : cluster.datanodes()) {
          if (replica(datanode, block) != null) {
            action.run(datanode, block);
          }
        }
      }
    }
  }

  private static LocalReplica replica(DataNode datanode, ExtendedBlock block) {
    return (LocalReplica) Blocks.replicaOf(datanode, block);
  }

  private List<LocatedBlock> groups(Path path) {
    try {
      return stock.getClient().getLocatedBlocks(name(path), 0, Long.MAX_VALUE).getLocatedBlocks();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String name(Path path) {
    return stock.makeQualified(path).toUri().getPath();
  }

  /** Each learns of the others with a heartbeat, and they beat once a second. */
  private void awaitHelpersKnowEachOther() throws Exception {
    Path path = new Path("/first");
    write(path, STRIPE);
    lose(path, 0, 1, 2);
    long before = pipelined();
    try (FileSystem fs = connect(conf());
        var in = fs.open(path)) {
      Await.until(
          "a read is pipelined", () -> in.read(0, new byte[1], 0, 1) == 1 && pipelined() > before);
    }
    Thread.sleep(3000);
  }

  @Override
  public void close() throws IOException {
    helpers.close();
    cluster.close();
    FileUtil.fullyDelete(keys.getParent().toFile());
  }
}
