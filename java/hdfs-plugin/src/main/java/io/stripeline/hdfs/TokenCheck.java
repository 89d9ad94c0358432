package io.stripeline.hdfs;

import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import io.stripeline.wire.Placement;
import java.io.IOException;
import java.security.MessageDigest;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.security.token.block.BlockPoolTokenSecretManager;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier.AccessMode;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.security.token.SecretManager.InvalidToken;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.util.Time;

/**
 * Checks a client's block token with the DataNode's own keys, and says why it fails. Hadoop's
 * exceptions quote the token, so none is passed on. Never waits for a disk.
 */
final class TokenCheck {
  private final DataNode datanode;

  TokenCheck(DataNode datanode) {
    this.datanode = datanode;
  }

  /** Returns only if the DataNode would let the bearer of {@code writable} use the block so. */
  void check(byte[] writable, ExtendedBlock block, AccessMode mode, Placement placement)
      throws CallException {
    BlockPoolTokenSecretManager keys = datanode.getBlockPoolTokenSecretManager();
    Token<BlockTokenIdentifier> token;
    BlockTokenIdentifier grant;
    try {
      token = UntrustedTokens.parse(writable);
      if (token.getIdentifier().length == 0 && token.getPassword().length == 0) {
        throw refusal(ErrorCode.TOKEN_MISSING, block, "is missing; get one from the NameNode");
      }
      // Hadoop looks at the password last, and would call a forgery expired or mismatched.
      byte[] password = keys.retrievePassword(UntrustedTokens.signedPart(token));
      if (!MessageDigest.isEqual(password, token.getPassword())) {
        throw forged(block);
      }
      grant = UntrustedTokens.identifier(token);
    } catch (IOException | RuntimeException e) {
      throw forged(block);
    }
    try {
      StorageType[] types =
          mode == AccessMode.READ ? null : new StorageType[] {StagedReplica.storageType(placement)};
      String[] ids =
          placement.getStorageId().isEmpty() ? null : new String[] {placement.getStorageId()};
      keys.checkAccess(token, null, block, mode, types, ids);
    } catch (InvalidToken | IllegalArgumentException e) { // The second is for an unknown pool.
      throw allows(grant, block, mode) && grant.getExpiryDate() <= Time.now()
          ? refusal(ErrorCode.TOKEN_EXPIRED, block, "has expired; get a new one from the NameNode")
          : refusal(
              ErrorCode.TOKEN_MISMATCHED,
              block,
              "is for another block, pool, storage or kind of access; send this block's "
                  + (mode == AccessMode.READ ? "read" : "write")
                  + " token");
    }
  }

  private static boolean allows(BlockTokenIdentifier grant, ExtendedBlock block, AccessMode mode) {
    return grant.getBlockPoolId().equals(block.getBlockPoolId())
        && grant.getBlockId() == block.getBlockId()
        && grant.getAccessModes().contains(mode);
  }

  private static CallException forged(ExtendedBlock block) {
    return refusal(
        ErrorCode.TOKEN_FORGED,
        block,
        "is malformed, or not signed with a key that this DataNode has; get one from the NameNode");
  }

  private static CallException refusal(ErrorCode code, ExtendedBlock block, String why) {
    return new CallException(code, "the token for " + block.getBlockName() + " " + why);
  }
}
