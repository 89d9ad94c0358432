package io.stripeline.hdfs.drafts;

/** Absolute, normal HDFS paths as plain text. */
public final class Names {
  private Names() {}

  public static String child(String folder, String name) {
    return folder.equals("/") ? "/" + name : folder + "/" + name;
  }

  public static String parent(String path) {
    return path.substring(0, Math.max(1, path.lastIndexOf('/')));
  }

  public static String last(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** It leads to this file wherever it is moved, and to no other. */
  public static String inode(long fileId) {
    return "/.reserved/.inodes/" + fileId;
  }

  /** Shows the file's key, and its bytes as they are stored. */
  public static String raw(String path) {
    return "/.reserved/raw" + path;
  }
}
