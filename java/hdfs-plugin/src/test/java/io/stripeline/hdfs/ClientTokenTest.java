package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.client.ErrorCode;
import io.stripeline.wire.BlockRef;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier.AccessMode;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenSecretManager;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.util.Canceler;
import org.apache.hadoop.hdfs.util.DataTransferThrottler;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.security.token.Token;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Blocks that the helper opens for a client. Most tests run with both of Hadoop's formats. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ClientTokenTest {
  private static final long HOUR_MS = 3_600_000;

  private TestCluster cluster;
  private StripedGroup group;
  private DataNode node;
  private FakeHelper helper;

  @BeforeAll
  void startCluster() throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.setBoolean(DFSConfigKeys.DFS_BLOCK_ACCESS_TOKEN_ENABLE_KEY, true);
    conf.set(DFSConfigKeys.DFS_DATANODE_PLUGINS_KEY, StripelinePlugin.class.getName());
    cluster = new TestCluster(conf, 3);
    group = cluster.writeGroup(2, 1, 3 * TestCluster.CELL_BYTES);
    node = group.holders.get(1);
    helper = new FakeHelper(TestCluster.socket(node), true);
    Await.until("the plugin attaches", DataNodes.plugin(node)::isAttached);
  }

  @AfterAll
  void stopCluster() {
    helper.close();
    cluster.close();
  }

  @Test
  void theNameNodesTokenOpensItsBlockOutsideTheThrottle() throws Exception {
    AtomicLong charged = new AtomicLong();
    DataTransferThrottler throttle =
        new DataTransferThrottler(1) {
          @Override
          public synchronized void throttle(long bytes, Canceler canceler) {
            charged.addAndGet(bytes);
          }
        };
    DataNodes.setThrottlers(node, throttle, throttle);
    assertOpens(group.token(1));
    assertEquals(0, charged.get());
  }

  @Test
  void noTokenIsMissingWhetherOrNotTheBlockIsHere() throws Exception {
    assertRefused(ErrorCode.TOKEN_MISSING, new Token<>());
    for (BlockRef block : List.of(group.ref(1), group.ref(0), BlockRef.getDefaultInstance())) {
      helper.openForClient(block, new byte[0]).assertFailed(ErrorCode.TOKEN_MISSING);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void genuineTokensOpenOnlyWhatTheyNameUntilTheyExpire(boolean protobuf) throws Exception {
    ExtendedBlock block = group.internal(1);
    assertOpens(issue(protobuf, HOUR_MS, block, AccessMode.READ));
    assertRefused(ErrorCode.TOKEN_EXPIRED, issue(protobuf, -HOUR_MS, block, AccessMode.READ));
    assertRefused(ErrorCode.TOKEN_MISMATCHED, issue(protobuf, HOUR_MS, block, AccessMode.WRITE));
    for (long lifetimeMs : new long[] {HOUR_MS, -HOUR_MS}) {
      var neighbours = issue(protobuf, lifetimeMs, group.internal(0), AccessMode.READ);
      assertRefused(ErrorCode.TOKEN_MISMATCHED, neighbours);
    }
    BlockRef elsewhere = group.ref(1).toBuilder().setPool("BP-other").build();
    byte[] token = WritableUtils.toByteArray(issue(protobuf, HOUR_MS, block, AccessMode.READ));
    helper.openForClient(elsewhere, token).assertFailed(ErrorCode.TOKEN_MISMATCHED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aForgeryIsNeverCalledExpiredOrMismatched(boolean protobuf) throws Exception {
    for (long lifetimeMs : new long[] {HOUR_MS, -HOUR_MS}) {
      for (int index = 0; index < 2; index++) {
        var token = issue(protobuf, lifetimeMs, group.internal(index), AccessMode.READ);
        token.getPassword()[0] ^= 1;
        assertRefused(ErrorCode.TOKEN_FORGED, token);
      }
    }
    // This alters each field in turn: the expiry date, the key, the pool, the block, the modes.
    var token = issue(protobuf, HOUR_MS, group.internal(1), AccessMode.READ);
    byte[] identifier = token.getIdentifier();
    for (int i = 0; i < identifier.length; i++) {
      identifier[i] ^= 0x41;
      assertRefused(ErrorCode.TOKEN_FORGED, token);
      identifier[i] ^= 0x41;
    }
    assertOpens(token);
  }

  @Test
  void malformedTokensAreForgedAndAllocateNothing() throws Exception {
    DataOutputBuffer whole = new DataOutputBuffer();
    group.token(1).write(whole);
    for (int length = 1; length < whole.getLength(); length++) {
      byte[] token = Arrays.copyOf(whole.getData(), length);
      helper.openForClient(group.ref(1), token).assertFailed(ErrorCode.TOKEN_FORGED);
    }
    // An identifier, and then a user's name, that claim to be 2 GiB long.
    for (String hex : List.of("8c7ffffff0", "06" + "00017ffffff0" + "0100" + "00" + "00")) {
      byte[] token = HexFormat.of().parseHex(hex);
      helper.openForClient(group.ref(1), token).assertFailed(ErrorCode.TOKEN_FORGED);
      assertThrows(
          IOException.class, () -> UntrustedTokens.signedPart(UntrustedTokens.parse(token)));
    }
    assertEquals(1, helper.hellos.get());
  }

  @Test
  void aWrongLengthOrStampIsNoEvidenceOfCorruption() throws Exception {
    BlockRef block = group.ref(1);
    byte[] token = WritableUtils.toByteArray(group.token(1));
    try (CapturedLog log = new CapturedLog()) {
      for (int error : new int[] {-1, 1}) {
        var length = block.toBuilder().setBytes(block.getBytes() + error);
        var stamp = block.toBuilder().setGeneration(block.getGeneration() + error);
        helper.openForClient(length.build(), token).assertFailed(ErrorCode.NOT_FOUND);
        helper.openForClient(stamp.build(), token).assertFailed(ErrorCode.NOT_FOUND);
      }
      assertEquals(0, log.count("as corrupt"));
    }
    cluster.hdfs.triggerHeartbeats();
    assertTrue(group.isReported(node, 1));
  }

  @Test
  void onlyItsWriteTokenStagesABlockAndNoneReplacesAFinishedOne() throws Exception {
    byte[] reads = WritableUtils.toByteArray(group.token(0));
    byte[] writes =
        WritableUtils.toByteArray(issue(false, HOUR_MS, group.internal(0), AccessMode.WRITE));
    helper.stageForClient(group.ref(0), new byte[0]).assertFailed(ErrorCode.TOKEN_MISSING);
    helper.stageForClient(group.ref(0), reads).assertFailed(ErrorCode.TOKEN_MISMATCHED);
    helper.stageForClient(group.ref(2), writes).assertFailed(ErrorCode.TOKEN_MISMATCHED);
    helper.release(helper.stageForClient(group.ref(0), writes).handle()).assertSucceeded();

    writes = WritableUtils.toByteArray(issue(false, HOUR_MS, group.internal(1), AccessMode.WRITE));
    BlockRef later =
        group.ref(1).toBuilder().setGeneration(group.ref(1).getGeneration() + 1).build();
    helper.stageForClient(group.ref(1), writes).assertFailed(ErrorCode.ALREADY_EXISTS);
    helper.stageForClient(later, writes).assertFailed(ErrorCode.INVALID_ARGUMENT);
    assertOpens(group.token(1));
  }

  @Test
  void withoutBlockTokensAClientNeedsNone() throws Exception {
    StripedGroup open = TestCluster.shared().writeGroup();
    DataNode holder = open.holders.get(0);
    try (FakeHelper plain = new FakeHelper(TestCluster.socket(holder));
        StripelinePlugin plugin = new StripelinePlugin()) {
      plugin.start(holder);
      Await.until("the plugin attaches", plugin.status()::isAttached);
      plain.release(plain.openForClient(open.ref(0), new byte[0]).handle()).assertSucceeded();
    }
  }

  /** Signs with the NameNode's keys. */
  private Token<BlockTokenIdentifier> issue(
      boolean protobuf, long lifetimeMs, ExtendedBlock block, AccessMode mode) throws IOException {
    var issuer =
        new BlockTokenSecretManager(HOUR_MS, lifetimeMs, block.getBlockPoolId(), null, protobuf);
    issuer.addKeys(
        cluster.hdfs.getNamesystem().getBlockManager().getBlockTokenSecretManager().exportKeys());
    return issuer.generateToken("reader", block, EnumSet.of(mode), null, null);
  }

  private void assertOpens(Token<BlockTokenIdentifier> token) throws Exception {
    FakeHelper.Reply reply = helper.openForClient(group.ref(1), WritableUtils.toByteArray(token));
    long handle = reply.handle();
    assertArrayEquals(
        Files.readAllBytes(group.originalFiles(1).get(0)),
        Files.readAllBytes(reply.files().get(0)));
    helper.release(handle).assertSucceeded();
  }

  /** Also checks that the refusal lends nothing and repeats nothing from the token. */
  private void assertRefused(ErrorCode code, Token<BlockTokenIdentifier> token) throws Exception {
    try (CapturedLog log = new CapturedLog()) {
      FakeHelper.Reply reply = helper.openForClient(group.ref(1), WritableUtils.toByteArray(token));
      reply.assertFailed(code);
      assertEquals(List.of(), reply.files());
      String message = reply.message().getDone().getError().getMessage();
      assertTrue(message.matches("the token for blk_-[0-9]+ [a-zA-Z ,;']+"), message);
      assertEquals(0, log.count("block_token_identifier"));
    }
  }
}
