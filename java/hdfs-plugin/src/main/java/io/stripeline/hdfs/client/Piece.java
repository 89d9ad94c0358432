package io.stripeline.hdfs.client;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;

/** The part of a read that lies in one cell. One thread at a time works on it. */
final class Piece {
  final StockStream file;
  final int index;
  final long offsetInBlock;
  final int length;
  LocatedStripedBlock group;

  private final ByteBuffer out;

  /** Takes as much of {@code rest} as fits in the cell at {@code position}, and moves past it. */
  Piece(StockStream file, long position, ByteBuffer rest) throws IOException {
    this.file = file;
    group = file.groupAt(position);
    long inGroup = position - group.getStartOffset();
    int cellBytes = file.policy.getCellSize();
    long inCell = inGroup % cellBytes;
    index = (int) (inGroup % file.stripeBytes() / cellBytes);
    offsetInBlock = inGroup / file.stripeBytes() * cellBytes + inCell;
    long room = Math.min(cellBytes - inCell, group.getBlockSize() - inGroup);
    if (room <= 0) {
      throw new IOException(file.path + " has become shorter since it was opened");
    }
    length = (int) Math.min(rest.remaining(), room);
    out = rest.slice();
    out.limit(length);
    rest.position(rest.position() + length);
  }

  /** Where the bytes go. Each attempt gets a view of its own. */
  ByteBuffer out() {
    return out.duplicate();
  }

  /** A copy of its block that is not known to be in trouble, or null. */
  LocatedBlock soundCopy() {
    for (int i = 0; i < group.getLocations().length; i++) {
      if (group.getBlockIndices()[i] == index && !Troubles.affect(group, i)) {
        return StripedBlockUtil.constructInternalBlock(
            group, i, file.policy.getCellSize(), file.policy.getNumDataUnits(), index);
      }
    }
    return null;
  }

  /** Fetches new locations and tokens. Returns false, and keeps the old, if there are none. */
  boolean refresh() {
    try {
      LocatedStripedBlock fresh = file.refetch(group);
      if (fresh == null) {
        return false;
      }
      group = fresh;
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
