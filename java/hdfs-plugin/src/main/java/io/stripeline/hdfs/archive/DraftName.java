package io.stripeline.hdfs.archive;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/**
 * The name of a temporary file, which is also its record of the source: {@code
 * .stripeline-v1-KIND-ID-LENGTH-STAMP-MTIME}. It exists exactly as long as the file does, and two
 * jobs cannot both create it.
 */
final class DraftName {
  static final String PREFIX = ".stripeline-";

  private static final Pattern FORM =
      Pattern.compile("\\.stripeline-v1-(swap|copy)-(\\d{1,18})-(\\d{1,18}-\\d{1,18})-(\\d{1,18})");

  final boolean forSwap;
  final long sourceId;
  final long modificationTime;
  private final String content;

  private DraftName(Matcher parts) {
    forSwap = parts.group(1).equals("swap");
    sourceId = Long.parseLong(parts.group(2));
    content = parts.group(3);
    modificationTime = Long.parseLong(parts.group(4));
  }

  static String of(HdfsLocatedFileStatus source, boolean forSwap) {
    return PREFIX
        + "v1-"
        + (forSwap ? "swap-" : "copy-")
        + source.getFileId()
        + "-"
        + contentOf(source)
        + "-"
        + source.getModificationTime();
  }

  /** Null for any other name, a later version's too. */
  static DraftName parse(String name) {
    Matcher parts = FORM.matcher(name);
    return parts.matches() ? new DraftName(parts) : null;
  }

  /** Whether nobody has written to the source since. */
  boolean describes(HdfsLocatedFileStatus source) {
    return content.equals(contentOf(source));
  }

  private static String contentOf(HdfsLocatedFileStatus file) {
    LocatedBlock last = file.getLocatedBlocks().getLastLocatedBlock();
    return file.getLen() + "-" + (last == null ? 0 : last.getBlock().getGenerationStamp());
  }
}
