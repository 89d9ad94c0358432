package io.stripeline.qfs;

import java.io.IOException;

/** How a file's bytes are dealt over chunks. A replicated file is one of groups of one chunk. */
final class Striping {
  static final long CHUNK_BYTES = 64 << 20;

  private static final int QCRS_STRIPER = 2;

  /** Of data, and of parity. */
  private static final int MAX_UNITS = 512;

  final int dataUnits;
  final int parityUnits;
  final long cellBytes;
  private final long striper;

  Striping(long striper, int dataUnits, int parityUnits, long cellBytes) {
    this.striper = striper;
    this.dataUnits = dataUnits;
    this.parityUnits = parityUnits;
    this.cellBytes = cellBytes;
  }

  static Striping of(Reply file) throws IOException {
    long dataUnits = file.number("Num-stripes", 0);
    if (dataUnits <= 0) {
      return new Striping(0, 1, 0, CHUNK_BYTES);
    }
    long cellBytes = file.number("Stripe-size");
    long parityUnits = file.number("Num-recovery-stripes", 0);
    if (cellBytes <= 0
        || CHUNK_BYTES % cellBytes != 0
        || parityUnits < 0
        || Math.max(dataUnits, parityUnits) > MAX_UNITS) {
      throw Reply.malformed();
    }
    return new Striping(file.number("Striper-type"), (int) dataUnits, (int) parityUnits, cellBytes);
  }

  int units() {
    return dataUnits + parityUnits;
  }

  long groupBytes() {
    return dataUnits * CHUNK_BYTES;
  }

  /** As helpers name it. */
  String code() {
    String family = striper == QCRS_STRIPER ? "qcrs" : parityUnits == 2 ? "raid6" : "jerasure";
    return family + "-" + dataUnits + "-" + parityUnits;
  }

  /** How long chunk {@code index} is in a group of {@code bytes}. */
  long chunkBytes(int index, long bytes) {
    long stride = dataUnits * cellBytes;
    long earlierCells = index < dataUnits ? index * cellBytes : 0;
    return bytes / stride * cellBytes
        + Math.max(0, Math.min(cellBytes, bytes % stride - earlierCells));
  }

  /** Where in its group the byte at {@code offset} of a data chunk belongs. */
  long placeOf(int index, long offset) {
    return (offset / cellBytes * dataUnits + index) * cellBytes + offset % cellBytes;
  }
}
