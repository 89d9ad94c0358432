package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.wire.FileManifest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** How many data and parity blocks make a stripe. */
public final class Shape {
  private static final Pattern POLICY =
      Pattern.compile("(?i)(?:rs|xor)-([0-9]{1,2})-([0-9]{1,2})(?:-[0-9]+k)?");
  private static final int MAX_UNITS = 32;

  public final int dataUnits;
  public final int parityUnits;

  private Shape(int dataUnits, int parityUnits) {
    this.dataUnits = dataUnits;
    this.parityUnits = parityUnits;
  }

  /** Only a policy's two counts matter, so HDFS need not know it. */
  public static Shape ofPolicy(String name) throws IOException {
    Matcher counts = POLICY.matcher(name.trim());
    Shape shape =
        counts.matches()
            ? new Shape(Integer.parseInt(counts.group(1)), Integer.parseInt(counts.group(2)))
            : null;
    if (shape == null
        || shape.dataUnits < 2
        || shape.parityUnits < 1
        || shape.units() > MAX_UNITS) {
      throw new IOException(
          "the policy "
              + name
              + " cannot be used in place; give one such as RS-6-3, with 2 or more data blocks and at most "
              + MAX_UNITS
              + " blocks in all");
    }
    return shape;
  }

  public static Shape of(FileManifest manifest) {
    return new Shape(manifest.getDataUnits(), manifest.getParityUnits());
  }

  public int units() {
    return dataUnits + parityUnits;
  }

  /** Jerasure's matrix, whose first parity is the XOR of the data. */
  String code() {
    return "jerasure-" + dataUnits + "-" + parityUnits;
  }

  /** The blocks that have bytes, a stripe at a time. */
  List<List<LocatedBlock>> stripesOf(HdfsLocatedFileStatus file) {
    List<LocatedBlock> blocks = BlockMap.filledBlocksOf(file);
    List<List<LocatedBlock>> stripes = new ArrayList<>();
    for (int first = 0; first < blocks.size(); first += dataUnits) {
      stripes.add(blocks.subList(first, Math.min(blocks.size(), first + dataUnits)));
    }
    return stripes;
  }

  /** Each parity block is as long as its stripe's longest. Without blocks, all count as full. */
  public Footprint footprintOf(HdfsFileStatus file) {
    long blockBytes = file.getBlockSize();
    long stripeBytes = blockBytes * dataUnits;
    Footprint sum = Footprint.replicated(file.getLen(), blockBytes, 1);
    if (file instanceof HdfsLocatedFileStatus
        && ((HdfsLocatedFileStatus) file).getLocatedBlocks() != null) {
      for (List<LocatedBlock> stripe : stripesOf((HdfsLocatedFileStatus) file)) {
        sum = sum.plus(Footprint.replicated(parityBytesOf(stripe), blockBytes, parityUnits));
      }
      return sum;
    }
    long parityBytes =
        file.getLen() / stripeBytes * blockBytes
            + Math.min(blockBytes, file.getLen() % stripeBytes);
    return sum.plus(Footprint.replicated(parityBytes, blockBytes, parityUnits));
  }

  static long parityBytesOf(List<LocatedBlock> data) {
    return data.stream().mapToLong(LocatedBlock::getBlockSize).max().orElse(0);
  }

  @Override
  public String toString() {
    return "RS-" + dataUnits + "-" + parityUnits;
  }
}
