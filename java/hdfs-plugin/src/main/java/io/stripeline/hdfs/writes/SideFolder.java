package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.WriteMarks;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.security.AccessControlException;

/** The directory that holds a file's lock and pending writes. */
final class SideFolder {
  final long id;
  final String name;
  final long fileId;

  SideFolder(long id, String name) {
    this.id = id;
    this.name = name;
    fileId = SideNames.fileOf(name);
  }

  String inode() {
    return Names.inode(id);
  }

  String child(String part) {
    return Names.child(inode(), part);
  }

  String markName() {
    return WriteMarks.PENDING + id;
  }

  /** The name is checked too, or a forged mark could have any directory folded and removed. */
  boolean exists(ClientProtocol namenode) throws IOException {
    for (long parent = 0; Places.status(namenode, id) != null; ) {
      long before = parent;
      parent = Places.parentOf(namenode, id);
      if (parent == before
          || Places.leadsTo(namenode, Names.child(Names.inode(parent), name), id)) {
        return parent != before;
      }
    }
    return false;
  }

  boolean isMarked(ClientProtocol namenode) throws IOException {
    return Places.status(namenode, fileId) != null
        && new Marks(namenode, Names.inode(fileId))
            .foldersOf(fileId).stream().anyMatch(folder -> folder.id == id);
  }

  /** Moves it beside its file, where it shares the fate of the file's directory. */
  void followFile(ClientProtocol namenode) throws IOException {
    long home = Places.parentOf(namenode, fileId);
    if (home != Places.parentOf(namenode, id) && !isSideFolder(namenode, home)) {
      namenode.rename2(inode(), Names.child(Names.inode(home), name), Options.Rename.NONE);
    }
  }

  /** A copy gets its own folder while it is still a draft in the one that will be removed. */
  private static boolean isSideFolder(ClientProtocol namenode, long directory) throws IOException {
    Set<Long> sides = new HashSet<>();
    try {
      String above = Names.inode(Places.parentOf(namenode, directory));
      SideNames.list(namenode, above, SideNames.PREFIX, entry -> sides.add(entry.getFileId()));
    } catch (AccessControlException e) {
      return Hdfs.status(namenode, Names.child(Names.inode(directory), Contents.LOCK)) != null;
    }
    return sides.contains(directory);
  }

  void delete(ClientProtocol namenode) throws IOException {
    try {
      if (exists(namenode)) {
        namenode.delete(inode(), true);
      }
    } catch (FileNotFoundException ignored) {
      // Someone else has.
    }
  }

  IOException lost(String file) {
    return new IOException(
        file
            + " has pending writes in "
            + name
            + ", which a stock client has removed or left behind; bring that back, or give the writes up with `hdfs dfs -setfattr -x "
            + markName()
            + "` on the file");
  }
}
