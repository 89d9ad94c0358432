package io.stripeline.hdfs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.security.token.Token;

/**
 * Reads block tokens that anyone may have written. Hadoop's own readers allocate whatever a length
 * field asks for, so a few bytes could fill the DataNode's heap.
 */
final class UntrustedTokens {
  private UntrustedTokens() {}

  /** Reads a token's Writable form, and ignores what follows. No bytes make an empty token. */
  static Token<BlockTokenIdentifier> parse(byte[] writable) throws IOException {
    if (writable.length == 0) {
      return new Token<>();
    }
    DataInputStream in = stream(writable);
    byte[] identifier = take(in, WritableUtils.readVInt(in));
    byte[] password = take(in, WritableUtils.readVInt(in));
    Text kind = new Text(take(in, WritableUtils.readVInt(in)));
    Text service = new Text(take(in, WritableUtils.readVInt(in)));
    return new Token<>(identifier, password, kind, service);
  }

  /**
   * What a secret manager needs to work out the token's right password, even after it has expired:
   * its pool, its key's id and the bytes that were signed.
   */
  static BlockTokenIdentifier signedPart(Token<BlockTokenIdentifier> token) throws IOException {
    byte[] signed = token.getIdentifier();
    // This is how Hadoop tells its two formats apart. Protobuf checks lengths itself.
    if (signed.length > 0 && signed[0] > 0) {
      BlockTokenIdentifier claimed = identifier(token);
      return new SignedPart(claimed.getBlockPoolId(), claimed.getKeyId(), signed);
    }
    DataInputStream in = stream(signed);
    WritableUtils.readVLong(in); // The expiry date.
    int keyId = WritableUtils.readVInt(in);
    take(in, Math.max(0, in.readInt())); // The user, or -1 for none.
    return new SignedPart(new String(take(in, in.readInt()), UTF_8), keyId, signed);
  }

  /** Safe only once the token's password has been checked. */
  static BlockTokenIdentifier identifier(Token<BlockTokenIdentifier> token) throws IOException {
    BlockTokenIdentifier identifier = new BlockTokenIdentifier();
    identifier.readFields(stream(token.getIdentifier()));
    return identifier;
  }

  private static DataInputStream stream(byte[] bytes) {
    return new DataInputStream(new ByteArrayInputStream(bytes));
  }

  private static byte[] take(DataInputStream in, int length) throws IOException {
    if (length < 0 || length > in.available()) {
      throw new IOException("a field runs past the token's end");
    }
    byte[] field = new byte[length];
    in.readFully(field);
    return field;
  }

  private static final class SignedPart extends BlockTokenIdentifier {
    private final byte[] signed;

    SignedPart(String pool, int keyId, byte[] signed) {
      super(null, pool, 0, null, null, null, false);
      this.signed = signed;
      setKeyId(keyId);
      setExpiryDate(Long.MAX_VALUE);
    }

    @Override
    public byte[] getBytes() {
      return signed;
    }
  }
}
