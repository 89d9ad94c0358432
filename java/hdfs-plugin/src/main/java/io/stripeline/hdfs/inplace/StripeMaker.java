package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.client.WireForms;
import io.stripeline.hdfs.drafts.BadPlacement;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.wire.FileManifest;
import io.stripeline.wire.Group;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** Gives one stripe its parity, and each of its data blocks a second name on the node to keep. */
final class StripeMaker {
  private static final int MAX_STARTS = 6;
  private static final long RESTART_PAUSE_MS = 500;

  /** In the order of their indices. */
  final List<BlockFile> parity = new ArrayList<>();

  private final Thinning job;
  private final Hdfs hdfs;
  private final Shape shape;
  private final int number;
  private final List<BlockFile> kept = new ArrayList<>();

  StripeMaker(Thinning job, int number) {
    this.job = job;
    this.hdfs = job.thinner.hdfs;
    this.shape = job.thinner.shape;
    this.number = number;
  }

  /** A node that fails is shunned, so the next start goes around it. */
  FileManifest.Stripe make() throws IOException {
    HdfsLocatedFileStatus file = job.source;
    for (int start = 1; ; start++) {
      job.thinner.deadline.check();
      try {
        return make(shape.stripesOf(file).get(number));
      } catch (BadPlacement e) {
        if (start == MAX_STARTS) {
          throw e;
        }
      }
      for (List<BlockFile> files : Arrays.asList(parity, kept)) {
        while (!files.isEmpty()) {
          files.remove(0).remove();
        }
      }
      Deadline.sleep(RESTART_PAUSE_MS);
      file = job.checkUnchanged();
    }
  }

  private FileManifest.Stripe make(List<LocatedBlock> data) throws IOException {
    StripeCalls calls = job.thinner.calls;
    List<DatanodeInfo> places = choosePlaces(data);
    Map<Integer, DatanodeInfo> targets = new TreeMap<>();
    for (DatanodeInfo node : places.subList(data.size(), places.size())) {
      String name = "parity-" + job.name + "-" + number + "-" + parity.size();
      targets.put(shape.dataUnits + parity.size(), node);
      parity.add(
          new BlockFile(
              hdfs,
              job.record.pathOf(name),
              job.source.getBlockSize(),
              Shape.parityBytesOf(data),
              node));
    }
    Step.PARITY_ALLOCATED.reached();

    FileManifest.Stripe.Builder stripe = FileManifest.Stripe.newBuilder().setGroup(groupOf(data));
    stripe.addAllFingerprints(calls.encode(subjectOf(stripe), job.thinner.scheme, data, targets));
    for (BlockFile file : parity) {
      file.complete();
    }
    Step.PARITY_MADE.reached();

    for (int index = 0; index < data.size(); index++) {
      LocatedBlock block = data.get(index);
      String path = job.record.pathOf(Records.KEPT + "/" + block.getBlock().getBlockId());
      BlockFile file =
          new BlockFile(
              hdfs, path, job.source.getBlockSize(), block.getBlockSize(), places.get(index));
      kept.add(file);
      calls.copy(subjectOf(stripe), index, block, file.block, places.get(index), null);
    }
    for (BlockFile file : kept) {
      file.complete();
    }
    Step.SURVIVORS_KEPT.reached();
    return stripe.build();
  }

  private StripeCalls.Subject subjectOf(FileManifest.Stripe.Builder stripe) {
    return new StripeCalls.Subject(job.header, stripe.build(), job.storage);
  }

  /** For the data blocks, and then for the parity. */
  private List<DatanodeInfo> choosePlaces(List<LocatedBlock> data) throws IOException {
    Spread spread =
        job.thinner.calls.nodes.spreadOver(job.storage, shape, Shape.parityBytesOf(data));
    if (spread.flaw() != null) {
      throw new IOException(spread.flaw());
    }
    List<List<DatanodeInfo>> replicas = new ArrayList<>();
    Set<DatanodeInfo> holders = new HashSet<>();
    for (LocatedBlock block : data) {
      if (BlockMap.isLost(block)) {
        throw new IOException(block.getBlock() + " has no sound replica");
      }
      Collections.addAll(holders, block.getLocations());
      replicas.add(nodesOf(block, true));
    }
    List<DatanodeInfo> places = new ArrayList<>(spread.chooseSurvivors(replicas));
    places.addAll(Collections.nCopies(shape.parityUnits, null));
    for (int i = 0; i < places.size(); i++) {
      if (places.get(i) == null) {
        List<DatanodeInfo> others =
            places.stream().filter(Objects::nonNull).collect(Collectors.toList());
        DatanodeInfo node =
            spread.bestPlace(
                others,
                holders,
                i < data.size() ? nodesOf(data.get(i), false) : Collections.emptyList());
        if (node == null || spread.isCrowded(node, others)) {
          throw new IOException(
              "too few nodes and racks have room and a helper that answers; see `stripeline status`");
        }
        places.set(i, node);
      }
    }
    return places;
  }

  /** Those that hold it on the file's kind of storage, or those that hold it on another. */
  private List<DatanodeInfo> nodesOf(LocatedBlock block, boolean onRightStorage) {
    return IntStream.range(0, block.getLocations().length)
        .filter(i -> (block.getStorageTypes()[i] == job.storage) == onRightStorage)
        .mapToObj(i -> block.getLocations()[i])
        .collect(Collectors.toList());
  }

  private Group groupOf(List<LocatedBlock> data) {
    Group.Builder group =
        Group.newBuilder()
            .setStore(WireForms.STORE)
            .setPool(data.get(0).getBlock().getBlockPoolId())
            .setCode(shape.code());
    for (int index = 0; index < shape.dataUnits; index++) {
      group.addMembers(
          index < data.size()
              ? memberOf(data.get(index).getBlock())
              : Group.Member.getDefaultInstance());
    }
    parity.forEach(file -> group.addMembers(memberOf(file.block)));
    return group.build();
  }

  private static Group.Member memberOf(ExtendedBlock block) {
    return Group.Member.newBuilder()
        .setId(block.getBlockId())
        .setGeneration(block.getGenerationStamp())
        .setBytes(block.getNumBytes())
        .build();
  }
}
