package io.stripeline.hdfs.guard;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.inplace.BlockMap;
import io.stripeline.hdfs.inplace.Shape;
import io.stripeline.hdfs.inplace.Spread;
import io.stripeline.hdfs.inplace.StripeCalls;
import io.stripeline.wire.ReadReply;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** Rebuilds a stripe's lost blocks, and moves apart those that lie together. Safe on any thread. */
final class Mender {
  private static final int MAX_ATTEMPTS = 6;

  private final Hdfs hdfs;
  private final StripeCalls calls;
  private final GuardReport report;

  Mender(Hdfs hdfs, StripeCalls calls, GuardReport report) {
    this.hdfs = hdfs;
    this.calls = calls;
    this.report = report;
  }

  static long countLost(Survey survey, int stripe) {
    return survey.membersOf(stripe).values().stream().filter(BlockMap::isLost).count();
  }

  /** How many more it can lose. A member that has been changed or cut off counts as lost. */
  static int redundancyLeft(Survey survey, int stripe) {
    long stored =
        survey.manifest.getStripes(stripe).getGroup().getMembersList().stream()
            .filter(member -> member.getBytes() > 0)
            .count();
    return (int)
        (survey.manifest.getParityUnits()
            - (stored - survey.membersOf(stripe).size())
            - countLost(survey, stripe));
  }

  /** Returns how many are still lost. */
  int rebuild(Survey survey, int stripe) {
    Map<Integer, LocatedBlock> sources = survey.membersOf(stripe);
    Map<Integer, LocatedBlock> lost = new TreeMap<>(sources);
    sources.values().removeIf(BlockMap::isLost);
    lost.keySet().removeAll(sources.keySet());
    List<DatanodeInfo> taken = nodesOf(sources.values());
    try {
      if (redundancyLeft(survey, stripe) < 0 && !lost.isEmpty()) {
        report.note(GuardReport.Finding.UNRECOVERABLE_STRIPES, 1);
        throw new IOException("it has lost more blocks than it has parity; bring back their nodes");
      }
      for (int attempt = 1; !lost.isEmpty(); attempt++) {
        StorageType storage = storageWithRoom(survey, lost.values());
        Map<Integer, DatanodeInfo> targets =
            chooseTargets(spreadFor(survey, storage, lost.values()), lost, taken);
        ReadReply reply = calls.rebuild(survey.subject(stripe, storage), sources.values(), targets);
        for (int index : reply.getStoredList()) {
          taken.add(targets.get(index));
          report.did(
              GuardReport.Work.REBUILT,
              1,
              "rebuilt "
                  + lost.remove(index).getBlock().getBlockName()
                  + " of "
                  + survey
                  + " on "
                  + targets.get(index).getXferAddr());
        }
        for (int index : reply.getWrongList()) {
          LocatedBlock wrong = sources.remove(index);
          report.say(
              wrong.getBlock().getBlockName()
                  + " of "
                  + survey
                  + " has other bytes than were encoded");
          // Of several replicas, it is not known which was read.
          if (wrong.getLocations().length == 1) {
            hdfs.paced.reportBadBlocks(new LocatedBlock[] {wrong});
          }
        }
        if (attempt == MAX_ATTEMPTS || reply.getUnreachableCount() == 0) {
          StripeCalls.check(reply);
        }
      }
    } catch (IOException e) {
      report.failed("stripe " + stripe + " of " + survey, e);
    }
    return lost.size();
  }

  /**
   * On a small cluster a crowded node is better than none. One with a corrupt copy cannot take it.
   */
  private Map<Integer, DatanodeInfo> chooseTargets(
      Spread spread, Map<Integer, LocatedBlock> lost, List<DatanodeInfo> taken) throws IOException {
    List<DatanodeInfo> others = new ArrayList<>(taken);
    Map<Integer, DatanodeInfo> targets = new TreeMap<>();
    for (Map.Entry<Integer, LocatedBlock> block : lost.entrySet()) {
      DatanodeInfo node =
          spread.bestPlace(
              others, Collections.emptyList(), Arrays.asList(block.getValue().getLocations()));
      if (node == null) {
        throw new IOException(
            "no DataNode has room and a helper that answers; see `stripeline status`");
      }
      targets.put(block.getKey(), node);
      others.add(node);
    }
    return targets;
  }

  /** The wrong kind is better than none. */
  private StorageType storageWithRoom(Survey survey, Collection<LocatedBlock> blocks)
      throws IOException {
    for (StorageType storage :
        Arrays.asList(survey.storage, StorageType.DISK, StorageType.ARCHIVE, StorageType.SSD)) {
      if (spreadFor(survey, storage, blocks).hasRoom()) {
        return storage;
      }
    }
    return survey.storage;
  }

  boolean isCrowded(Survey survey, int stripe) throws IOException {
    Map<Integer, DatanodeInfo> places = onlyPlaces(survey.membersOf(stripe));
    Spread spread = calls.nodes.spreadOver(survey.storage, Shape.of(survey.manifest), 0);
    return places.keySet().stream()
        .anyMatch(index -> spread.isCrowded(places.get(index), without(places, index)));
  }

  /** Returns false if the cluster has no better place for one. */
  boolean separate(Survey survey, int stripe) throws IOException {
    Map<Integer, LocatedBlock> members = survey.membersOf(stripe);
    Map<Integer, DatanodeInfo> places = onlyPlaces(members);
    List<DatanodeInfo> unsettled = nodesOf(members.values());
    unsettled.removeAll(places.values());
    Spread spread = spreadFor(survey, survey.storage, members.values());
    for (int index : new ArrayList<>(places.keySet())) {
      DatanodeInfo from = places.get(index);
      List<DatanodeInfo> others = without(places, index);
      DatanodeInfo to =
          spread.isCrowded(from, others)
              ? spread.bestPlace(others, Collections.emptyList(), unsettled)
              : null;
      if (to != null
          && (Collections.frequency(others, to) < Collections.frequency(others, from)
              || !spread.isCrowded(to, others))) {
        LocatedBlock block = members.get(index);
        calls.copy(
            survey.subject(stripe, survey.storage), index, block, block.getBlock(), to, from);
        places.put(index, to);
        report.did(
            GuardReport.Work.MOVED,
            1,
            "moved "
                + block.getBlock().getBlockName()
                + " of "
                + survey
                + " from "
                + from.getXferAddr()
                + " to "
                + to.getXferAddr());
      }
    }
    return places.keySet().stream()
        .noneMatch(index -> spread.isCrowded(places.get(index), without(places, index)));
  }

  private Spread spreadFor(Survey survey, StorageType storage, Collection<LocatedBlock> blocks)
      throws IOException {
    long longest = blocks.stream().mapToLong(LocatedBlock::getBlockSize).max().orElse(0);
    return calls.nodes.spreadOver(storage, Shape.of(survey.manifest), longest);
  }

  /** A member with several replicas is being moved, and one on a leaving node is about to be. */
  private static Map<Integer, DatanodeInfo> onlyPlaces(Map<Integer, LocatedBlock> members) {
    Map<Integer, DatanodeInfo> places = new TreeMap<>();
    members.forEach(
        (index, block) -> {
          List<DatanodeInfo> nodes = nodesOf(Collections.singleton(block));
          nodes.removeIf(node -> !node.isInService());
          if (!block.isCorrupt() && nodes.size() == 1) {
            places.put(index, nodes.get(0));
          }
        });
    return places;
  }

  private static List<DatanodeInfo> without(Map<Integer, DatanodeInfo> places, int index) {
    List<DatanodeInfo> others = new ArrayList<>(places.values());
    others.remove(places.get(index));
    return others;
  }

  private static List<DatanodeInfo> nodesOf(Collection<LocatedBlock> blocks) {
    return blocks.stream()
        .flatMap(block -> Arrays.stream(block.getLocations()))
        .collect(Collectors.toCollection(ArrayList::new));
  }
}
