package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.io.DataOutputBuffer;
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
    DataOutputBuffer out = new DataOutputBuffer();
    try {
      token.write(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Arrays.copyOf(out.getData(), token.getIdentifier().length == 0 ? 0 : out.getLength());
  }
}
