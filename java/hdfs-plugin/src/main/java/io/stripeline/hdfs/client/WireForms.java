package io.stripeline.hdfs.client;

import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.security.token.Token;

/** Hadoop's things as helpers take them. Not for applications. */
public final class WireForms {
  private WireForms() {}

  public static String codeOf(ErasureCodingPolicy policy) {
    return policy.getCodecName()
        + "-"
        + policy.getNumDataUnits()
        + "-"
        + policy.getNumParityUnits();
  }

  /** Empty on a cluster without tokens. */
  public static byte[] bytesOf(Token<?> token) {
    return token.getIdentifier().length == 0 ? new byte[0] : WritableUtils.toByteArray(token);
  }
}
