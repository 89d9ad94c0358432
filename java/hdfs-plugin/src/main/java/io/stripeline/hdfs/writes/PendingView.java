package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.fs.ByteBufferPositionedReadable;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.io.IOUtils;

/** A striped file and its pending writes, as they were at one moment. Safe on any thread. */
public final class PendingView implements Closeable {
  private static final int MAX_LOOKS = 50;

  public final HdfsLocatedFileStatus file;
  public final Marks marks;

  private final DFSClient client;
  private final ClientProtocol namenode;
  private final String path;
  private final NavigableMap<Long, DFSInputStream> tails = new TreeMap<>();
  private final Overlay overlay = new Overlay();
  private final Set<Long> partIds = new HashSet<>();
  private boolean hasLogs;
  private boolean hasWriter;

  /** What is wrong with the writes, if nothing changed while they were looked at. */
  private IOException flaw;

  private PendingView(DFSClient client, ClientProtocol namenode, String path) throws IOException {
    this.client = client;
    this.namenode = namenode;
    this.path = path;
    file = Hdfs.locate(namenode, path);
    marks = new Marks(namenode, path);
  }

  /** With {@code readsLogs} false, it serves for all but {@link #read}. */
  public static PendingView of(Writes writes, String path, boolean readsLogs) throws IOException {
    String flawBefore = null;
    for (int look = 0; look < MAX_LOOKS; look++) {
      PendingView view = new PendingView(writes.client, writes.namenode, path);
      boolean isTaken = false;
      try {
        view.openParts(readsLogs ? writes.settings.libraryPath : null);
        if (!Hdfs.isSame(view.file, Hdfs.locateWithoutTokens(writes.namenode, path))) {
          continue;
        }
        isTaken = view.flaw == null;
        if (isTaken) {
          return view;
        }
        // A writer that tidies up leaves flaws that are gone at the next look.
        if (String.valueOf(view.flaw).equals(flawBefore)) {
          throw view.flaw;
        }
        flawBefore = String.valueOf(view.flaw);
      } finally {
        if (!isTaken) {
          view.close();
        }
      }
    }
    throw new IOException(path + " changes too often to be opened; try again");
  }

  private void openParts(String libraryPath) throws IOException {
    try {
      for (SideFolder folder : marks.foldersOf(file.getFileId())) {
        String place = placeOf(folder);
        if (isInSnapshot()
            ? !Places.leadsTo(namenode, place, folder.id)
            : !folder.exists(namenode)) {
          throw folder.lost(path);
        }
        Contents contents = new Contents(namenode, place);
        hasWriter |= contents.hasLock();
        hasLogs |= !contents.logs.isEmpty();
        openTails(place, contents);
        for (HdfsFileStatus log : contents.logs.values()) {
          if (libraryPath != null) {
            overlay.add(open(place, log), file.getLen(), libraryPath);
          }
        }
      }
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      flaw = e;
    }
  }

  public boolean isInSnapshot() {
    return path.contains("/.snapshot/");
  }

  private String placeOf(SideFolder folder) {
    return isInSnapshot() ? Names.child(Names.parent(path), folder.name) : folder.inode();
  }

  private DFSInputStream open(String place, HdfsFileStatus part) throws IOException {
    partIds.add(part.getFileId());
    return client.open(
        isInSnapshot() ? Names.child(place, part.getLocalName()) : Names.inode(part.getFileId()));
  }

  private void openTails(String place, Contents contents) throws IOException {
    for (Map.Entry<Long, HdfsFileStatus> entry : contents.unfoldedTails(file).entrySet()) {
      long end = length();
      DFSInputStream tail = open(place, entry.getValue());
      if (tail.getFileLength() == 0) {
        tail.close();
        continue;
      }
      tails.put(entry.getKey(), tail);
      if (entry.getKey() != end || contents.vouchedLength(file) != file.getLen()) {
        throw new IOException(
            path
                + " has flushed bytes that no longer follow its end, as after an append by a stock client; `stripeline commit` puts them in a file beside it");
      }
    }
  }

  public long length() {
    return tails.isEmpty()
        ? file.getLen()
        : tails.lastKey() + tails.lastEntry().getValue().getFileLength();
  }

  /** Whether a stock client would see other bytes. */
  public boolean differsFromStock() {
    return hasLogs || !tails.isEmpty();
  }

  public boolean hasWriter() {
    return hasWriter;
  }

  /** Whether it reads from the same files. */
  public boolean isLike(PendingView other) {
    return Hdfs.isSame(file, other.file) && partIds.equals(other.partIds);
  }

  /** The striped groups, and then the tails' blocks. */
  public LocatedBlocks blocks() throws IOException {
    LocatedBlocks striped = file.getLocatedBlocks();
    List<LocatedBlock> all = new ArrayList<>(striped.getLocatedBlocks());
    for (Map.Entry<Long, DFSInputStream> tail : tails.entrySet()) {
      for (LocatedBlock block : tail.getValue().getAllBlocks()) {
        block.setStartOffset(tail.getKey() + block.getStartOffset());
        all.add(block);
      }
    }
    LocatedBlock last = all.isEmpty() ? null : all.get(all.size() - 1);
    return new LocatedBlocks(
        length(), hasWriter, all, last, true, null, striped.getErasureCodingPolicy());
  }

  /** Fills {@code range}, which must lie within the length. Its position stays. */
  public void read(ByteBufferPositionedReadable striped, long position, ByteBuffer range)
      throws IOException {
    ByteBuffer rest = range.slice();
    for (long at = position; rest.hasRemaining(); at = position + rest.position()) {
      Map.Entry<Long, DFSInputStream> tail = tails.floorEntry(at);
      long end = tail == null ? file.getLen() : tail.getKey() + tail.getValue().getFileLength();
      ByteBuffer part = rest.slice();
      part.limit((int) Math.min(part.remaining(), end - at));
      rest.position(rest.position() + part.remaining());
      if (tail == null) {
        striped.readFully(at, part);
      } else {
        tail.getValue().readFully(at - tail.getKey(), part);
      }
    }
    overlay.putOver(position, range);
  }

  /** The tail that has the byte at {@code position}, set there, or null. For one thread. */
  public DFSInputStream tailAt(long position) throws IOException {
    Map.Entry<Long, DFSInputStream> tail = tails.floorEntry(position);
    if (tail == null) {
      return null;
    }
    tail.getValue().seek(position - tail.getKey());
    return tail.getValue();
  }

  /** {@code range} has the file's older bytes from {@code position} on. Its position stays. */
  public void putOverwritesOver(long position, ByteBuffer range) throws IOException {
    overlay.putOver(position, range);
  }

  public void unbuffer() {
    tails.values().forEach(DFSInputStream::unbuffer);
  }

  @Override
  public void close() {
    tails.values().forEach(IOUtils::closeStream);
    overlay.close();
  }
}
