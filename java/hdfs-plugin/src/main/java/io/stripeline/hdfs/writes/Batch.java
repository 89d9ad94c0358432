package io.stripeline.hdfs.writes;

import io.stripeline.client.WriteIndex;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.wire.EncodeCall;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** The merged overwrites of one commit, packed into a single block that helpers can read. */
final class Batch {
  private static final long BLOCK_UNIT = 1 << 20;

  /** In order, and apart from each other. */
  private final NavigableMap<Long, Integer> lengths = new TreeMap<>();

  private final byte[] packed;
  private final NavigableMap<Long, Integer> places = new TreeMap<>();

  Batch(Overlay overlay, long fileBytes) throws IOException {
    long total = 0;
    for (WriteIndex.Piece piece : overlay.find(0, fileBytes)) {
      Map.Entry<Long, Integer> last = lengths.lastEntry();
      boolean adjoins = last != null && last.getKey() + last.getValue() == piece.offset;
      if (!adjoins) {
        places.put(piece.offset, Math.toIntExact(total));
      }
      lengths.merge(adjoins ? last.getKey() : piece.offset, (int) piece.bytes, Integer::sum);
      total += piece.bytes;
    }
    packed = new byte[Math.toIntExact(total)];
    for (long offset : lengths.keySet()) {
      overlay.putOver(offset, bytesAt(offset));
    }
  }

  int bytes() {
    return packed.length;
  }

  private ByteBuffer bytesAt(long offset) {
    return ByteBuffer.wrap(packed, places.get(offset), lengths.get(offset));
  }

  /** Returns null if it is empty. */
  LocatedBlock store(Claim claim, long leastBlockBytes) throws IOException {
    if (packed.length == 0) {
      return null;
    }
    String draft = claim.newDraft();
    long blockBytes = Math.max(leastBlockBytes, (packed.length / BLOCK_UNIT + 1) * BLOCK_UNIT);
    try (OutputStream out = claim.createReplicatedDraft(draft, blockBytes)) {
      out.write(packed);
    }
    Step.BATCH_WRITTEN.reached();
    return Hdfs.locate(claim.namenode, draft).getLocatedBlocks().get(0);
  }

  /** The changes within a range of the file, counted from its start. */
  List<EncodeCall.Range> changesIn(long start, long bytes) {
    List<EncodeCall.Range> changes = new ArrayList<>();
    Long before = lengths.floorKey(start);
    lengths
        .subMap(before == null ? start : before, start + bytes)
        .forEach(
            (offset, length) -> {
              long from = Math.max(offset, start);
              long to = Math.min(offset + length, start + bytes);
              if (from < to) {
                changes.add(
                    EncodeCall.Range.newBuilder()
                        .setOffset(from - start)
                        .setBytes(to - from)
                        .build());
              }
            });
    return changes;
  }

  /** How many of the packed bytes lie before {@code position} in the file. */
  long bytesBefore(long position) {
    Map.Entry<Long, Integer> run = places.floorEntry(position);
    return run == null
        ? 0
        : run.getValue() + Math.min(position - run.getKey(), lengths.get(run.getKey()));
  }

  /** {@code range} has the file's older bytes from {@code position} on. Its position stays. */
  void putOver(long position, ByteBuffer range) {
    for (EncodeCall.Range change : changesIn(position, range.remaining())) {
      ByteBuffer part = range.slice();
      part.position((int) change.getOffset());
      part.put(packed, (int) bytesBefore(position + change.getOffset()), (int) change.getBytes());
    }
  }

  void checkIsIn(DFSInputStream copy) throws IOException {
    for (Map.Entry<Long, Integer> run : lengths.entrySet()) {
      byte[] found = new byte[run.getValue()];
      copy.readFully(run.getKey(), found);
      if (!ByteBuffer.wrap(found).equals(bytesAt(run.getKey()))) {
        throw new IOException("the copy lacks the overwrite at " + run.getKey());
      }
    }
  }
}
