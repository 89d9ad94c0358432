package io.stripeline.hdfs.archive;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name of a temporary file, which is also its record of the source: {@code
 * .stripeline-v1-KIND-ID-LENGTH-MTIME}. It exists exactly as long as the file does, and two jobs
 * cannot both create it.
 */
final class DraftName {
  static final String PREFIX = ".stripeline-";

  private static final Pattern FORM =
      Pattern.compile("\\.stripeline-v1-(swap|copy)-([0-9]{1,18})-([0-9]{1,18})-([0-9]{1,18})");

  final boolean forSwap;
  final long sourceId;
  final long length;
  final long modificationTime;

  DraftName(boolean forSwap, long sourceId, long length, long modificationTime) {
    this.forSwap = forSwap;
    this.sourceId = sourceId;
    this.length = length;
    this.modificationTime = modificationTime;
  }

  /** Null for any other name, a later version's too. */
  static DraftName parse(String name) {
    Matcher parts = FORM.matcher(name);
    return parts.matches()
        ? new DraftName(
            parts.group(1).equals("swap"),
            Long.parseLong(parts.group(2)),
            Long.parseLong(parts.group(3)),
            Long.parseLong(parts.group(4)))
        : null;
  }

  @Override
  public String toString() {
    return PREFIX
        + "v1-"
        + (forSwap ? "swap-" : "copy-")
        + sourceId
        + "-"
        + length
        + "-"
        + modificationTime;
  }
}
