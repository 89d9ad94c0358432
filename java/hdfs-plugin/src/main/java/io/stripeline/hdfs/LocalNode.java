package io.stripeline.hdfs;

import io.stripeline.client.HelperConnection;
import io.stripeline.client.HelperLink;
import io.stripeline.wire.Hello;
import io.stripeline.wire.Node;
import java.util.Optional;
import java.util.StringJoiner;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.server.datanode.DNConf;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.protocol.DatanodeRegistration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.VersionInfo;

/** Who this DataNode is, and whether Stripeline may work on it. */
final class LocalNode {
  static final String SECURE_CLUSTER = "secure_cluster";
  static final String UNKNOWN_HADOOP = "unknown_hadoop";
  static final String NO_LIBRARY = "no_library";

  private final DataNode datanode;
  private final HelperLink link;
  // Holds whichever helper is attached.
  private volatile String ownStockReason = "";

  LocalNode(DataNode datanode, HelperLink link) {
    this.datanode = datanode;
    this.link = link;
  }

  void stayStock(String reason) {
    ownStockReason = reason;
  }

  /** Why all work goes to stock; empty if it does not. */
  String stockReason() {
    return link.connection().map(this::stockReason).orElse(ownStockReason);
  }

  /** The same, for this helper. Without TLS its connections would bypass the node's protection. */
  String stockReason(HelperConnection helper) {
    boolean exposes = !helper.helperHasTls() && !protection().isEmpty();
    return exposes && ownStockReason.isEmpty() ? SECURE_CLUSTER : ownStockReason;
  }

  /** What protects this DataNode, for people to read; empty if nothing does. */
  String protection() {
    DNConf dnConf = datanode.getDnConf();
    StringJoiner means = new StringJoiner(", ");
    if (UserGroupInformation.isSecurityEnabled()) {
      means.add("Kerberos");
    }
    if (usesBlockTokens()) {
      means.add("block tokens");
    }
    if (dnConf.getSaslPropsResolver() != null) {
      means.add("SASL");
    }
    if (dnConf.getEncryptDataTransfer()) {
      means.add("wire encryption");
    }
    return means.toString();
  }

  /** The NameNode decides, whatever this node's settings say. True until it has. */
  boolean usesBlockTokens() {
    DatanodeID id = datanode.getDatanodeId();
    return !(id instanceof DatanodeRegistration)
        || ((DatanodeRegistration) id).getExportedKeys().isBlockTokenEnabled();
  }

  /** Empty until the DataNode has registered, and so learnt the address that peers know it by. */
  Optional<Hello.Builder> hello() {
    DatanodeID id = datanode.getDatanodeId();
    if (id == null) {
      return Optional.empty();
    }
    String address = id.getXferAddr(datanode.getDnConf().getConnectToDnViaHostname());
    return Optional.of(
        Hello.newBuilder()
            .setDatanode(Node.newBuilder().setId(id.getDatanodeUuid()).setDatanodeAddress(address))
            .setSoftware("Hadoop " + VersionInfo.getVersion())
            .setStockReason(ownStockReason)
            .setProtection(protection()));
  }

  String uuid() {
    return datanode.getDatanodeUuid();
  }
}
