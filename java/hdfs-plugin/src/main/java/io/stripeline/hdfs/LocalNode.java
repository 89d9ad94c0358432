package io.stripeline.hdfs;

import io.stripeline.wire.Hello;
import io.stripeline.wire.Node;
import java.util.Optional;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.server.datanode.DNConf;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.protocol.DatanodeRegistration;
import org.apache.hadoop.util.VersionInfo;

/** Who this DataNode is, and whether Stripeline may work on it. */
final class LocalNode {
  static final String SECURE_CLUSTER = "secure_cluster";
  static final String UNKNOWN_HADOOP = "unknown_hadoop";
  static final String NO_LIBRARY = "no_library";

  private final DataNode datanode;
  private volatile String stockReason = "";

  LocalNode(DataNode datanode) {
    this.datanode = datanode;
    DNConf dnConf = datanode.getDnConf();
    if (dnConf.getEncryptDataTransfer()
        || dnConf.getSaslPropsResolver() != null
        || datanode.getConf().getBoolean(DFSConfigKeys.DFS_BLOCK_ACCESS_TOKEN_ENABLE_KEY, false)) {
      stayStock(SECURE_CLUSTER);
    }
  }

  void stayStock(String reason) {
    stockReason = reason;
  }

  /** Why all work goes to stock; empty if it does not. */
  String stockReason() {
    // The NameNode turns block tokens on, whatever this node's settings say.
    DatanodeID id = datanode.getDatanodeId();
    boolean usesTokens =
        id instanceof DatanodeRegistration
            && ((DatanodeRegistration) id).getExportedKeys().isBlockTokenEnabled();
    return usesTokens ? SECURE_CLUSTER : stockReason;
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
            .setStockReason(stockReason()));
  }

  String uuid() {
    return datanode.getDatanodeUuid();
  }
}
