package io.stripeline.hdfs.upkeep;

import io.stripeline.client.ErrorCode;
import io.stripeline.hdfs.drafts.Calls;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Helpers;
import io.stripeline.hdfs.drafts.Tokens;
import io.stripeline.hdfs.upkeep.CodedGroup.Replica;
import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.EncodeSource;
import io.stripeline.wire.Placement;
import io.stripeline.wire.ReadReply;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.security.token.Token;

/** Has helpers judge and remake the blocks of groups. Safe on any thread. */
final class UpkeepCalls implements Closeable {
  static final long BUSY_PATIENCE_MS = TimeUnit.MINUTES.toMillis(5);

  private final Hdfs hdfs;
  private final Helpers helpers;
  private Tokens tokens;

  UpkeepCalls(Hdfs hdfs, long bytesPerSecond) throws IOException {
    this.hdfs = hdfs;
    helpers = new Helpers(hdfs, bytesPerSecond, new Deadline(0), BUSY_PATIENCE_MS);
    helpers.load();
  }

  /** Only for the superuser. */
  synchronized Tokens tokens() throws IOException {
    if (tokens == null) {
      tokens = new Tokens(hdfs.fs);
    }
    return tokens;
  }

  boolean hasHelper(DatanodeInfo node) {
    return helpers.ping(node) == null;
  }

  ReadReply verify(CodedGroup group) throws IOException {
    List<DatanodeInfo> drivers = CodedGroup.nodesOf(group.replicas);
    Collections.shuffle(drivers);
    return helpers.call(
        drivers, describe(EncodeCall.Upkeep.UPKEEP_VERIFY, group, group.replicas), new byte[0]);
  }

  /** Makes the block of {@code original} on {@code target}. */
  ReadReply remake(
      EncodeCall.Upkeep purpose,
      CodedGroup group,
      List<Replica> sources,
      Replica original,
      DatanodeInfo target)
      throws IOException {
    Placement.Builder placement =
        Placement.newBuilder()
            .setStorageType(original.storage.name())
            .setRebuilds(true)
            .setApart(purpose != EncodeCall.Upkeep.UPKEEP_REHEARSE)
            .setReplaces(
                purpose == EncodeCall.Upkeep.UPKEEP_FIX ? original.node.getDatanodeUuid() : "");
    Token<?> token = tokens().forBlock(group.blockAt(original.index));
    EncodeCall.Builder call =
        describe(purpose, group, sources)
            .addTargets(Calls.target(original.index, target, token).setPlacement(placement));
    List<DatanodeInfo> drivers = CodedGroup.nodesOf(sources);
    drivers.add(0, target);
    return purpose == EncodeCall.Upkeep.UPKEEP_EVACUATE
        ? helpers.callUnlessTargetIsBusy(drivers, call)
        : helpers.call(drivers, call, new byte[0]);
  }

  static ErrorCode codeOf(ReadReply reply) {
    return ErrorCode.of(reply.getError().getCode());
  }

  private EncodeCall.Builder describe(
      EncodeCall.Upkeep purpose, CodedGroup group, List<Replica> replicas) throws IOException {
    Map<Integer, EncodeSource.Builder> sources = new LinkedHashMap<>();
    for (Replica replica : replicas) {
      ExtendedBlock block = group.blockAt(replica.index);
      sources
          .computeIfAbsent(
              replica.index, index -> EncodeSource.newBuilder().setBlock(Calls.refOf(block)))
          .setToken(Calls.bytesOf(replica.token == null ? tokens().forBlock(block) : replica.token))
          .addReplicas(Calls.nameOf(replica.node));
    }
    EncodeCall.Builder call = Calls.about(group.block, group.policy).setUpkeep(purpose);
    sources.values().forEach(call::addSources);
    return call;
  }

  @Override
  public synchronized void close() {
    helpers.close();
    if (tokens != null) {
      tokens.close();
    }
  }
}
