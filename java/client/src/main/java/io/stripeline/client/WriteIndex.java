package io.stripeline.client;

import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;

/**
 * For each byte of a file, the latest write that is in a log: libstripeline's {@code
 * stripeline_index}. Safe on any thread.
 */
public final class WriteIndex implements AutoCloseable {
  /** Bytes of the file that lie together in the log. */
  public static final class Piece {
    public final long offset;
    public final long bytes;

    /** Where the first is in the log, in the caller's numbering. */
    public final long place;

    private Piece(long offset, long bytes, long place) {
      this.offset = offset;
      this.bytes = bytes;
      this.place = place;
    }
  }

  private static final long END = 1L << 62;

  private long index;

  /**
   * Makes an empty one.
   *
   * @param libraryPath as {@link NativeLibrary#load} takes it
   */
  public WriteIndex(String libraryPath) throws IOException {
    NativeLibrary.load(libraryPath);
    try {
      index = openIndex();
    } catch (UnsatisfiedLinkError e) {
      throw new IOException("libstripeline.so is older than this jar; install them together", e);
    }
  }

  /** The write hides what earlier ones put in its range. */
  public synchronized void put(long offset, long bytes, long place) throws IOException {
    check(offset, bytes);
    putPiece(index, offset, bytes, place);
  }

  /** The written parts of a range, in order. */
  public synchronized List<Piece> find(long offset, long bytes) throws IOException {
    check(offset, bytes);
    List<Piece> pieces = new ArrayList<>();
    long at = offset;
    long[] found;
    do {
      found = findPieces(index, at, offset + bytes - at);
      for (int i = 0; i < found.length; i += 3) {
        pieces.add(new Piece(found[i], found[i + 1], found[i + 2]));
        at = found[i] + found[i + 1];
      }
    } while (found.length > 0);
    return pieces;
  }

  private void check(long offset, long bytes) throws ClosedChannelException {
    if (index == 0) {
      throw new ClosedChannelException();
    }
    if (offset < 0 || bytes < 0 || bytes > END - offset) {
      throw new IllegalArgumentException("a range must lie between 0 and 2^62");
    }
  }

  @Override
  public synchronized void close() {
    closeIndex(index);
    index = 0;
  }

  private static native long openIndex();

  private static native void putPiece(long index, long offset, long bytes, long place);

  private static native long[] findPieces(long index, long offset, long bytes);

  private static native void closeIndex(long index);
}
