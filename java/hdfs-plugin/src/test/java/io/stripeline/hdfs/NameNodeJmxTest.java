package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import io.stripeline.wire.Backlog;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Several NameNodes, played by small web servers. The tests of real processes read a real one. */
class NameNodeJmxTest {
  private final Configuration conf = new Configuration(false);
  private final List<HttpServer> servers = new ArrayList<>();

  @Test
  void sumsTheActiveNameNodesAndSaysWhyItCannot() throws Exception {
    conf.set("dfs.nameservices", "a,b");
    conf.set("dfs.ha.namenodes.a", "one,two");
    Map<String, String> one = serve("a.one", "standby", 0);
    Map<String, String> two = serve("a.two", "active", 10);
    Map<String, String> lone = serve("b", "active", 100);
    try (NameNodeJmx namenode = new NameNodeJmx(conf)) {
      assertEquals(
          Backlog.newBuilder().setWaiting(108).setOrdered(6).setMissing(2).build(),
          namenode.backlog());

      two.put("State", "standby");
      assertFails(namenode, "is standby");
      one.put("State", "active");
      assertEquals(99, namenode.backlog().getWaiting());

      lone.put("FSState", "safeMode");
      assertFails(namenode, "is in safe mode");
      lone.remove("FSState");
      assertFails(namenode, "has no FSState");
    }
  }

  @Test
  void aLoginThatItCannotGiveIsAnOrdinaryFailure() throws Exception {
    conf.set("dfs.nameservices", "a");
    serve("a", "active", 0);
    servers.get(0).removeContext("/jmx");
    servers
        .get(0)
        .createContext(
            "/jmx",
            exchange -> {
              exchange.getResponseHeaders().set("WWW-Authenticate", "Negotiate");
              exchange.sendResponseHeaders(401, -1);
              exchange.close();
            });
    try (NameNodeJmx namenode = new NameNodeJmx(conf)) {
      assertFails(namenode, "response code: 401");
    }
  }

  private static void assertFails(NameNodeJmx namenode, String expected) {
    String message = assertThrows(IOException.class, namenode::backlog).getMessage();
    assertTrue(message.contains(expected), message);
  }

  /** Returns the NameNode's attributes, for the test to change. */
  private Map<String, String> serve(String name, String state, int needed) throws IOException {
    Map<String, String> attributes =
        new ConcurrentHashMap<>(
            Map.of(
                "State", state,
                "FSState", "Operational",
                "LowRedundancyBlocks", String.valueOf(needed),
                "PendingReconstructionBlocks", "3",
                "NumberOfMissingBlocks", "1"));
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    servers.add(server);
    server.createContext(
        "/jmx",
        exchange -> {
          String key = exchange.getRequestURI().getQuery().replaceAll(".*::", "");
          String value = attributes.get(key);
          String bean = value == null ? "" : "{\"" + key + "\": \"" + value + "\"}";
          exchange.sendResponseHeaders(200, 0);
          exchange
              .getResponseBody()
              .write(("{\"beans\": [" + bean + "]}").getBytes(StandardCharsets.UTF_8));
          exchange.close();
        });
    server.start();
    String address = "localhost:" + server.getAddress().getPort();
    conf.set("dfs.namenode.rpc-address." + name, address);
    conf.set("dfs.namenode.http-address." + name, address);
    return attributes;
  }

  @AfterEach
  void stopServers() {
    servers.forEach(server -> server.stop(0));
  }
}
