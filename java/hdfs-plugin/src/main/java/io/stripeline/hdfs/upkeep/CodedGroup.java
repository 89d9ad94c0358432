package io.stripeline.hdfs.upkeep;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.security.token.Token;

/** A block group, and where the NameNode last saw its blocks. */
final class CodedGroup {
  static final class Replica {
    final int index;
    final DatanodeInfo node;
    final StorageType storage;

    /** To read it. Null if the job must sign its own. */
    final Token<BlockTokenIdentifier> token;

    Replica(int index, DatanodeInfo node, StorageType storage, Token<BlockTokenIdentifier> token) {
      this.index = index;
      this.node = node;
      this.storage = storage;
      this.token = token;
    }
  }

  final ExtendedBlock block;
  final ErasureCodingPolicy policy;
  final List<Replica> replicas;

  /** Its file's path by inode, which outlasts a rename. Null if it was found without its file. */
  private String file;

  CodedGroup(ExtendedBlock block, ErasureCodingPolicy policy, List<Replica> replicas) {
    this.block = block;
    this.policy = policy;
    this.replicas = replicas;
  }

  /** The finished groups of a file, with tokens. None if it is gone, or is not striped. */
  static List<CodedGroup> ofFile(Hdfs hdfs, String path) throws IOException {
    HdfsLocatedFileStatus status;
    try {

      status = Hdfs.locate(hdfs.paced, path);
    } catch (FileNotFoundException e) {
      return new ArrayList<>();
    }
    LocatedBlocks located = status.getLocatedBlocks();
    List<CodedGroup> groups = new ArrayList<>();
    for (LocatedBlock each : located.getLocatedBlocks()) {
      boolean isOpen =
          !located.isLastBlockComplete()
              && each.getBlock().equals(located.getLastLocatedBlock().getBlock());
      if (each.isStriped() && each.getBlockSize() > 0 && !isOpen) {
        groups.add(of((LocatedStripedBlock) each, located.getErasureCodingPolicy()));
      }
    }
    groups.forEach(group -> group.file = Names.inode(status.getFileId()));
    return groups;
  }

  private static CodedGroup of(LocatedStripedBlock located, ErasureCodingPolicy policy) {
    CodedGroup group = new CodedGroup(located.getBlock(), policy, new ArrayList<>());
    for (int i = 0; i < located.getLocations().length; i++) {
      int index = located.getBlockIndices()[i];
      if (group.bytesOf(index) > 0) {
        group.replicas.add(
            new Replica(
                index,
                located.getLocations()[i],
                located.getStorageTypes()[i],
                located.getBlockTokens()[i]));
      }
    }
    return group;
  }

  /** The same group as it is now, or null if the file no longer has it. */
  CodedGroup relocated(Hdfs hdfs) throws IOException {
    return ofFile(hdfs, file).stream()
        .filter(each -> each.block.equals(block))
        .findAny()
        .orElse(null);
  }

  long bytesOf(int index) {
    return StripedBlockUtil.getInternalBlockLength(block.getNumBytes(), policy, index);
  }

  ExtendedBlock blockAt(int index) {
    return new ExtendedBlock(
        block.getBlockPoolId(),
        block.getBlockId() + index,
        bytesOf(index),
        block.getGenerationStamp());
  }

  boolean isParity(int index) {
    return index >= policy.getNumDataUnits();
  }

  /** How many other blocks determine one. */
  int sourcesNeeded() {
    return (int)
        Math.min(policy.getNumDataUnits(), (block.getNumBytes() - 1) / policy.getCellSize() + 1);
  }

  /** The blocks that the NameNode lists on no node. */
  List<Integer> absentIndices() {
    Set<Integer> listed = indicesOf(replicas);
    return IntStream.range(0, policy.getNumDataUnits() + policy.getNumParityUnits())
        .filter(index -> bytesOf(index) > 0 && !listed.contains(index))
        .boxed()
        .collect(Collectors.toList());
  }

  /** Whether every block is somewhere, and the policy has room for all that are. */
  boolean isWhole() {
    int units = policy.getNumDataUnits() + policy.getNumParityUnits();
    return replicas.stream().allMatch(replica -> replica.index < units)
        && absentIndices().isEmpty();
  }

  List<Replica> replicasWhere(Predicate<Replica> test) {
    return replicas.stream().filter(test).collect(Collectors.toList());
  }

  boolean has(int index, DatanodeInfo node) {
    return !replicasWhere(each -> each.index == index && each.node.equals(node)).isEmpty();
  }

  /** A list that the caller may change. */
  static List<DatanodeInfo> nodesOf(List<Replica> replicas) {
    return replicas.stream()
        .map(each -> each.node)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  static Set<Integer> indicesOf(List<Replica> replicas) {
    return replicas.stream().map(replica -> replica.index).collect(Collectors.toSet());
  }
}
