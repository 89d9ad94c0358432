package io.stripeline.hdfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.client.ErrorCode;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DNConf;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.security.SaslPropertiesResolver;
import org.junit.jupiter.api.Test;

/** Stripeline's connections would bypass block tokens, SASL and wire encryption. */
class SecureClusterTest {
  @Test
  void clusterWithBlockTokensStaysStock() throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.setBoolean(DFSConfigKeys.DFS_BLOCK_ACCESS_TOKEN_ENABLE_KEY, true);
    conf.set(DFSConfigKeys.DFS_DATANODE_PLUGINS_KEY, StripelinePlugin.class.getName());
    try (TestCluster cluster = new TestCluster(conf, 4)) {
      StripedGroup group = cluster.writeGroup(2, 1, 3 * TestCluster.CELL_BYTES);
      DataNode node = group.spares.get(0);
      PluginMXBean status = DataNodes.plugin(node);
      try (FakeHelper helper = new FakeHelper(TestCluster.socket(node))) {
        Await.until("the plugin attaches", status::isAttached);
        assertEquals("secure_cluster", helper.hello.getStockReason());
        helper.stage(group.ref(0)).assertFailed(ErrorCode.UNAVAILABLE);

        group.without(0).to(node).submit();
        group.awaitExactCopy(node, 0);
        Map<String, Long> counts = Map.of("repairs.fell_back.secure_cluster", 1L);
        Await.until("the helper hears", () -> helper.tally.getCountsMap().equals(counts));
        assertEquals(0, helper.unread());
        helper.open(group.ref(0)).assertFailed(ErrorCode.UNAVAILABLE);
      }
      String beans = jmx(node);
      assertTrue(beans.contains("\"io.stripeline:type=Plugin\""), beans);
      assertTrue(beans.contains("\"StockTasks\" : 1"), beans);
      assertTrue(beans.contains("repairs.fell_back.secure_cluster"), beans);

      // The NameNode's word is enough.
      node.getConf().setBoolean(DFSConfigKeys.DFS_BLOCK_ACCESS_TOKEN_ENABLE_KEY, false);
      assertEquals("secure_cluster", new LocalNode(node).stockReason());
    }
  }

  @Test
  void saslOrWireEncryptionAloneIsEnough() throws Exception {
    DataNode node = TestCluster.shared().datanodes().get(0);
    assertEquals("", new LocalNode(node).stockReason());
    assertStockWith(node, "encryptDataTransfer", true);
    assertStockWith(node, "saslPropsResolver", new SaslPropertiesResolver());
  }

  private static void assertStockWith(DataNode node, String name, Object value) throws Exception {
    var field = new PrivateField<>(DNConf.class, name, Object.class);
    Object before = field.get(node.getDnConf());
    field.set(node.getDnConf(), value);
    try {
      assertEquals("secure_cluster", new LocalNode(node).stockReason());
    } finally {
      field.set(node.getDnConf(), before);
    }
  }

  private static String jmx(DataNode node) throws Exception {
    URI page = URI.create("http://127.0.0.1:" + node.getInfoPort() + "/jmx?qry=io.stripeline:*");
    try (InputStream in = page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
