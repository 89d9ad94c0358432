package io.stripeline.hdfs.writes;

import io.stripeline.client.WriteIndex;
import io.stripeline.hdfs.drafts.Names;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.io.IOUtils;

/** The latest bytes in a folder's logs. Reads are safe on any thread. */
final class Overlay implements Closeable {
  private static final int POSITION_BITS = 40;

  /** Of all records, whether or not later ones hide them. */
  long loggedBytes;

  int records;

  private final List<DFSInputStream> logs = new ArrayList<>();
  private WriteIndex index;

  /** {@code log}, which it will close, is later than those before it. */
  void add(DFSInputStream log, long fileBytes, String libraryPath) throws IOException {
    long base = (long) logs.size() << POSITION_BITS;
    logs.add(log);
    if (index == null) {
      index = new WriteIndex(libraryPath);
    }
    RangeLog.scan(
        log,
        log.getFileLength(),
        fileBytes,
        (offset, bytes, position) -> {
          index.put(offset, bytes, base + position);
          loggedBytes += bytes;
          records++;
        });
    log.unbuffer();
  }

  static Overlay of(Claim claim, Contents contents, long fileBytes, String libraryPath)
      throws IOException {
    Overlay overlay = new Overlay();
    try {
      for (HdfsFileStatus log : contents.logs.values()) {
        overlay.add(claim.hdfs.open(Names.inode(log.getFileId())), fileBytes, libraryPath);
      }
      return overlay;
    } catch (IOException e) {
      overlay.close();
      throw e;
    }
  }

  List<WriteIndex.Piece> find(long offset, long bytes) throws IOException {
    return index == null ? Collections.emptyList() : index.find(offset, bytes);
  }

  /** {@code range} has the file's bytes from {@code offset} on. Its position stays. */
  void putOver(long offset, ByteBuffer range) throws IOException {
    for (WriteIndex.Piece piece : find(offset, range.remaining())) {
      ByteBuffer part = range.slice();
      part.position((int) (piece.offset - offset));
      part.limit(part.position() + (int) piece.bytes);
      logs.get((int) (piece.place >>> POSITION_BITS))
          .readFully(piece.place & ((1L << POSITION_BITS) - 1), part.slice());
    }
  }

  @Override
  public void close() {
    logs.forEach(IOUtils::closeStream);
    if (index != null) {
      index.close();
    }
  }
}
