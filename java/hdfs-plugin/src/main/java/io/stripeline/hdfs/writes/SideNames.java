package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;

/** The names of what a writer keeps beside its file. */
public final class SideNames {
  /** Of all that listings hide, and of archival's drafts. */
  public static final String PREFIX = ".stripeline-v1-";

  private static final Pattern FOLDER =
      Pattern.compile("\\.stripeline-v1-writes-(\\d{1,18})-[0-9a-f]{16}");
  private static final Pattern ANY_FOLDER = Pattern.compile("\\.stripeline-v\\d+-writes-");
  private static final Pattern SEGMENT =
      Pattern.compile("\\.stripeline-v1-segment-\\d{1,18}-(\\d{1,18})");
  private static final SecureRandom RANDOM = new SecureRandom();

  private SideNames() {}

  /** Nobody can take it in advance. */
  static String newFolder(long fileId) {
    return String.format(Locale.ROOT, "%swrites-%d-%016x", PREFIX, fileId, RANDOM.nextLong());
  }

  /** With a lock's inode id after it. */
  static String segmentPrefix(long fileId) {
    return PREFIX + "segment-" + fileId + "-";
  }

  /** It is neither hidden from listings nor read by Hadoop's input formats. */
  static String setAside(long fileId, long start) {
    return "_stripeline-tail-" + fileId + "-" + start;
  }

  /** The id of a side folder's file, or 0 for any other name. */
  public static long fileOf(String name) {
    return numberIn(FOLDER, name);
  }

  /** Also of a later release, whose writes this one cannot read. */
  public static boolean isFolderOfAnyVersion(String name) {
    return ANY_FOLDER.matcher(name).lookingAt();
  }

  /** The id of the lock under which a segment was made, or 0 for any other name. */
  static long lockOf(String name) {
    return numberIn(SEGMENT, name);
  }

  public static boolean isHidden(String name) {
    return name.startsWith(PREFIX) && (fileOf(name) != 0 || lockOf(name) != 0);
  }

  private static long numberIn(Pattern form, String name) {
    Matcher parts = form.matcher(name);
    return parts.matches() ? Long.parseLong(parts.group(1)) : 0;
  }

  /** Visits the entries of {@code directory} whose names start with {@code prefix}. */
  public static void list(
      ClientProtocol namenode, String directory, String prefix, Consumer<HdfsFileStatus> visitor)
      throws IOException {
    Hdfs.list(
        namenode,
        directory,
        prefix,
        entry -> {
          boolean matches = entry.getLocalName().startsWith(prefix);
          if (matches) {
            visitor.accept(entry);
          }
          return matches;
        });
  }
}
