package io.stripeline.hdfs.drafts;

import org.apache.hadoop.fs.XAttr;
import org.apache.hadoop.hdfs.XAttrHelper;

/** The extended attributes by which files and directories take part in writes. */
public final class WriteMarks {
  /** On a directory. */
  public static final String WRITABLE = "user.stripeline.writable";

  /** On a file that has ever had a writer of ours, and on its later copies. */
  public static final String ORIGIN = "user.stripeline.origin";

  /** With the inode id of a side folder after it. */
  public static final String PENDING = "user.stripeline.pending.";

  private WriteMarks() {}

  public static boolean isPending(XAttr attribute) {
    return XAttrHelper.getPrefixedName(attribute).startsWith(PENDING);
  }

  /** Whether it would be untrue of a copy. */
  public static boolean isOfOneFile(String name) {
    return name.startsWith(PENDING) || name.equals(ORIGIN);
  }
}
