package io.stripeline.hdfs.client;

import io.stripeline.wire.Group;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Objects;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.security.token.Token;

/** Hadoop's things as helpers take them. Not for applications. */
public final class WireForms {
  public static final String STORE = "hdfs";

  private WireForms() {}

  /** {@code group} has the length of its data. */
  public static Group.Builder groupOf(ExtendedBlock group, ErasureCodingPolicy policy) {
    return Group.newBuilder()
        .setStore(STORE)
        .setPool(group.getBlockPoolId())
        .setId(group.getBlockId())
        .setGeneration(group.getGenerationStamp())
        .setCode(codeOf(policy))
        .setCellBytes(policy.getCellSize())
        .setDataBytes(group.getNumBytes());
  }

  public static String rackOf(DatanodeInfo node) {
    return Objects.toString(node.getNetworkLocation(), "");
  }

  public static String codeOf(ErasureCodingPolicy policy) {
    return policy.getCodecName()
        + "-"
        + policy.getNumDataUnits()
        + "-"
        + policy.getNumParityUnits();
  }

  /** Empty on a cluster without tokens. */
  public static byte[] bytesOf(Token<?> token) {
    DataOutputBuffer out = new DataOutputBuffer();
    try {
      token.write(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Arrays.copyOf(out.getData(), token.getIdentifier().length == 0 ? 0 : out.getLength());
  }
}
