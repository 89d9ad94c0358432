package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** What a side folder held when it was listed. */
final class Contents {
  static final String LOCK = "lock";
  static final String TAIL = "tail-";
  static final String LOG = "log-";
  static final String DRAFT = "draft-";

  private static final String STATE = "after-";

  /** By the place of their first byte in the file. */
  final NavigableMap<Long, HdfsFileStatus> tails = new TreeMap<>();

  /** By number, oldest first. */
  final NavigableMap<Long, HdfsFileStatus> logs = new TreeMap<>();

  final List<HdfsFileStatus> all = new ArrayList<>();

  private final Set<String> names = new HashSet<>();

  Contents(ClientProtocol namenode, String folder) throws IOException {
    Hdfs.list(namenode, folder, "", all::add);
    for (HdfsFileStatus entry : all) {
      names.add(entry.getLocalName());
      putIfNumbered(tails, TAIL, entry);
      putIfNumbered(logs, LOG, entry);
    }
  }

  private static void putIfNumbered(
      Map<Long, HdfsFileStatus> parts, String kind, HdfsFileStatus entry) {
    if (entry.getLocalName().matches(kind + "\\d{1,18}")) {
      parts.put(Long.parseLong(entry.getLocalName().substring(kind.length())), entry);
    }
  }

  boolean hasLock() {
    return names.contains(LOCK);
  }

  boolean hasWrites() {
    return !tails.isEmpty() || !logs.isEmpty();
  }

  /** The name of the empty directory that vouches for a file of this length and last block. */
  static String stateName(long length, LocatedBlock last) {
    return STATE + length + "-" + (last == null ? 0 : last.getBlock().getBlockId());
  }

  /**
   * How much of the file is as the writer left it. The tails before that have been folded in, and
   * anything after it is someone else's. Negative if nothing matches.
   */
  long vouchedLength(HdfsLocatedFileStatus file) {
    long length = names.contains(stateName(0, null)) ? 0 : -1;
    for (LocatedBlock group : file.getLocatedBlocks().getLocatedBlocks()) {
      long end = group.getStartOffset() + group.getBlockSize();
      if (names.contains(stateName(end, group))) {
        length = end;
      }
    }
    return length;
  }

  NavigableMap<Long, HdfsFileStatus> unfoldedTails(HdfsLocatedFileStatus file) {
    return tails.tailMap(vouchedLength(file), true);
  }
}
