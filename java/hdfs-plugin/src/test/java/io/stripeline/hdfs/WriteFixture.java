package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.archive.Jobs;
import io.stripeline.hdfs.client.StripelineFileSystem;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.writes.Overwriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.io.erasurecode.ECSchema;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;

/** One cluster for all tests of writes, and a writable RS-3-2 folder for each test. */
abstract class WriteFixture {
  static final int CELL = TestCluster.CELL_BYTES;
  static final int BLOCK = 4 * CELL;
  static final int GROUP = 3 * BLOCK;

  static TestCluster cluster;
  static DistributedFileSystem stock;

  private static RealHelpers helpers;
  private static java.nio.file.Path keys;
  private static int folders;

  final Path folder = new Path("/test-" + folders++);
  final Path file = new Path(folder, "file");
  final Random random = new Random(folders);
  StripelineFileSystem fs;

  @BeforeAll
  static void startCluster() throws Exception {
    keys = Files.createTempDirectory("stripeline");
    Configuration conf = new HdfsConfiguration();
    conf.set(DFSConfigKeys.DFS_DATANODE_PLUGINS_KEY, StripelinePlugin.class.getName());
    conf.set(PluginSettings.HELPER_TIMEOUT, "60s");
    conf.setInt(DFSConfigKeys.DFS_BLOCK_SIZE_KEY, BLOCK);
    conf.setInt(DFSConfigKeys.DFS_NAMENODE_MIN_BLOCK_SIZE_KEY, 0);
    conf.setInt(DFSConfigKeys.DFS_LIST_LIMIT, 4);
    conf.set(DFSConfigKeys.DFS_HEARTBEAT_INTERVAL_KEY, "1s");
    conf.setBoolean(DFSConfigKeys.DFS_NAMENODE_ACLS_ENABLED_KEY, true);
    conf.set("hadoop.security.key.provider.path", "jceks://file" + keys.resolve("keys"));
    cluster = new TestCluster(conf, 6);
    helpers = new RealHelpers();
    helpers.startCoordinator(cluster.directory);
    helpers.start(cluster);
    stock = cluster.hdfs.getFileSystem();
    ErasureCodingPolicy[] wanted = {new ErasureCodingPolicy(new ECSchema("rs", 3, 2), CELL)};
    String policy = stock.addErasureCodingPolicies(wanted)[0].getPolicy().getName();
    stock.enableErasureCodingPolicy(policy);
    stock.setErasureCodingPolicy(new Path("/"), policy);
    KeyProvider provider = cluster.hdfs.getNamesystem().getProvider();
    provider.createKey("key", KeyProvider.options(conf));
    provider.flush();
    // Each helper learns of the others with a heartbeat, and they beat once a second.
    Thread.sleep(3000);
  }

  @AfterAll
  static void stopCluster() throws Exception {
    helpers.close();
    cluster.close();
    FileUtil.fullyDelete(keys.toFile());
  }

  @BeforeEach
  void optIn() throws Exception {
    fs = connect(conf());
    stock.mkdirs(folder);
    assertEquals(0, tool("", "writable", folder).status());
  }

  @AfterEach
  void disconnect() throws IOException {
    fs.close();
  }

  static Configuration conf() {
    Configuration conf = new Configuration(stock.getConf());
    conf.set("fs.hdfs.impl", StripelineFileSystem.class.getName());
    conf.setInt("stripeline.client.helper.port.offset", helpers.readPortOffset());
    conf.set("stripeline.client.helper.timeout", "60s");
    conf.set("stripeline.client.datanode.timeout", "60s");
    conf.setInt("dfs.client.retry.window.base", 10);
    return conf;
  }

  /** For a client that finds no helper: DataNodes hang up on what they do not understand. */
  static Configuration withoutHelpers() {
    Configuration conf = conf();
    conf.setInt("stripeline.client.helper.port.offset", 0);
    conf.setInt("stripeline.client.helper.port", cluster.datanodes().get(0).getXferPort());
    return conf;
  }

  static StripelineFileSystem connect(Configuration conf) throws IOException {
    return (StripelineFileSystem) FileSystem.newInstance(stock.getUri(), conf);
  }

  static StripelineFileSystem connectAs(String user, String... groups) throws Exception {
    return UserGroupInformation.createUserForTesting(user, groups)
        .doAs((PrivilegedExceptionAction<StripelineFileSystem>) () -> connect(conf()));
  }

  static Jobs.Outcome tool(String input, Object... words) throws Exception {
    return Jobs.run(
        conf(),
        input,
        Stream.concat(Stream.of(words), Stream.of("--json")).map(Object::toString).toList());
  }

  byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    random.nextBytes(bytes);
    return bytes;
  }

  static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  /** By a stock client. */
  byte[] create(Path path, int count) throws IOException {
    byte[] content = bytes(count);
    try (var out = stock.create(path)) {
      out.write(content);
    }
    return content;
  }

  /** Changes {@code model} likewise. */
  void overwrite(Overwriter writer, byte[] model, int offset, int count) throws IOException {
    byte[] news = bytes(count);
    writer.write(offset, news, 0, count);
    System.arraycopy(news, 0, model, offset, count);
  }

  /** Leaves the write pending. */
  void overwrite(Path path, byte[] model, int offset, int count) throws IOException {
    try (Overwriter writer = fs.openForOverwrite(path)) {
      overwrite(writer, model, offset, count);
    }
  }

  static byte[] read(FileSystem from, Path path) throws IOException {
    try (var in = from.open(path)) {
      return in.readAllBytes();
    }
  }

  static List<String> names(FileSystem from, Path directory) throws IOException {
    return Stream.of(from.listStatus(directory)).map(each -> each.getPath().getName()).toList();
  }

  static List<LocatedBlock> groups(Path path) throws IOException {
    return stock
        .getClient()
        .getLocatedBlocks(path.toString(), 0, Long.MAX_VALUE)
        .getLocatedBlocks();
  }

  /** By every way of asking, through a client that has not written it. */
  void assertShows(Path path, byte[] content) throws IOException {
    try (FileSystem reader = connect(conf());
        var in = (HdfsDataInputStream) reader.open(path)) {
      assertEquals(content.length, in.getVisibleLength());
      assertArrayEquals(content, in.readAllBytes());
      byte[] again = new byte[content.length];
      in.readFully(0, again);
      assertArrayEquals(content, again);
      assertEquals(content.length, reader.getFileStatus(path).getLen());
      assertEquals(content.length, reader.listStatus(path)[0].getLen());
      FileStatus[] listed =
          reader.listStatus(path.getParent(), each -> each.getName().equals(path.getName()));
      assertEquals(content.length, listed[0].getLen());
    }
  }

  /** It is an ordinary striped file, and nothing else is in its directory. */
  void assertSettled(Path path, byte[] content) throws IOException {
    assertArrayEquals(content, read(stock, path));
    assertTrue(stock.getFileStatus(path).isErasureCoded());
    assertTrue(stock.isFileClosed(path));
    assertEquals(List.of(path.getName()), names(stock, path.getParent()));
    assertFalse(stock.listXAttrs(path).toString().contains("pending"));
    assertShows(path, content);
  }

  /** Until it is closed, reaching {@code step} throws an error whose message is "unforeseen". */
  static AutoCloseable failingAt(Step step, Function<String, ? extends Throwable> error) {
    Step.Listener before = Step.listener;
    Step.listener =
        reached -> {
          if (reached == step) {
            ExceptionUtils.rethrow(error.apply("unforeseen"));
          }
        };
    return () -> Step.listener = before;
  }

  void assertNoStripedDraft() throws IOException {
    for (var files = stock.listFiles(folder, true); files.hasNext(); ) {
      FileStatus each = files.next();
      assertEquals(each.getPath().getName().equals(file.getName()), each.isErasureCoded());
    }
  }

  static void assertRefused(String words, Executable call) {
    String message = assertThrows(Exception.class, call).getMessage();
    assertTrue(String.valueOf(message).contains(words), message);
  }
}
