package io.stripeline.hdfs.drafts;

import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;

/** What a directory and those above it mean for the files in it, as of when it was looked at. */
public final class Folder {
  private static final String HBASE_MARK = "hbase.version";

  public final String path;

  private final ClientProtocol namenode;
  private final Folder parent;
  private final HdfsFileStatus newestSnapshot;
  private Boolean isHbaseRoot;

  private Folder(ClientProtocol namenode, Folder parent, String path, HdfsFileStatus status)
      throws IOException {
    this.namenode = namenode;
    this.parent = parent;
    this.path = path;
    newestSnapshot =
        status != null && ((FileStatus) status).isSnapshotEnabled() ? findNewestSnapshot() : null;
  }

  public static Folder at(ClientProtocol namenode, String path) throws IOException {
    Folder parent = path.equals("/") ? null : at(namenode, Names.parent(path));
    return new Folder(namenode, parent, path, namenode.getFileInfo(path));
  }

  public Folder child(HdfsFileStatus entry, String childPath) throws IOException {
    return new Folder(namenode, this, childPath, entry);
  }

  private HdfsFileStatus findNewestSnapshot() throws IOException {
    HdfsFileStatus newest = null;
    DirectoryListing page = null;
    do {
      page =
          namenode.getListing(
              Names.child(path, ".snapshot"),
              page == null ? HdfsFileStatus.EMPTY_NAME : page.getLastName(),
              false);
      for (HdfsFileStatus snapshot : page.getPartialListing()) {
        newest =
            newest == null || snapshot.getModificationTime() > newest.getModificationTime()
                ? snapshot
                : newest;
      }
    } while (page.hasMore());
    return newest;
  }

  /**
   * A snapshot would keep the replicas. A file that is older than one may be in it by another name.
   */
  public void checkNoSnapshotHolds(String file, HdfsFileStatus status) throws IOException {
    for (Folder folder = this; folder != null; folder = folder.parent) {
      if (folder.newestSnapshot == null) {
        continue;
      }
      String snapshot =
          Names.child(folder.path, ".snapshot/" + folder.newestSnapshot.getLocalName());
      if (status.getModificationTime() <= folder.newestSnapshot.getModificationTime()) {
        throw new Skip("in_snapshot", "it is in the snapshot " + snapshot + ", or older than it");
      }
      HdfsFileStatus held =
          Hdfs.status(
              namenode,
              snapshot + file.substring(folder.path.equals("/") ? 0 : folder.path.length()));
      if (held != null && held.getFileId() == status.getFileId()) {
        throw new Skip("in_snapshot", "it is in the snapshot " + snapshot);
      }
    }
  }

  /** HBase keeps its files open for ever, and would read wrong bytes after a swap. */
  public void checkNotHbase() throws IOException {
    for (Folder folder = this; folder != null; folder = folder.parent) {
      if (folder.isHbaseRoot == null) {
        folder.isHbaseRoot = Hdfs.status(namenode, Names.child(folder.path, HBASE_MARK)) != null;
      }
      if (folder.isHbaseRoot) {
        throw new Skip("hbase", "it is under the HBase root " + folder.path);
      }
    }
  }
}
