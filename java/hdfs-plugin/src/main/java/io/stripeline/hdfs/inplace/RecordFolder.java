package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Skip;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;

/**
 * One file's record, as it was when it was listed. It is reached by its own inode, so whoever wakes
 * late cannot touch a later record of the same file.
 */
public final class RecordFolder {
  public final long fileId;

  private final ClientProtocol namenode;
  private final HdfsFileStatus folder;
  private final Map<String, HdfsFileStatus> entries = new HashMap<>();

  private RecordFolder(ClientProtocol namenode, long fileId, HdfsFileStatus folder)
      throws IOException {
    this.namenode = namenode;
    this.fileId = fileId;
    this.folder = folder;
    Hdfs.listLocated(
        namenode,
        inode(),
        entry -> {
          entries.put(entry.getLocalName(), entry);
          return true;
        });
  }

  /** Null if the file has none. */
  public static RecordFolder of(ClientProtocol namenode, long fileId) throws IOException {
    HdfsFileStatus folder = Hdfs.status(namenode, Records.folderOf(fileId));
    try {
      return folder == null ? null : new RecordFolder(namenode, fileId, folder);
    } catch (FileNotFoundException e) {
      return null;
    }
  }

  /**
   * Makes a record that holds only a marker. An emptied folder will not do, since somebody may be
   * about to remove it. The NameNode gives a new one the id just before its marker's.
   */
  static RecordFolder create(Hdfs hdfs, long fileId) throws IOException {
    Skip busy = new Skip("busy", "another job is archiving it");
    long markerId;
    try {
      markerId = Pulse.createFile(hdfs, Records.pathOf(fileId, Records.MARKER));
    } catch (FileAlreadyExistsException | AlreadyBeingCreatedException e) {
      throw busy;
    }
    RecordFolder record = of(hdfs.paced, fileId);
    if (record == null
        || record.folder.getFileId() != markerId - 1
        || record.entries.size() != 1
        || record.marker() == null
        || record.marker().getFileId() != markerId) {
      remove(hdfs.paced, Names.inode(markerId));
      throw busy;
    }
    return record;
  }

  String inode() {
    return Names.inode(folder.getFileId());
  }

  String pathOf(String name) {
    return Names.child(inode(), name);
  }

  /** These three are null if absent. */
  public HdfsFileStatus marker() {
    return entries.get(Records.MARKER);
  }

  public HdfsLocatedFileStatus manifest() {
    return (HdfsLocatedFileStatus) entries.get(Records.MANIFEST);
  }

  public HdfsLocatedFileStatus parity() {
    return (HdfsLocatedFileStatus) entries.get(Records.PARITY);
  }

  boolean isGone() throws IOException {
    return Hdfs.status(namenode, inode()) == null;
  }

  public boolean keepsReplicas() {
    return entries.containsKey(Records.KEPT);
  }

  /** The folder too, since the NameNode gives block tokens to anyone who can reach a file. */
  public void admit(Audience audience) throws IOException {
    for (HdfsFileStatus side : new HdfsFileStatus[] {folder, manifest(), parity()}) {
      if (side != null) {
        audience.admitTo(namenode, side);
      }
    }
  }

  public void removeKept() throws IOException {
    remove(namenode, pathOf(Records.KEPT));
  }

  /** Its job will then thin nothing, or undo that. */
  public void removeMarker() throws IOException {
    if (marker() != null) {
      remove(namenode, Names.inode(marker().getFileId()));
    }
  }

  /**
   * The marker goes before the question is asked, and a job looks for its marker after it has
   * thinned. So one of the two sees what the other did.
   */
  public boolean removeIf(Deadline.Condition isUnneeded) throws IOException {
    removeMarker();
    return isUnneeded.holds() && remove(namenode, inode());
  }

  static boolean remove(ClientProtocol namenode, String path) throws IOException {
    try {
      return namenode.delete(path, true);
    } catch (FileNotFoundException e) {
      return false;
    }
  }
}
