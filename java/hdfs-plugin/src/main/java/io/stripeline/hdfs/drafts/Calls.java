package io.stripeline.hdfs.drafts;

import io.stripeline.hdfs.client.WireForms;
import io.stripeline.shaded.protobuf.ByteString;
import io.stripeline.wire.BlockRef;
import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.EncodeSource;
import io.stripeline.wire.EncodeTarget;
import io.stripeline.wire.NamedNode;
import java.util.Arrays;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.util.DataChecksum;

/** The parts of a call of archive.proto. */
public final class Calls {
  public static final int PROTOCOL_VERSION = 1;

  private Calls() {}

  static EncodeCall.Builder toMake(
      ExtendedBlock group, ErasureCodingPolicy policy, DataChecksum checksum) {
    return about(group, policy)
        .setChecksumType(checksum.getChecksumType().id)
        .setChecksumChunkBytes(checksum.getBytesPerChecksum());
  }

  public static EncodeCall.Builder about(ExtendedBlock group, ErasureCodingPolicy policy) {
    return EncodeCall.newBuilder()
        .setProtocolVersion(PROTOCOL_VERSION)
        .setGroup(WireForms.groupOf(group, policy));
  }

  public static EncodeSource.Builder source(LocatedBlock located) {
    EncodeSource.Builder source =
        EncodeSource.newBuilder()
            .setBlock(refOf(located.getBlock()))
            .setToken(bytesOf(located.getBlockToken()));
    Arrays.stream(located.getLocations()).forEach(node -> source.addReplicas(nameOf(node)));
    return source;
  }

  public static BlockRef refOf(ExtendedBlock block) {
    return BlockRef.newBuilder()
        .setStore(WireForms.STORE)
        .setPool(block.getBlockPoolId())
        .setId(block.getBlockId())
        .setGeneration(block.getGenerationStamp())
        .setBytes(block.getNumBytes())
        .build();
  }

  public static EncodeTarget.Builder target(int index, DatanodeInfo node, Token<?> token) {
    return EncodeTarget.newBuilder().setIndex(index).setNode(nameOf(node)).setToken(bytesOf(token));
  }

  public static ByteString bytesOf(Token<?> token) {
    return ByteString.copyFrom(WireForms.bytesOf(token));
  }

  public static NamedNode.Builder nameOf(DatanodeInfo node) {
    return NamedNode.newBuilder().setId(node.getDatanodeUuid()).setRack(WireForms.rackOf(node));
  }
}
