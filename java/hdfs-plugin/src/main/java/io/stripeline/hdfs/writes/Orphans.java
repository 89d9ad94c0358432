package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Names;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tidies up after stock clients, which know nothing of side files, and after dead writers. */
final class Orphans {
  private static final Logger LOG = LoggerFactory.getLogger(Orphans.class);

  private static final long NEW_FOR_MS = TimeUnit.MINUTES.toMillis(10);

  private Orphans() {}

  /**
   * Removes the side files in {@code directory} that serve no file, and returns their number. Those
   * of a file that has moved are sent after it. What this user may not touch stays.
   */
  static int sweep(Writes writes, String directory, boolean forces) throws IOException {
    List<HdfsFileStatus> entries = new ArrayList<>();
    SideNames.list(writes.namenode, directory, SideNames.PREFIX, entries::add);
    int removed = 0;
    for (HdfsFileStatus entry : entries) {
      try {
        removed += tidy(writes, directory, entry, forces) ? 1 : 0;
      } catch (InterruptedIOException e) {
        throw e;
      } catch (IOException e) {
        LOG.debug("{} stays in {}", entry.getLocalName(), directory, e);
      }
    }
    return removed;
  }

  private static boolean tidy(Writes writes, String directory, HdfsFileStatus entry, boolean forces)
      throws IOException {
    ClientProtocol namenode = writes.namenode;
    String name = entry.getLocalName();
    long lockId = SideNames.lockOf(name);
    if (lockId != 0 && !entry.isDirectory()) {
      return Places.status(namenode, lockId) == null
          && namenode.delete(Names.child(directory, name), false);
    }
    SideFolder folder = new SideFolder(entry.getFileId(), name);
    if (folder.fileId == 0 || !entry.isDirectory()) {
      return false;
    }
    if (Places.status(namenode, folder.fileId) == null) {
      folder.delete(namenode);
      return true;
    }
    if (folder.isMarked(namenode)) {
      folder.followFile(namenode);
      return false;
    }
    // A writer takes the lock right after it has made the folder, and then sets the mark.
    boolean isNew =
        entry.getChildrenNum() == 0 && Time.now() - entry.getModificationTime() < NEW_FOR_MS;
    if (isNew && !forces) {
      return false;
    }
    try (Claim claim = new Claim(writes, Names.child(directory, name), folder, forces)) {
      boolean isOrphan = !folder.isMarked(namenode);
      if (isOrphan) {
        claim.drop();
      }
      return isOrphan;
    }
  }
}
