package io.stripeline.hdfs;

import static io.stripeline.hdfs.FakeHelperFixture.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.client.ErrorCode;
import io.stripeline.client.HelperLink;
import io.stripeline.wire.RepairResult;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DNConf;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.security.SaslPropertiesResolver;
import org.junit.jupiter.api.Test;

/** A helper without TLS would bypass Kerberos, block tokens, SASL and wire encryption. */
class SecureClusterTest {
  @Test
  void staysStockExactlyWhileTheHelperHasNoTls() throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.setBoolean(DFSConfigKeys.DFS_BLOCK_ACCESS_TOKEN_ENABLE_KEY, true);
    conf.set(DFSConfigKeys.DFS_DATANODE_PLUGINS_KEY, StripelinePlugin.class.getName());
    try (TestCluster cluster = new TestCluster(conf, 4);
        CapturedLog log = new CapturedLog()) {
      StripedGroup group = cluster.writeGroup(2, 1, 3 * TestCluster.CELL_BYTES);
      DataNode node = group.spares.get(0);
      PluginMXBean status = DataNodes.plugin(node);
      // The NameNode's word is enough.
      node.getConf().setBoolean(DFSConfigKeys.DFS_BLOCK_ACCESS_TOKEN_ENABLE_KEY, false);

      try (FakeHelper helper = attach(node, false)) {
        assertEquals("block tokens", helper.hello.getProtection());
        assertEquals("secure_cluster", status.getStockReason());
        helper.stage(group.ref(0)).assertFailed(ErrorCode.UNAVAILABLE);

        group.without(0).to(node).submit();
        group.awaitExactCopy(node, 0);
        Map<String, Long> counts = Map.of("repairs.fell_back.secure_cluster", 1L);
        Await.until("the helper hears", () -> helper.tally.getCountsMap().equals(counts));
        assertEquals(0, helper.unread());
        helper.open(group.ref(0)).assertFailed(ErrorCode.UNAVAILABLE);
        byte[] token = WritableUtils.toByteArray(group.token(0));
        helper.openForClient(group.ref(0), token).assertFailed(ErrorCode.UNAVAILABLE);
        log.assertHas("protected by block tokens, and helper fake has no TLS. Set tls_ca");
      }
      String beans = jmx(node);
      assertTrue(beans.contains("\"io.stripeline:type=Plugin\""), beans);
      assertTrue(beans.contains("\"StockTasks\" : 1"), beans);
      assertTrue(beans.contains("repairs.fell_back.secure_cluster"), beans);

      try (FakeHelper helper = attach(node, true)) {
        assertEquals("", helper.hello.getStockReason());
        assertEquals("", status.getStockReason());
        helper.release(helper.open(group.ref(0)).handle()).assertSucceeded();

        StripedGroup next = cluster.writeGroup(2, 1, 3 * TestCluster.CELL_BYTES);
        next.without(1).to(node).submit();
        helper.answer(helper.nextRepair(), result(RepairResult.Outcome.OUTCOME_DUPLICATE));
        Await.until("the task ends", () -> status.getDuplicateTasks() == 1);
        assertEquals(1, status.getStockTasks());
      }

      try (FakeHelper helper = attach(node, false)) {
        helper.open(group.ref(0)).assertFailed(ErrorCode.UNAVAILABLE);
      }
    }
  }

  @Test
  void saslOrWireEncryptionAloneIsProtection() throws Exception {
    DataNode node = TestCluster.shared().datanodes().get(0);
    assertEquals("", protection(node));
    assertEquals("wire encryption", protectionWith(node, "encryptDataTransfer", true));
    assertEquals("SASL", protectionWith(node, "saslPropsResolver", new SaslPropertiesResolver()));
  }

  private static FakeHelper attach(DataNode node, boolean tls) throws Exception {
    PluginMXBean status = DataNodes.plugin(node);
    Await.until("the last helper is gone", () -> !status.isAttached());
    FakeHelper helper = new FakeHelper(TestCluster.socket(node), tls);
    Await.until("the plugin attaches", status::isAttached);
    return helper;
  }

  private static String protectionWith(DataNode node, String name, Object value) throws Exception {
    var field = new PrivateField<>(DNConf.class, name, Object.class);
    Object before = field.get(node.getDnConf());
    field.set(node.getDnConf(), value);
    try {
      return protection(node);
    } finally {
      field.set(node.getDnConf(), before);
    }
  }

  private static String protection(DataNode node) {
    try (HelperLink neverStarted = new HelperLink("", 1000)) {
      return new LocalNode(node, neverStarted).hello().orElseThrow().getProtection();
    }
  }

  private static String jmx(DataNode node) throws Exception {
    URI page = URI.create("http://127.0.0.1:" + node.getInfoPort() + "/jmx?qry=io.stripeline:*");
    try (InputStream in = page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
