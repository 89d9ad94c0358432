package io.stripeline.hdfs.upkeep;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.upkeep.CodedGroup.Replica;
import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.ReadReply;
import io.stripeline.wire.ReplicaVerdict;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.BlockReader;
import org.apache.hadoop.hdfs.client.impl.BlockReaderFactory;
import org.apache.hadoop.hdfs.client.impl.DfsClientConf;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.server.datanode.CachingStrategy;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Time;

/**
 * Replaces a wrong replica. The right block is on another node, and listed, before HDFS is told to
 * drop the wrong one. Safe on any thread.
 */
final class Fixer {
  private static final long PATIENCE_MS = TimeUnit.MINUTES.toMillis(2);
  private static final long RETRY_PAUSE_MS = 1000;
  private static final int MAX_REMAKES = 4;

  /** From the NameNode's order to delete a block until it hears that this is done. */
  private static final long DELETION_MS = 20_000;

  private static final String DELETES_AT_ONCE =
      "dfs.namenode.corrupt.block.delete.immediately.enabled";

  private final Hdfs hdfs;
  private final UpkeepCalls calls;
  private final Sites sites;
  private final String keepFolder;

  Fixer(Hdfs hdfs, UpkeepCalls calls, String keepFolder) throws IOException {
    this.hdfs = hdfs;
    this.calls = calls;
    this.keepFolder = keepFolder;
    sites = new Sites(hdfs.paced);
    sites.live(); // Refuses an ordinary user before any work.
  }

  /** Returns the path of the copy that it has kept. */
  String replace(Diagnosis diagnosis, Replica wrong) throws IOException {
    CodedGroup group = diagnosis.group;
    List<Replica> sound = diagnosis.in(ReplicaVerdict.State.STATE_SOUND);
    boolean hasTwin = CodedGroup.indicesOf(sound).contains(wrong.index);
    DatanodeInfo target = hasTwin ? null : chooseTarget(group, wrong);
    String kept = keep(group.blockAt(wrong.index), wrong);
    if (hasTwin && awaitRemoval(group, wrong)) {
      return kept;
    }
    List<Replica> sources =
        sound.stream().filter(each -> each.index != wrong.index).collect(Collectors.toList());
    for (int round = 0; round < MAX_REMAKES; round++) {
      DatanodeInfo holder =
          remake(
              group,
              sources,
              wrong,
              round == 0 && target != null ? target : chooseTarget(group, wrong));
      awaitListing(group, now -> now.has(wrong.index, holder), "does not list the new block");
      if (awaitRemoval(group, wrong)) {
        return kept;
      }
    }
    throw new IOException("the NameNode keeps deleting the right block as surplus; run this again");
  }

  /**
   * The new block came with a hint that names the wrong one, which the NameNode ignores while a
   * node's report is stale. Only then is the wrong one reported as corrupt: a report on top of the
   * hint would leave the node marked for good as having a surplus block of this group.
   *
   * <p>Returns false if the NameNode has deleted the right block instead, as it may when a full
   * report overtakes the hint.
   */
  private boolean awaitRemoval(CodedGroup group, Replica wrong) throws IOException {
    Predicate<CodedGroup> isGone = now -> !now.has(wrong.index, wrong.node);
    long giveUpMs = Time.monotonicNow() + PATIENCE_MS;
    long quietSinceMs = Time.monotonicNow();
    for (CodedGroup now = group.relocated(hdfs);
        now != null && !isGone.test(now);
        now = group.relocated(hdfs)) {
      if (now.replicasWhere(each -> each.index == wrong.index).size() == 1) {
        return false;
      }
      if (hdfs.paced.getECBlockGroupStats().getPendingDeletionBlocks() > 0) {
        quietSinceMs = Time.monotonicNow();
      }
      if (Time.monotonicNow() - quietSinceMs > DELETION_MS) {
        reportCorrupt(group, wrong);
        awaitListing(group, isGone, "still lists the wrong block");
        return true;
      }
      if (Time.monotonicNow() >= giveUpMs) {
        throw new IOException("the NameNode has yet to delete the wrong block; run this again");
      }
      Deadline.sleep(RETRY_PAUSE_MS);
    }
    return true;
  }

  private void reportCorrupt(CodedGroup group, Replica wrong) throws IOException {
    // Otherwise the NameNode would forget the replica, and take it back at the next report.
    if (!hdfs.fs.getConf().getBoolean(DELETES_AT_ONCE, true)) {
      throw new IOException(
          "the NameNode deletes nothing while reports are stale; run `hdfs dfsadmin "
              + "-triggerBlockReport` on the group's nodes, and this again");
    }
    LocatedBlock bad =
        new LocatedBlock(group.blockAt(wrong.index), new DatanodeInfo[] {wrong.node});
    hdfs.paced.reportBadBlocks(new LocatedBlock[] {bad});
  }

  private DatanodeInfo chooseTarget(CodedGroup group, Replica wrong) throws IOException {
    List<DatanodeInfo> others =
        CodedGroup.nodesOf(group.replicasWhere(each -> each.index != wrong.index));
    DatanodeInfo target =
        sites.choose(
            wrong.storage,
            group.bytesOf(wrong.index),
            others,
            node -> !node.equals(wrong.node),
            true);
    if (target == null) {
      throw new IOException(
          "no DataNode outside the group has a helper and room for the right block; add one, or "
              + "move the wrong block's files away on its DataNode, and HDFS rebuilds it there");
    }
    return target;
  }

  /** The only free node may still be deleting the last wrong block. */
  private DatanodeInfo remake(
      CodedGroup group, List<Replica> sound, Replica wrong, DatanodeInfo first) throws IOException {
    long giveUpMs = Time.monotonicNow() + PATIENCE_MS;
    for (DatanodeInfo target = first; ; target = chooseTarget(group, wrong)) {
      ReadReply reply = calls.remake(EncodeCall.Upkeep.UPKEEP_FIX, group, sound, wrong, target);
      if (!reply.hasError()) {
        return target;
      }
      if (reply.getUnreachableCount() == 0 || Time.monotonicNow() >= giveUpMs) {
        throw new IOException(reply.getError().getMessage());
      }
      sites.learn(target, reply);
      Deadline.sleep(RETRY_PAUSE_MS);
    }
  }

  private void awaitListing(CodedGroup group, Predicate<CodedGroup> holds, String otherwise)
      throws IOException {
    if (!Deadline.await(PATIENCE_MS, () -> isListed(group, holds))) {
      throw new IOException("the NameNode " + otherwise + "; run this again");
    }
  }

  /** Anything holds of a group that has been deleted. */
  private boolean isListed(CodedGroup group, Predicate<CodedGroup> holds) throws IOException {
    CodedGroup now = group.relocated(hdfs);
    return now == null || holds.test(now);
  }

  private String keep(ExtendedBlock block, Replica replica) throws IOException {
    hdfs.paced.mkdirs(keepFolder, FsPermission.createImmutable((short) 0700), true);
    try {
      return copy(block, replica, /* checked= */ true);
    } catch (ChecksumException e) {
      // A DataNode serves the last checksum from memory, even if the files have changed since.
      return copy(block, replica, /* checked= */ false);
    }
  }

  private String copy(ExtendedBlock block, Replica replica, boolean checked) throws IOException {
    String copy = Names.child(keepFolder, block.getLocalBlock() + "-" + Time.now());
    DfsClientConf conf = hdfs.getConf();
    boolean isWhole = false;
    try (BlockReader in = open(block, replica, checked);
        OutputStream out =
            hdfs.createReplicated(copy, conf.getDefaultReplication(), conf.getDefaultBlockSize())) {
      byte[] buffer = new byte[1 << 20];
      for (long left = block.getNumBytes(); left > 0; ) {
        int bytes = (int) Math.min(left, buffer.length);
        in.readFully(buffer, 0, bytes);
        out.write(buffer, 0, bytes);
        left -= bytes;
      }
      isWhole = true;
    } finally {
      if (!isWhole) {
        hdfs.paced.delete(copy, false);
      }
    }
    return copy;
  }

  private BlockReader open(ExtendedBlock block, Replica replica, boolean checked)
      throws IOException {
    String address = replica.node.getXferAddr(hdfs.getConf().isConnectToDnViaHostname());
    return new BlockReaderFactory(hdfs.getConf())
        .setInetSocketAddress(NetUtils.createSocketAddr(address))
        .setRemotePeerFactory(hdfs)
        .setDatanodeInfo(replica.node)
        .setStorageType(replica.storage)
        .setFileName(block.toString())
        .setBlock(block)
        .setBlockToken(replica.token)
        .setLength(block.getNumBytes())
        .setVerifyChecksum(checked)
        .setClientName(hdfs.getClientName())
        .setCachingStrategy(CachingStrategy.newDropBehind())
        .setClientCacheContext(hdfs.getClientContext())
        .setUserGroupInformation(UserGroupInformation.getCurrentUser())
        .setConfiguration(hdfs.fs.getConf())
        .build();
  }
}
