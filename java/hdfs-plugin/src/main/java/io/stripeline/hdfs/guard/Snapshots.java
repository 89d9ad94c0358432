package io.stripeline.hdfs.guard;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.inplace.Records;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.SnapshotDiffReport;
import org.apache.hadoop.hdfs.protocol.SnapshottableDirectoryStatus;

/**
 * Finds thinned files in snapshots, where no inode path leads. The search is through the difference
 * of each snapshot from the present, at most once a pass. Safe on any thread.
 */
final class Snapshots {
  private final Hdfs hdfs;

  /** By file id. A snapshot never changes, so a path holds until that is removed or renamed. */
  private Map<Long, Set<String>> paths = new HashMap<>();

  private boolean isOfThisPass;

  Snapshots(Hdfs hdfs) {
    this.hdfs = hdfs;
  }

  synchronized void beginPass() {
    isOfThisPass = false;
  }

  /** The file as each snapshot has it, if it has since been changed, moved or removed. */
  synchronized List<HdfsLocatedFileStatus> versionsOf(long fileId) throws IOException {
    Set<String> known = paths.getOrDefault(fileId, Collections.emptySet());
    List<HdfsLocatedFileStatus> versions = new ArrayList<>();
    for (String path : known) {
      HdfsLocatedFileStatus version = hdfs.paced.getLocatedFileInfo(path, false);
      if (version != null && version.getFileId() == fileId) {
        versions.add(version);
      }
    }
    if (isOfThisPass && versions.size() < known.size()) {
      throw new IOException("its snapshots are changing");
    }
    if (isOfThisPass || (!known.isEmpty() && versions.size() == known.size())) {
      return versions;
    }
    paths = search();
    isOfThisPass = true;
    return versionsOf(fileId);
  }

  private Map<Long, Set<String>> search() throws IOException {
    Map<Long, Set<String>> found = new HashMap<>();
    SnapshottableDirectoryStatus[] roots = hdfs.paced.getSnapshottableDirListing();
    for (int i = 0; roots != null && i < roots.length; i++) {
      Path root = roots[i].getFullPath();
      String folder = Names.child(root.toUri().getPath(), ".snapshot");
      Hdfs.list(
          hdfs.paced,
          folder,
          "",
          snapshot -> {
            String top = Names.child(folder, snapshot.getLocalName());
            for (SnapshotDiffReport.DiffReportEntry change :
                hdfs.fs.getSnapshotDiffReport(root, snapshot.getLocalName(), "").getDiffList()) {
              String name = DFSUtilClient.bytes2String(change.getSourcePath());
              if (change.getType() != SnapshotDiffReport.DiffType.CREATE && !name.isEmpty()) {
                String path = Names.child(top, name);
                visit(
                    path,
                    Hdfs.status(hdfs.paced, path),
                    change.getType() != SnapshotDiffReport.DiffType.MODIFY,
                    found);
              }
            }
            return true;
          });
    }
    return found;
  }

  private void visit(
      String path, HdfsFileStatus status, boolean descends, Map<Long, Set<String>> found)
      throws IOException {
    if (status == null) {
      return;
    }
    if (status.isDirectory() && descends) {
      Hdfs.list(
          hdfs.paced,
          path,
          "",
          entry -> {
            visit(Names.child(path, entry.getLocalName()), entry, true, found);
            return true;
          });
    } else if (!status.isDirectory() && Records.isThinned(hdfs.paced, status)) {
      found.computeIfAbsent(status.getFileId(), id -> new TreeSet<>()).add(path);
    }
  }
}
