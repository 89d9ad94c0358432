package io.stripeline.hdfs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.stripeline.wire.Backlog;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSUtil;
import org.apache.hadoop.hdfs.web.URLConnectionFactory;
import org.apache.hadoop.security.SecurityUtil;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authentication.client.AuthenticationException;

/**
 * Reads the active NameNodes' web ports, one attribute at a time. RPC would not do: it leaves out
 * the repairs that are ordered, and lists racks only for a superuser. Not for applications.
 */
public final class NameNodeJmx implements AutoCloseable {
  private static final int CONNECT_TIMEOUT_MS = 2000;
  private static final int READ_TIMEOUT_MS = 5000;

  private final Configuration conf;
  private final URLConnectionFactory connections;
  private final ObjectMapper json = new ObjectMapper();

  public NameNodeJmx(Configuration conf) {
    this.conf = conf;
    connections =
        URLConnectionFactory.newDefaultURLConnectionFactory(
            CONNECT_TIMEOUT_MS, READ_TIMEOUT_MS, conf);
  }

  /** Reads only counters that the NameNode keeps anyway, and that need no namespace lock. */
  Backlog backlog() throws IOException {
    Backlog.Builder sum = Backlog.newBuilder();
    for (URI server : activeServers()) {
      if (read(server, "FSNamesystemState", "FSState").asText().equals("safeMode")) {
        throw new IOException(server + " is in safe mode, and orders no repairs");
      }
      long needed = count(server, "FSNamesystemState", "LowRedundancyBlocks");
      long ordered = count(server, "FSNamesystemState", "PendingReconstructionBlocks");
      long missing = count(server, "NameNodeInfo", "NumberOfMissingBlocks");
      sum.setWaiting(sum.getWaiting() + Math.max(0, needed - missing))
          .setOrdered(sum.getOrdered() + ordered)
          .setMissing(sum.getMissing() + missing);
    }
    return sum.build();
  }

  /** By each live DataNode's "host:port" in lower case, with its name and with its IP address. */
  Map<String, String> racks() throws IOException {
    Map<String, String> racks = new HashMap<>();
    liveNodes()
        .forEach(
            (name, node) -> {
              String rack = node.path("location").asText();
              racks.put(name.toLowerCase(Locale.ROOT), rack);
              racks.put(node.path("xferaddr").asText().toLowerCase(Locale.ROOT), rack);
            });
    return racks;
  }

  /** By "host:port". */
  public Map<String, JsonNode> liveNodes() throws IOException {
    Map<String, JsonNode> live = new TreeMap<>();
    for (URI server : activeServers()) {
      JsonNode nodes = json.readTree(read(server, "NameNodeInfo", "LiveNodes").asText());
      nodes.fieldNames().forEachRemaining(name -> live.put(name, nodes.get(name)));
    }
    return live;
  }

  /** What a daemon runs with. */
  public Configuration settingsOf(URI server) throws IOException {
    try (InputStream body = open(server.resolve("/conf").toURL())) {
      Configuration settings = new Configuration(false);
      settings.addResource(body, true);
      settings.size(); // Reads the stream.
      return settings;
    } catch (RuntimeException e) {
      throw new IOException(server + "/conf is malformed", e);
    }
  }

  /** Of any daemon. It is a missing node if there is no such bean. */
  public JsonNode bean(URI server, String name) throws IOException {
    try (InputStream body = open(server.resolve("/jmx?qry=" + name).toURL())) {
      return json.readTree(body).path("beans").path(0);
    }
  }

  /** One for each name service. A standby counts nothing. */
  public List<URI> activeServers() throws IOException {
    List<URI> servers = new ArrayList<>();
    for (Map<String, InetSocketAddress> service :
        DFSUtil.getNNServiceRpcAddressesForCluster(conf).values()) {
      servers.add(activeAmong(service.values()));
    }
    return servers;
  }

  private URI activeAmong(Collection<InetSocketAddress> namenodes) throws IOException {
    List<String> troubles = new ArrayList<>();
    for (InetSocketAddress namenode : namenodes) {
      URI server = DFSUtil.getInfoServer(namenode, conf, DFSUtil.getHttpClientScheme(conf));
      try {
        String state = read(server, "NameNodeStatus", "State").asText();
        if (state.equals("active")) {
          return server;
        }
        troubles.add(server + " is " + state);
      } catch (IOException e) {
        troubles.add(e.getMessage());
      }
    }
    throw new IOException(String.join("; ", troubles));
  }

  /** A negative one would travel as a huge one. */
  private long count(URI server, String bean, String attribute) throws IOException {
    return Math.max(0, read(server, bean, attribute).asLong());
  }

  private JsonNode read(URI server, String bean, String attribute) throws IOException {
    URI query = server.resolve("/jmx?get=Hadoop:service=NameNode,name=" + bean + "::" + attribute);
    JsonNode value;
    try (InputStream body = open(query.toURL())) {
      value = json.readTree(body).path("beans").path(0).path(attribute);
    } catch (IOException e) {
      throw new IOException("cannot read " + server + "/jmx: " + e, e);
    }
    if (!value.isValueNode()) {
      throw new IOException(server + "/jmx has no " + attribute);
    }
    return value;
  }

  /** With Kerberos it answers a SPNEGO challenge, if there is one, as the DataNode's principal. */
  private InputStream open(URL url) throws IOException {
    return SecurityUtil.doAsLoginUser(
        () -> {
          try {
            boolean spnego = UserGroupInformation.isSecurityEnabled();
            return connections.openConnection(url, spnego).getInputStream();
          } catch (AuthenticationException e) {
            throw new IOException("cannot log in: " + e.getMessage(), e);
          }
        });
  }

  @Override
  public void close() {
    connections.destroy();
  }
}
