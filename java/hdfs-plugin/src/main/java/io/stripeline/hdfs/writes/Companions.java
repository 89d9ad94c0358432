package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.security.AccessControlException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a file's side folder along through a change that is made to the file. */
public final class Companions {
  private static final Logger LOG = LoggerFactory.getLogger(Companions.class);

  /** The user may not read the file's marks. */
  public boolean wereRefused;

  private final ClientProtocol namenode;
  private final List<SideFolder> folders;

  /** Looks at {@code path}. Whatever is wrong with it is left for the change itself to report. */
  public Companions(ClientProtocol namenode, String path) throws InterruptedIOException {
    this.namenode = namenode;
    List<SideFolder> found = Collections.emptyList();
    try {
      found = new Marks(namenode, path).allFolders();
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      wereRefused = e instanceof AccessControlException;
      LOG.debug("No marks of {}", path, e);
    }
    folders = found;
  }

  /** After a rename or a delete. The file is right without it, so a failure is only logged. */
  public void followOrGo() {
    for (SideFolder folder : folders) {
      try {
        if (Places.status(namenode, folder.fileId) == null) {
          folder.delete(namenode);
        } else if (folder.exists(namenode)) {
          folder.followFile(namenode);
        }
      } catch (IOException e) {
        LOG.warn("{} stays behind: {}", folder.name, Terminal.describe(e));
      }
    }
  }

  /** After a change of the owner, the mode or the ACL. */
  public void mirror() throws IOException {
    for (SideFolder folder : folders) {
      HdfsFileStatus file = Places.status(namenode, folder.fileId);
      if (file != null && folder.exists(namenode)) {
        new Mirror(namenode, file).applyToAll(folder);
      }
    }
  }
}
