package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Names;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.fs.GlobPattern;

/** The {@code --exclude} globs. One with a slash is for whole paths, and any other for names. */
final class Exclusions {
  private final List<GlobPattern> ofPaths = new ArrayList<>();
  private final List<GlobPattern> ofNames = new ArrayList<>();

  Exclusions(List<String> globs) {
    for (String given : globs) {
      String glob = given.replaceFirst("^hdfs://[^/]*", "").replaceFirst("(?<=[^/])/+$", "");
      if (glob.contains("/")) {
        ofPaths.add(new GlobPattern(glob.startsWith("/") ? glob : "*/" + glob));
      } else {
        ofNames.add(new GlobPattern(glob));
      }
    }
  }

  static void check(String glob) {
    try {
      new Exclusions(Collections.singletonList(glob)).cover("/");
    } catch (RuntimeException e) {
      throw new IllegalArgumentException("--exclude " + glob + " is no glob: " + e.getMessage(), e);
    }
  }

  boolean cover(String path) {
    return ofPaths.stream().anyMatch(glob -> glob.matches(path))
        || ofNames.stream().anyMatch(glob -> glob.matches(Names.last(path)));
  }
}
