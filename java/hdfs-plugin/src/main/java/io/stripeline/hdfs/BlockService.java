package io.stripeline.hdfs;

import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import io.stripeline.client.IncomingCall;
import io.stripeline.shaded.protobuf.ByteString;
import io.stripeline.wire.BlockRef;
import io.stripeline.wire.HelperMessage;
import io.stripeline.wire.OpenBlock;
import io.stripeline.wire.Placement;
import io.stripeline.wire.ReleaseBlock;
import io.stripeline.wire.StageBlock;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier.AccessMode;

/** Serves the helper's calls to open, stage, seal and release blocks, without waiting for any. */
final class BlockService implements AutoCloseable {
  private final LocalNode node;
  private final TokenCheck tokens;
  private final SourceLender sources;
  private final StagingArea staging;
  // Never reused, so a handle from an earlier connection names nothing.
  private final AtomicLong lastHandle = new AtomicLong();

  BlockService(LocalNode node, TokenCheck tokens, SourceLender sources, StagingArea staging) {
    this.node = node;
    this.tokens = tokens;
    this.sources = sources;
    this.staging = staging;
  }

  void serve(IncomingCall call) {
    HelperMessage message = call.message();
    try {
      switch (message.getBodyCase()) {
        case OPEN:
          open(call, message.getOpen());
          break;
        case STAGE:
          stage(call, message.getStage());
          break;
        case SEAL:
          staging.seal(call, message.getSeal().getHandle());
          break;
        case RELEASE:
          release(call, message.getRelease());
          break;
        default:
          throw new CallException(ErrorCode.INVALID_ARGUMENT, "the plugin does not know this call");
      }
    } catch (CallException e) {
      call.fail(e);
    }
  }

  private void open(IncomingCall call, OpenBlock request) throws CallException {
    if (request.hasClient()) {
      checkMayRead(request.getClient().getToken(), request.getBlock());
    }
    sources.open(call, lastHandle.incrementAndGet(), admit(request.getBlock()));
  }

  private void stage(IncomingCall call, StageBlock request) throws CallException {
    if (request.hasClient()) {
      checkToken(
          request.getClient().getToken(),
          request.getBlock(),
          AccessMode.WRITE,
          request.getPlacement());
    }
    if (request.hasLink()) {
      checkMayRead(request.getLink().getToken(), request.getLink().getBlock());
    }
    staging.stage(call, lastHandle.incrementAndGet(), admit(request.getBlock()));
  }

  private void checkMayRead(ByteString token, BlockRef block) throws CallException {
    checkToken(token, block, AccessMode.READ, Placement.getDefaultInstance());
  }

  /** It comes first, so that a client without a token learns nothing about what is here. */
  private void checkToken(ByteString token, BlockRef block, AccessMode mode, Placement placement)
      throws CallException {
    if (node.usesBlockTokens()) {
      tokens.check(
          token.toByteArray(), new ExtendedBlock(block.getPool(), block.getId()), mode, placement);
    }
  }

  private ExtendedBlock admit(BlockRef block) throws CallException {
    String stockReason = node.stockReason();
    if (!stockReason.isEmpty()) {
      throw new CallException(ErrorCode.UNAVAILABLE, "this DataNode stays stock: " + stockReason);
    }
    return Blocks.parse(block);
  }

  private void release(IncomingCall call, ReleaseBlock request) throws CallException {
    if (!sources.release(call, request) && !staging.release(call, request)) {
      call.succeed(); // It has been sealed or has expired.
    }
  }

  /** Ends every handle, and starts removing every block that is not sealed. */
  void releaseAll() {
    staging.discard(block -> true);
    sources.releaseAll();
  }

  int openHandles() {
    return sources.size() + staging.size();
  }

  @Override
  public void close() {
    releaseAll();
    sources.close();
    staging.awaitRemovals();
  }
}
