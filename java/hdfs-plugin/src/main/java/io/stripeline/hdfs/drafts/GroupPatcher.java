package io.stripeline.hdfs.drafts;

import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.EncodeTarget;
import io.stripeline.wire.Placement;
import io.stripeline.wire.ReadReply;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.protocol.datatransfer.IOStreamPair;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.security.token.Token;

/**
 * Has helpers add a changed copy of a group to a file. Each block stays on its node, where it is
 * linked unless it changes. A DataNode that is down is left out, and the NameNode rebuilds its
 * block.
 */
public final class GroupPatcher {
  private final Striping striping;
  private final GroupChain chain;
  private final Set<DatanodeInfo> down;

  /** It adds to {@code down} the DataNodes that it finds to be. */
  public GroupPatcher(Striping striping, GroupChain chain, Set<DatanodeInfo> down)
      throws IOException {
    this.down = down;
    this.striping = striping;
    this.chain = chain;
    striping.helpers.load();
  }

  /**
   * The new bytes of {@code changes} are in {@code batch}, packed, from {@code skippedBytes} on.
   * After a failure, the file is of no use.
   *
   * @throws BadPlacement if only this group's nodes are at fault
   */
  public ReadReply add(
      LocatedStripedBlock base,
      List<EncodeCall.Range> changes,
      LocatedBlock batch,
      long skippedBytes)
      throws IOException {
    Map<Integer, Integer> places = placesByIndex(base);
    LocatedStripedBlock group =
        chain.add(
            base.getBlockSize(),
            places.values().stream()
                .map(place -> base.getLocations()[place].getXferAddr())
                .toArray(String[]::new));
    EncodeCall.Builder call =
        Calls.toMake(
                group.getBlock(), striping.policy, striping.hdfs.getConf().createChecksum(null))
            .setPatch(
                EncodeCall.Patch.newBuilder()
                    .setBaseId(base.getBlock().getBlockId())
                    .setBaseGeneration(base.getBlock().getGenerationStamp())
                    .addAllChanges(changes));
    if (!changes.isEmpty()) {
      call.addSources(Calls.source(batch)).setSkippedBytes(skippedBytes);
    }
    while (true) {
      places.values().removeIf(place -> down.contains(base.getLocations()[place]));
      checkKeepsASpare(base, places.size());
      List<DatanodeInfo> drivers = new ArrayList<>();
      call.clearTargets();
      places.forEach(
          (index, place) -> {
            drivers.add(base.getLocations()[place]);
            call.addTargets(target(base, place, group, index));
          });
      Collections.shuffle(drivers);
      ReadReply reply = striping.helpers.call(drivers, call, new byte[0]);
      if (!reply.hasError()) {
        return reply;
      }
      if (reply.getUnreachableCount() == 0
          || !reply.getUnreachableList().stream().allMatch(i -> isDown(base, places.get(i)))) {
        throw new BadPlacement(reply.getError().getMessage());
      }
    }
  }

  /** Where each block is in the group's lists. No node has two. */
  private Map<Integer, Integer> placesByIndex(LocatedStripedBlock group) throws BadPlacement {
    Map<Integer, Integer> places = new TreeMap<>();
    Set<DatanodeInfo> used = new HashSet<>();
    for (int place = 0; place < group.getLocations().length; place++) {
      int index = group.getBlockIndices()[place];
      if (stores(group, index)
          && !places.containsKey(index)
          && used.add(group.getLocations()[place])) {
        places.put(index, place);
      }
    }
    if (group.isCorrupt()) {
      throw new BadPlacement(group.getBlock() + " is corrupt");
    }
    return places;
  }

  private boolean stores(LocatedStripedBlock group, int index) {
    return StripedBlockUtil.getInternalBlockLength(group.getBlockSize(), striping.policy, index)
        > 0;
  }

  /** The old blocks of nodes that return are of no use to the copy. */
  private void checkKeepsASpare(LocatedStripedBlock group, int blocks) throws BadPlacement {
    long stored = IntStream.range(0, striping.units()).filter(i -> stores(group, i)).count();
    if (stored - blocks >= striping.policy.getNumParityUnits()) {
      throw new BadPlacement("only " + blocks + " blocks of " + group.getBlock() + " are in reach");
    }
  }

  private static EncodeTarget.Builder target(
      LocatedStripedBlock base, int place, LocatedStripedBlock group, int index) {
    // With too few nodes, the NameNode gives no token for the last blocks.
    Token<?>[] tokens = group.getBlockTokens();
    return Calls.target(
            index, base.getLocations()[place], tokens[Math.min(index, tokens.length - 1)])
        .setBaseToken(Calls.bytesOf(base.getBlockTokens()[place]))
        .setPlacement(Placement.newBuilder().setStorageType(base.getStorageTypes()[place].name()));
  }

  /** A live DataNode that only lacks its helper must not lose its block. */
  private boolean isDown(LocatedStripedBlock group, int place) {
    DatanodeInfo node = group.getLocations()[place];
    try {
      IOStreamPair connection = striping.hdfs.dial(node, group);
      IOUtils.closeStreams(connection.out, connection.in);
      return false;
    } catch (IOException e) {
      boolean isDown = e instanceof SocketException || e instanceof SocketTimeoutException;
      return isDown && down.add(node);
    }
  }
}
