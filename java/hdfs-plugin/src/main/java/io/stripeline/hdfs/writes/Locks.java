package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Names;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.security.AccessControlException;

/** The ways to a {@link Claim} on one file, by its marks as they were when this was made. */
final class Locks {
  private final Writes writes;
  private final ClientProtocol namenode;
  private final String path;
  private final HdfsLocatedFileStatus file;
  private final Marks marks;
  private final List<SideFolder> folders;

  Locks(Writes writes, String path, HdfsLocatedFileStatus file) throws IOException {
    this.writes = writes;
    this.path = path;
    this.file = file;
    namenode = writes.namenode;
    marks = new Marks(namenode, Names.inode(file.getFileId()));
    folders = marks.foldersOf(file.getFileId());
  }

  boolean hasFolders() {
    return !folders.isEmpty();
  }

  Claim createFolder() throws IOException {
    Claim claim = Claim.create(writes, path, file, file.getFileId());
    try {
      // Readers look for pending writes only where there is one.
      if (marks.origin == null) {
        Marks.setOrigin(claim.namenode, file);
      }
      return claim;
    } catch (Throwable e) {
      claim.dropAfter(e);
      throw e;
    }
  }

  /** Returns null if the marks have changed. A folder without writes goes first. */
  Claim takeFolder(boolean forces) throws IOException {
    SideFolder folder = folders.get(0);
    for (SideFolder other : folders.subList(1, folders.size())) {
      boolean hasWrites =
          other.exists(namenode) && new Contents(namenode, other.inode()).hasWrites();
      folder = hasWrites ? folder : other;
    }
    Claim claim;
    try {
      if (!folder.exists(namenode)) {
        throw new FileNotFoundException();
      }
      claim = new Claim(writes, path, folder, forces);
    } catch (AccessControlException e) {
      throw Admission.notOwner(file);
    } catch (FileNotFoundException e) {
      if (folder.isMarked(namenode) && !folder.exists(namenode)) {
        throw folder.lost(path);
      }
      return null;
    }
    try {
      if (!folder.isMarked(namenode)) {
        claim.drop();
        return null;
      }
      // A stock client may have moved the file, or changed who can read it.
      claim.findPath();
      new Mirror(namenode, file).applyToAll(folder);
      return claim;
    } catch (Throwable e) {
      claim.close();
      throw e;
    }
  }

  /**
   * Whether an overwriter can add to the claim's folder. A writer that is not quite dead might
   * remove one that was inherited.
   */
  boolean isInGoodOrder(Claim claim) throws IOException {
    try {
      Contents contents = claim.list();
      return !claim.isInherited
          && folders.size() == 1
          && contents.tails.isEmpty()
          && !contents.logs.isEmpty();
    } catch (Throwable e) {
      claim.close();
      throw e;
    }
  }
}
