package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Folder;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Skip;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;

/**
 * Walks what the operator named, and finds the files to convert. Memory grows only with the names
 * given.
 */
final class Scan {
  interface Finder {
    /** {@code destination} is where {@code --to} puts it, or its own path. */
    void found(String path, String destination, HdfsLocatedFileStatus file) throws IOException;
  }

  private static final int MAX_ROOTS = 1_000_000;

  private final Hdfs hdfs;
  private final Settings settings;
  private final Rules rules;
  private final Report report;
  private final Deadline deadline;
  private final Finder finder;
  private final Exclusions exclusions;
  private final Set<String> roots = new TreeSet<>();
  private final String copies;
  private Folder lastParent;

  Scan(Hdfs hdfs, Settings settings, Rules rules, Report report, Deadline deadline, Finder finder)
      throws IOException {
    this.hdfs = hdfs;
    this.settings = settings;
    this.rules = rules;
    this.report = report;
    this.deadline = deadline;
    this.finder = finder;
    exclusions = new Exclusions(settings.excludes);
    copies = settings.to == null ? null : normal(settings.to);
  }

  void run() throws IOException {
    if (settings.filesFrom != null) {
      PathList.read(settings.filesFrom, path -> addRoot(path, false));
    }
    for (String path : settings.paths) {
      addRoot(path, true);
    }
    for (String root : roots) {
      if (!hasAncestor(root, roots::contains)) {
        guarded(root, () -> visitRoot(root));
      }
    }
  }

  private interface Work {
    void run() throws IOException;
  }

  /** One bad file does not stop the others. */
  private void guarded(String path, Work work) throws IOException {
    try {
      work.run();
    } catch (IOException | IllegalArgumentException e) {
      report.leftAlone(path, e);
    }
  }

  private String normal(String given) throws IOException {
    String path;
    try {
      path = hdfs.fs.makeQualified(new Path(given)).toUri().getPath();
    } catch (IllegalArgumentException e) {
      throw new IOException(given + " is not a path of " + hdfs.fs.getUri(), e);
    }
    if (path.startsWith("/.reserved/") || !DFSUtilClient.isValidName(path)) {
      throw new IOException(given + " is reserved, or not a name that HDFS allows");
    }
    return path;
  }

  /** A name that exists is never taken for a glob. */
  private void addRoot(String given, boolean mayBeGlob) throws IOException {
    guarded(
        given,
        () -> {
          String path = normal(given);
          if (!mayBeGlob
              && PathList.mayHaveColumns(given)
              && Hdfs.status(hdfs.paced, path) == null) {
            throw new FileNotFoundException("there is no such file; in a list, " + PathList.FORM);
          }
          boolean isGlob =
              mayBeGlob
                  && path.matches("(?s).*[*?\\[{\\\\].*")
                  && Hdfs.status(hdfs.paced, path) == null;
          FileStatus[] matches = isGlob ? hdfs.fs.globStatus(new Path(path)) : null;
          if (matches == null || matches.length == 0) {
            roots.add(path);
          } else {
            Arrays.stream(matches).forEach(match -> roots.add(match.getPath().toUri().getPath()));
          }
        });
    if (roots.size() > MAX_ROOTS) {
      throw new IOException(
          "more than "
              + MAX_ROOTS
              + " paths are named; name their directories, or run several jobs");
    }
  }

  private static boolean hasAncestor(String path, Predicate<String> test) {
    for (String above = path; !above.equals("/"); ) {
      above = Names.parent(above);
      if (test.test(above)) {
        return true;
      }
    }
    return false;
  }

  private void visitRoot(String root) throws IOException {
    deadline.check();
    if (hasAncestor(root, exclusions::cover)) {
      throw excluded();
    }
    String parent = Names.parent(root);
    String destination =
        copies == null ? root : root.equals("/") ? copies : Names.child(copies, Names.last(root));
    HdfsFileStatus status = Hdfs.status(hdfs.paced, root);
    if (status != null && status.isDirectory()) {
      visitFolder(Folder.at(hdfs.paced, root), destination);
      return;
    }
    if (lastParent == null || !lastParent.path.equals(parent)) {
      lastParent = Folder.at(hdfs.paced, parent);
      sweep(Names.parent(destination));
      status = Hdfs.status(hdfs.paced, root);
    }
    Rules.checkName(root);
    if (status == null) {
      throw new FileNotFoundException("there is no such file, and nothing matches it");
    }
    visitFile(lastParent, root, destination, status);
  }

  private void visitFolder(Folder folder, String destination) throws IOException {
    if (exclusions.cover(folder.path)) {
      throw excluded();
    }
    Rules.checkName(folder.path);
    if (folder.path.equals(copies)) {
      throw new Skip("own", "it is where --to puts the copies");
    }
    sweep(destination);
    Hdfs.list(
        hdfs.paced,
        folder.path,
        "",
        entry -> {
          deadline.check();
          String path = Names.child(folder.path, entry.getLocalName());
          String to = Names.child(destination, entry.getLocalName());
          guarded(
              path,
              entry.isDirectory()
                  ? () -> visitFolder(folder.child(entry, path), to)
                  : () -> visitFile(folder, path, to, entry));
          return true;
        });
  }

  private void visitFile(Folder folder, String path, String destination, HdfsFileStatus status)
      throws IOException {
    if (exclusions.cover(path)) {
      throw excluded();
    }
    rules.checkStatus(path, status);
    rules.checkPlace(folder, path, status);
    HdfsFileStatus present = copies == null ? null : Hdfs.status(hdfs.paced, destination);
    if (present != null) {
      throw present.getLen() == status.getLen()
              && present.getModificationTime() == status.getModificationTime()
          ? new Skip("exists", destination + " has its length and time already")
          : new IOException(
              destination
                  + " is another file, or an outdated copy; remove it, or choose another --to");
    }
    HdfsLocatedFileStatus located = Conversion.locateWithoutTokens(hdfs, path);
    rules.checkLocated(path, located);
    finder.found(path, destination, located);
  }

  private void sweep(String folder) throws IOException {
    if (!settings.dryRun) {
      guarded(folder, () -> Leftovers.sweep(hdfs, folder));
    }
  }

  private static Skip excluded() {
    return new Skip("excluded", "it matches --exclude");
  }
}
