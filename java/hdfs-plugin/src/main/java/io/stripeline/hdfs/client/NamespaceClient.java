package io.stripeline.hdfs.client;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.WriteMarks;
import io.stripeline.hdfs.writes.Companions;
import io.stripeline.hdfs.writes.Marks;
import io.stripeline.hdfs.writes.PendingView;
import io.stripeline.hdfs.writes.Writes;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.HdfsBlockLocation;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.PathIsNotEmptyDirectoryException;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.BatchedDirectoryListing;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsPartialListing;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.security.AccessControlException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Treats a file and its side files as one, in every call that neither reads nor writes bytes. */
abstract class NamespaceClient extends DFSClient {
  private static final Logger LOG = LoggerFactory.getLogger(NamespaceClient.class);

  private interface Change {
    boolean make() throws IOException;
  }

  final Writes writes;
  final boolean takesWrites;

  private final Listings listings;

  NamespaceClient(
      DistributedFileSystem fs,
      URI uri,
      Configuration conf,
      FileSystem.Statistics statistics,
      ClientSettings settings)
      throws IOException {
    super(uri, conf, statistics);
    takesWrites = settings.writes;
    writes = new Writes(fs, this, settings);
    listings = new Listings(writes.namenode, this::lengthen);
  }

  static boolean isStriped(HdfsFileStatus file) {
    return file != null && !file.isDirectory() && file.getErasureCodingPolicy() != null;
  }

  HdfsFileStatus getStockFileInfo(String path) throws IOException {
    return super.getFileInfo(path);
  }

  /** Null if it has never had a writer of ours. */
  private PendingView viewOf(String path, long lengthSeen) throws IOException {
    Marks marks = takesWrites ? new Marks(writes.namenode, path) : null;
    if (marks == null || marks.origin == null) {
      return null;
    }
    // Without a mark, a tail may yet have been folded in since the length was seen.
    HdfsFileStatus now = marks.hasFolders() ? null : getStockFileInfo(path);
    return now != null && now.getLen() == lengthSeen ? null : PendingView.of(writes, path, false);
  }

  /**
   * It gives what stock does if the tails cannot be read, since a listing must not fail for that.
   */
  private HdfsFileStatus lengthen(String path, HdfsFileStatus file) throws IOException {
    if (!isStriped(file)) {
      return file;
    }
    try (PendingView view = viewOf(path, file.getLen())) {
      return view == null || view.length() == file.getLen()
          ? file
          : Statuses.lengthened(file, view);
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      LOG.debug("The length of {} leaves out its pending writes", path, e);
      return file;
    }
  }

  @Override
  public HdfsFileStatus getFileInfo(String path) throws IOException {
    return lengthen(path, super.getFileInfo(path));
  }

  @Override
  public HdfsFileStatus getFileLinkInfo(String path) throws IOException {
    return lengthen(path, super.getFileLinkInfo(path));
  }

  @Override
  public DirectoryListing listPaths(String path, byte[] after, boolean needsLocations)
      throws IOException {
    Listings.Pages pages = name -> super.listPaths(path, name, needsLocations);
    return takesWrites ? listings.page(path, after, pages) : pages.after(after);
  }

  @Override
  public BatchedDirectoryListing batchedListPaths(
      String[] paths, byte[] after, boolean needsLocations) throws IOException {
    BatchedDirectoryListing batch = super.batchedListPaths(paths, after, needsLocations);
    HdfsPartialListing[] parts = batch.getListings();
    for (int i = 0; takesWrites && i < parts.length; i++) {
      List<HdfsFileStatus> entries = parts[i].getPartialListing();
      if (entries != null) {
        int parent = parts[i].getParentIdx();
        parts[i] =
            new HdfsPartialListing(
                parent, listings.show(paths[parent], entries, Listings.filesOfFolders(entries)));
      }
    }
    return batch;
  }

  @Override
  public BlockLocation[] getBlockLocations(String path, long start, long length)
      throws IOException {
    BlockLocation[] stock = super.getBlockLocations(path, start, length);
    BlockLocation last = stock.length == 0 ? null : stock[stock.length - 1];
    long end = last == null ? start : last.getOffset() + last.getLength();
    if (end - start >= length
        || (last != null && !((HdfsBlockLocation) last).getLocatedBlock().isStriped())) {
      return stock;
    }
    try (PendingView view = viewOf(path, end)) {
      if (view == null) {
        return stock;
      }
      List<LocatedBlock> blocks = view.blocks().getLocatedBlocks();
      Hdfs.keepOnlyRange(blocks, start, length);
      BlockLocation[] all = DFSUtilClient.locatedBlocks2Locations(blocks);
      for (int i = 0; i < all.length; i++) {
        all[i] = new HdfsBlockLocation(all[i], blocks.get(i));
      }
      return all;
    }
  }

  /** Only checksums come this way. */
  @Override
  protected LocatedBlocks getBlockLocations(String path, long length) throws IOException {
    LocatedBlocks blocks = super.getBlockLocations(path, length);
    if (blocks.getErasureCodingPolicy() != null) {
      checkNothingPends(path, "take the checksum of");
    }
    return blocks;
  }

  void checkNothingPends(String path, String action) throws IOException {
    if (!takesWrites || !isStriped(getStockFileInfo(path))) {
      return;
    }
    if (new Marks(writes.namenode, path).hasFolders()) {
      try (PendingView view = PendingView.of(writes, path, false)) {
        if (view.differsFromStock() || view.hasWriter()) {
          throw new IOException(
              "cannot "
                  + action
                  + " "
                  + path
                  + ", which has a writer or pending writes; run `stripeline commit` first");
        }
      }
    }
  }

  @Override
  public void concat(String target, String[] sources) throws IOException {
    checkNothingPends(target, "concatenate");
    for (String source : sources) {
      checkNothingPends(source, "concatenate");
    }
    super.concat(target, sources);
  }

  @Override
  public boolean isFileClosed(String path) throws IOException {
    if (!super.isFileClosed(path)) {
      return false;
    }
    try (PendingView view =
        takesWrites && new Marks(writes.namenode, path).hasFolders()
            ? PendingView.of(writes, path, false)
            : null) {
      return view == null || !view.hasWriter();
    } catch (AccessControlException e) {
      return true;
    }
  }

  /** {@code paths} are those whose files the change moves or removes. */
  private boolean move(Change change, String... paths) throws IOException {
    if (!takesWrites) {
      return change.make();
    }
    List<Companions> companions = new ArrayList<>();
    for (String path : paths) {
      companions.add(new Companions(writes.namenode, path));
    }
    boolean moved;
    writes.renaming.readLock().lock();
    try {
      moved = change.make();
    } finally {
      writes.renaming.readLock().unlock();
    }
    companions.forEach(Companions::followOrGo);
    return moved;
  }

  @Override
  @SuppressWarnings("deprecation")
  public boolean rename(String from, String to) throws IOException {
    return move(() -> super.rename(from, to), from);
  }

  @Override
  public void rename(String from, String to, Options.Rename... options) throws IOException {
    boolean overwrites =
        options != null && Arrays.asList(options).contains(Options.Rename.OVERWRITE);
    move(
        () -> {
          super.rename(from, to, options);
          return true;
        },
        overwrites ? new String[] {from, to} : new String[] {from});
  }

  @Override
  public boolean delete(String path, boolean recursive) throws IOException {
    try {
      return move(() -> super.delete(path, recursive), path);
    } catch (PathIsNotEmptyDirectoryException e) {
      if (!takesWrites) {
        throw e;
      }
      // It may look empty.
      writes.sweep(path, false);
      return super.delete(path, recursive);
    }
  }

  /** The marks are read before and after, since the change may give or take the right to. */
  private void share(String path, Hdfs.Action change) throws IOException {
    if (!takesWrites) {
      change.run();
      return;
    }
    Companions before = new Companions(writes.namenode, path);
    change.run();
    (before.wereRefused ? new Companions(writes.namenode, path) : before).mirror();
  }

  @Override
  public void setPermission(String path, FsPermission permission) throws IOException {
    share(path, () -> super.setPermission(path, permission));
  }

  @Override
  public void setOwner(String path, String owner, String group) throws IOException {
    share(path, () -> super.setOwner(path, owner, group));
  }

  @Override
  public void setAcl(String path, List<AclEntry> entries) throws IOException {
    share(path, () -> super.setAcl(path, entries));
  }

  @Override
  public void modifyAclEntries(String path, List<AclEntry> entries) throws IOException {
    share(path, () -> super.modifyAclEntries(path, entries));
  }

  @Override
  public void removeAclEntries(String path, List<AclEntry> entries) throws IOException {
    share(path, () -> super.removeAclEntries(path, entries));
  }

  @Override
  public void removeAcl(String path) throws IOException {
    share(path, () -> super.removeAcl(path));
  }

  /** A tool that copies attributes must not take the marks along. */
  @Override
  public Map<String, byte[]> getXAttrs(String path) throws IOException {
    Map<String, byte[]> all = super.getXAttrs(path);
    if (all != null) {
      all.keySet().removeIf(WriteMarks::isOfOneFile);
    }
    return all;
  }

  @Override
  public List<String> listXAttrs(String path) throws IOException {
    List<String> all = new ArrayList<>(super.listXAttrs(path));
    all.removeIf(WriteMarks::isOfOneFile);
    return all;
  }
}
