package io.stripeline.hdfs.client;

import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.writes.Marks;
import io.stripeline.hdfs.writes.PendingView;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileEncryptionInfo;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;

/** Chooses what a stream reads, and finds the later forms of its file. Safe on any thread. */
final class Sources {
  private static final int MAX_RACES = 10;

  private final StripelineClient client;
  private final FileSystem.Statistics statistics;
  private final DirectReads direct;
  private final PipelinedReads pipelined;
  private final ThinnedFiles thinned;
  private final ClientSettings settings;

  Sources(
      StripelineClient client,
      Configuration conf,
      FileSystem.Statistics statistics,
      ClientSettings settings)
      throws IOException {
    this.client = client;
    this.statistics = statistics;
    this.settings = settings;
    direct = new DirectReads(client, conf, settings.datanodeTimeoutMs);
    pipelined = new PipelinedReads(settings);
    thinned = new ThinnedFiles(client, conf, statistics, settings, direct, pipelined);
  }

  /** Null if Hadoop's stream does all that is needed. That may have been closed for another. */
  Source of(StockStream stock) throws IOException {
    if (stock.openedPolicy == null) {
      return replicated(stock);
    }
    Marks marks = settings.writes ? new Marks(client.writes.namenode, stock.path) : null;
    if (marks == null || marks.origin == null) {
      FSInputStream in = striped(stock);
      return in == stock.in ? null : new Source(in, stock.in, () -> openRewritten(stock, null));
    }
    // A tail may have been folded in, and the mark removed, since the stream was opened.
    if (!marks.hasFolders() && isCurrent(stock)) {
      return new Source(striped(stock), stock.in, () -> openRewritten(stock, marks.origin));
    }
    stock.in.close();
    return openWritten(stock.path, stock.verifiesChecksums);
  }

  private Source replicated(StockStream stock) throws IOException {
    HdfsFileStatus followed = statusToFollow(stock);
    Source source = stock.hasLoneBlock() ? thinned.open(stock, followed) : null;
    if (source != null || followed == null) {
      return source;
    }
    return new Source(
        stock.in,
        stock.in,
        () -> {
          Source striped = openArchived(stock, followed);
          return striped != null ? striped : thinned.open(stock, followed);
        });
  }

  /** The path is copied, or the client would take the question for the stream's own. */
  private boolean isCurrent(StockStream stock) throws IOException {
    LocatedBlocks now = client.getLocatedBlocks(new String(stock.path.toCharArray()), 0, 1);
    return now != null
        && now.getFileLength() == stock.in.getFileLength()
        && OpenedFile.firstIdOf(now) == stock.opened.firstBlockId;
  }

  private FSInputStream striped(StockStream stock) {
    return stock.policy == null || pipelined.lacksLibrary()
        ? stock.in
        : new StripedStream(stock, new RangeReader(stock, direct, pipelined, statistics));
  }

  private Source openWritten(String path, boolean verifies) throws IOException {
    for (int race = 0; race < MAX_RACES; race++) {
      Source source = open(PendingView.of(client.writes, path, true), path, verifies);
      if (source != null) {
        return source;
      }
    }
    throw new IOException(path + " changes too often to be opened; try again");
  }

  /** Takes {@code view}. Returns null if the path now leads to another file. */
  private Source open(PendingView view, String path, boolean verifies) throws IOException {
    Source source = null;
    try {
      StockStream stock = client.guard(client.open(path, 0, verifies));
      long firstBlockId = OpenedFile.firstIdOf(view.file.getLocatedBlocks());
      if (firstBlockId != 0 && firstBlockId != stock.opened.firstBlockId) {
        stock.in.close();
        return null;
      }
      // Without pending writes the view is not read, and Hadoop's stream may be of a later file.
      FSInputStream in =
          view.differsFromStock() ? new PendingStream(view, striped(stock)) : striped(stock);
      source = new Source(in, stock.in, () -> openChanged(view, path, verifies));
      return source;
    } finally {
      if (source == null || !source.hasPendingWrites()) {
        view.close();
      }
    }
  }

  /** After a fold, a commit or a rename. */
  private Source openChanged(PendingView before, String path, boolean verifies) throws IOException {
    String inode = Names.inode(before.file.getFileId());
    boolean isThere = !before.isInSnapshot() && client.getStockFileInfo(inode) != null;
    String place = isThere ? inode : path;
    PendingView now = PendingView.of(client.writes, place, true);
    if (!Objects.equals(now.marks.origin, before.marks.origin) || now.isLike(before)) {
      now.close();
      return null;
    }
    return open(now, isThere && !leadsTo(path, now.file) ? inode : path, verifies);
  }

  private boolean leadsTo(String path, HdfsFileStatus file) throws IOException {
    HdfsFileStatus found = client.getStockFileInfo(path);
    return found != null && found.getFileId() == file.getFileId();
  }

  /** The copy that a commit has put in the file's place. {@code origin} was null if it had none. */
  private Source openRewritten(StockStream stock, String origin) throws IOException {
    if (!settings.writes) {
      return null;
    }
    PendingView now = PendingView.of(client.writes, stock.path, true);
    long firstBlockId = stock.opened.firstBlockId;
    if (!(origin == null ? now.marks.stemsFrom(firstBlockId) : origin.equals(now.marks.origin))
        || OpenedFile.firstIdOf(now.file.getLocatedBlocks()) == firstBlockId) {
      now.close();
      return null;
    }
    return open(now, stock.path, stock.verifiesChecksums);
  }

  /** Null unless the file could be archived. Only its time will tell its copy from another file. */
  private HdfsFileStatus statusToFollow(StockStream stock) {
    if (settings.followFromBytes < 0
        || !stock.isReplicatedAndAtRest
        || stock.in.getFileLength() < settings.followFromBytes) {
      return null;
    }
    try {
      HdfsFileStatus status = client.getStockFileInfo(stock.path);
      return status != null
              && status.getLen() == stock.in.getFileLength()
              && status.getErasureCodingPolicy() == null
          ? status
          : null;
    } catch (IOException e) {
      return null;
    }
  }

  /** A copy that was made by hand has a key of its own, which the open stream lacks. */
  private static byte[] ivOf(FileEncryptionInfo encryption) {
    return encryption == null ? null : encryption.getIV();
  }

  private Source openArchived(StockStream replicated, HdfsFileStatus opened) throws IOException {
    HdfsFileStatus now = client.getStockFileInfo(replicated.path);
    if (now == null
        || now.getErasureCodingPolicy() == null
        || now.getFileId() < opened.getFileId()
        || !Arrays.equals(
            ivOf(now.getFileEncryptionInfo()), ivOf(replicated.in.getFileEncryptionInfo()))
        || now.getLen() != opened.getLen()
        || now.getModificationTime() != opened.getModificationTime()) {
      return null;
    }
    StockStream copy = client.guard(client.open(replicated.path, 0, replicated.verifiesChecksums));
    if (copy.policy == null || !leadsTo(replicated.path, now)) {
      copy.in.close();
      return null;
    }
    return new Source(striped(copy), copy.in, () -> openRewritten(copy, null));
  }
}
