package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.ParentNotDirectoryException;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.security.AccessControlException;

/** Finds where an inode is now. */
final class Places {
  private static final int MAX_SEARCHES = 5;

  private Places() {}

  /** Null if it is gone. The inode path of one that a snapshot keeps leads to its successor. */
  static HdfsFileStatus status(ClientProtocol namenode, long id) throws IOException {
    HdfsFileStatus found = Hdfs.status(namenode, Names.inode(id));
    return found != null && found.getFileId() == id ? found : null;
  }

  static boolean leadsTo(ClientProtocol namenode, String path, long id) throws IOException {
    HdfsFileStatus found = Hdfs.status(namenode, path);
    return found != null && found.getFileId() == id;
  }

  static long parentOf(ClientProtocol namenode, long id) throws IOException {
    HdfsFileStatus parent = Hdfs.status(namenode, Names.inode(id) + "/..");
    if (parent == null) {
      throw gone(Names.inode(id));
    }
    return parent.getFileId();
  }

  /** The ordinary path of {@code id}, which once was {@code former}. */
  static String pathOf(ClientProtocol namenode, long id, String former) throws IOException {
    String path = former;
    for (int search = 0; search < MAX_SEARCHES; search++) {
      if (!path.startsWith("/.reserved/") && isInReach(namenode, path, id)) {
        return path;
      }
      if (status(namenode, id) == null) {
        throw gone(former);
      }
      path = climb(namenode, id, Arrays.asList(former.split("/")));
    }
    throw new IOException(former + " keeps being moved; try again");
  }

  private static boolean isInReach(ClientProtocol namenode, String path, long id)
      throws IOException {
    try {
      return leadsTo(namenode, path, id);
    } catch (AccessControlException | ParentNotDirectoryException e) {
      return false;
    }
  }

  private static String climb(ClientProtocol namenode, long id, List<String> likelyNames)
      throws IOException {
    long parent = parentOf(namenode, id);
    if (parent == id) {
      return "/";
    }
    return Names.child(
        climb(namenode, parent, likelyNames), nameOf(namenode, id, parent, likelyNames));
  }

  /** Guessing spares the listing of a directory, which may be long or forbidden. */
  private static String nameOf(ClientProtocol namenode, long id, long parent, List<String> likely)
      throws IOException {
    for (String name : likely) {
      if (!name.isEmpty()
          && !name.startsWith(".")
          && leadsTo(namenode, Names.child(Names.inode(parent), name), id)) {
        return name;
      }
    }
    String[] found = {""};
    Hdfs.list(
        namenode,
        Names.inode(parent),
        "",
        entry -> {
          if (entry.getFileId() == id) {
            found[0] = entry.getLocalName();
          }
          return found[0].isEmpty();
        });
    return found[0].isEmpty() ? Long.toString(id) : found[0];
  }

  static FileNotFoundException gone(String path) {
    return new FileNotFoundException(path + " has been deleted or replaced");
  }
}
