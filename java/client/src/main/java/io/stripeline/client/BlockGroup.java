package io.stripeline.client;

import java.util.List;
import java.util.Objects;

/** One coded group of blocks, and where those that can be read are. See stripeline.h. */
public final class BlockGroup {
  /** A block that can be read. */
  public static final class Block {
    final int index;
    final String node;
    final String rack;
    final String helper;
    final byte[] token;

    /**
     * @param node its DataNode's UUID
     * @param helper where that node's helper takes reads, "host:port"
     * @param token its block token in Writable form, or no bytes
     */
    public Block(int index, String node, String rack, String helper, byte[] token) {
      this.index = index;
      this.node = Objects.requireNonNull(node);
      this.rack = Objects.requireNonNull(rack);
      this.helper = Objects.requireNonNull(helper);
      this.token = token.clone();
    }
  }

  final String store;
  final String pool;
  final long id;
  final long generation;
  final String code;
  final long cellBytes;
  final long dataBytes;
  final Block[] blocks;

  /**
   * @param store "hdfs" or "plain"
   * @param id that of block 0
   * @param code such as "rs-6-3"
   * @param blocks helpers are asked to drive a read in this order, so put a near one first
   */
  public BlockGroup(
      String store,
      String pool,
      long id,
      long generation,
      String code,
      long cellBytes,
      long dataBytes,
      List<Block> blocks) {
    this.store = Objects.requireNonNull(store);
    this.pool = Objects.requireNonNull(pool);
    this.id = id;
    this.generation = generation;
    this.code = Objects.requireNonNull(code);
    this.cellBytes = cellBytes;
    this.dataBytes = dataBytes;
    this.blocks = blocks.stream().map(Objects::requireNonNull).toArray(Block[]::new);
  }
}
