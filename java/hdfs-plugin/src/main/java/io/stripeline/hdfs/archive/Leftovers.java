package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;

/** Cleans up after jobs that died. */
final class Leftovers {
  /** A draft that is still for this long has no job. If it has, that job fails without harm. */
  private static final long STILLNESS_MS = 6 * Draft.PULSE_MS;

  private Leftovers() {}

  static void sweep(Hdfs hdfs, String folder) throws IOException {
    List<HdfsFileStatus> still = new ArrayList<>();
    Hdfs.list(
        hdfs.paced,
        folder,
        DraftName.PREFIX,
        entry -> {
          if (!entry.isDirectory() && DraftName.parse(entry.getLocalName()) != null) {
            still.add(entry);
          }
          return entry.getLocalName().startsWith(DraftName.PREFIX);
        });
    for (long waitedMs = 0;
        waitedMs < STILLNESS_MS && !still.isEmpty();
        waitedMs += Draft.PULSE_MS) {
      Deadline.sleep(Draft.PULSE_MS);
      for (Iterator<HdfsFileStatus> drafts = still.iterator(); drafts.hasNext(); ) {
        HdfsFileStatus before = drafts.next();
        HdfsFileStatus now = Hdfs.status(hdfs.paced, Names.child(folder, before.getLocalName()));
        if (now == null
            || now.getFileId() != before.getFileId()
            || now.getModificationTime() != before.getModificationTime()) {
          drafts.remove();
        }
      }
    }
    for (HdfsFileStatus draft : still) {
      restoreSource(hdfs.paced, draft);
      hdfs.paced.delete(Names.child(folder, draft.getLocalName()), false);
    }
  }

  private static void restoreSource(ClientProtocol namenode, HdfsFileStatus draft)
      throws IOException {
    DraftName record = DraftName.parse(draft.getLocalName());
    if (!record.forSwap || Swap.release(namenode, record.sourceId, draft.getFileId())) {
      return;
    }
    // The dead job, or the NameNode at the lease's limit, may have closed it and changed its time.
    // Anyone can make a file of a draft's name, but not give it another's owner.
    String inode = Names.inode(record.sourceId);
    HdfsFileStatus source = Hdfs.status(namenode, inode);
    if (source != null
        && draft.getModificationTime() == record.modificationTime
        && record.describes(Hdfs.locateWithoutTokens(namenode, inode))
        && source.getOwner().equals(draft.getOwner())
        && namenode.isFileClosed(inode)) {
      namenode.setTimes(inode, record.modificationTime, -1);
    }
  }
}
