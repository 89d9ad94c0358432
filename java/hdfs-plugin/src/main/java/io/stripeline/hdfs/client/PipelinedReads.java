package io.stripeline.hdfs.client;

import io.stripeline.client.BlockGroup;
import io.stripeline.client.BlockReads;
import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has helpers rebuild a piece. Safe on any thread. */
final class PipelinedReads {
  private static final Logger LOG = LoggerFactory.getLogger(PipelinedReads.class);
  private static final long REST_MS = 1000;

  /** Clients start at different helpers, and each keeps to its own, whose connections are warm. */
  static final int TURN = ThreadLocalRandom.current().nextInt(1 << 20);

  /** File systems come and go with their users. What is known of the helpers stays. */
  private static final Map<List<Object>, Optional<BlockReads>> LIBRARIES = new HashMap<>();

  private final ClientSettings settings;
  private final Map<Integer, Contest> contests = new ConcurrentHashMap<>();
  private volatile BlockReads library;
  private volatile boolean lacksLibrary;
  private volatile long restsUntilMs = Long.MIN_VALUE;

  PipelinedReads(ClientSettings settings) {
    this.settings = settings;
  }

  /** The library loads at the first degraded read, so this is false until then. */
  boolean lacksLibrary() {
    return lacksLibrary;
  }

  /** Null if it cannot be loaded, which is counted as a fallback. */
  BlockReads library() {
    if (library == null) {
      library = open(settings).orElse(null);
      lacksLibrary = library == null;
    }
    if (lacksLibrary) {
      ClientCounts.fellBack("no_library");
    }
    return library;
  }

  /** That for reads of about this length, or null if they are too long for stock to have a turn. */
  Contest contestFor(int length) {
    return length < settings.stockBelowBytes
        ? contests.computeIfAbsent(Integer.highestOneBit(length), size -> new Contest())
        : null;
  }

  /** Whether a read has just failed, so that the next is better left to stock as a whole. */
  boolean isResting() {
    return lacksLibrary || Time.monotonicNow() < restsUntilMs;
  }

  /**
   * Returns whether it filled the piece. If not, stock may try.
   *
   * @throws IOException if the group's blocks disagree, where stock would return wrong bytes
   */
  boolean read(Piece piece) throws IOException {
    if (library() == null) {
      return false;
    }
    try {
      readWithFreshTokens(piece);
      ClientCounts.pipelined();
      return true;
    } catch (CallException e) {
      if (Troubles.isDisputed(piece.group)) {
        throw disputed(piece.file, e.getMessage());
      }
      // Helpers that are switched off must still be asked, since they know which groups are held.
      if (e.code() != ErrorCode.SWITCHED_OFF) {
        restsUntilMs = Time.monotonicNow() + REST_MS;
      }
      if (ClientCounts.fellBack(e.code().name().toLowerCase(Locale.ROOT)) == 1) {
        LOG.warn("A degraded read goes the stock way, as may later ones: {}", e.getMessage());
      }
      return false;
    }
  }

  /** Counts a read that fails rather than go to stock. */
  static IOException disputed(StockStream file, String cause) {
    ClientCounts.failed();
    return new IOException(
        "Cannot rebuild a part of " + file.path + ", whose blocks disagree: " + cause);
  }

  private void readWithFreshTokens(Piece piece) throws CallException {
    try {
      call(piece);
    } catch (CallException e) {
      // A token whose key has been rolled out cannot be told from a forged one.
      boolean stale = e.code() == ErrorCode.TOKEN_EXPIRED || e.code() == ErrorCode.TOKEN_FORGED;
      if (!stale || !piece.refresh()) {
        throw e;
      }
      call(piece);
    }
  }

  private void call(Piece piece) throws CallException {
    library.read(
        describe(piece),
        piece.index,
        piece.offsetInBlock,
        piece.out(),
        () -> Troubles.noteDispute(piece.group));
  }

  private BlockGroup describe(Piece piece) {
    LocatedStripedBlock group = piece.group;
    List<BlockGroup.Block> blocks = new ArrayList<>();
    for (int i = 0; i < group.getLocations().length; i++) {
      DatanodeInfo node = group.getLocations()[i];
      if (!Troubles.affect(group, i)) {
        blocks.add(
            new BlockGroup.Block(
                group.getBlockIndices()[i],
                node.getDatanodeUuid(),
                WireForms.rackOf(node),
                settings.helperOf(node),
                WireForms.bytesOf(group.getBlockTokens()[i])));
      }
    }
    ExtendedBlock block = group.getBlock();
    Collections.rotate(blocks, TURN);
    ErasureCodingPolicy policy = piece.file.policy;
    return new BlockGroup(
        WireForms.STORE,
        block.getBlockPoolId(),
        block.getBlockId(),
        block.getGenerationStamp(),
        WireForms.codeOf(policy),
        policy.getCellSize(),
        block.getNumBytes(),
        blocks);
  }

  private static synchronized Optional<BlockReads> open(ClientSettings settings) {
    return LIBRARIES.computeIfAbsent(
        Arrays.asList(settings.libraryPath, settings.caFile, settings.helperTimeoutMs),
        key -> {
          try {
            return Optional.of(
                BlockReads.open(settings.libraryPath, settings.caFile, settings.helperTimeoutMs));
          } catch (IOException | RuntimeException | LinkageError e) {
            LOG.warn("Stripeline leaves all degraded reads to stock HDFS: {}", e.getMessage());
            return Optional.empty();
          }
        });
  }
}
