package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Step;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.EnumSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.RecoveryInProgressException;
import org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.AccessControlException;

/**
 * The right to change a file's side folder: the lease of the lock file in it. A successor replaces
 * that file, removes the drafts and fences the tails and logs. So a step is safe if {@link #check}
 * comes after its draft or part was made. Safe on any thread.
 */
final class Claim implements Closeable {
  private static final FsPermission PRIVATE_FOLDER = FsPermission.createImmutable((short) 0700);

  final Hdfs hdfs;
  final ClientProtocol namenode;
  final SideFolder folder;
  final long fileId;

  /** The last holder died, failed or was pushed aside. */
  final boolean isInherited;

  private final int replication;
  private final DFSOutputStream lock;
  private final AtomicInteger drafts = new AtomicInteger();
  private volatile String path;

  /** Throws {@link AlreadyBeingCreatedException} if a live writer has it, unless {@code forces}. */
  Claim(Writes writes, String path, SideFolder folder, boolean forces) throws IOException {
    hdfs = writes.hdfs();
    namenode = hdfs.urgent;
    replication = writes.settings.writeReplication;
    this.path = path;
    this.folder = folder;
    fileId = folder.fileId;
    String lockPath = folder.child(Contents.LOCK);
    isInherited = Hdfs.status(namenode, lockPath) != null;
    EnumSet<CreateFlag> flags = EnumSet.of(CreateFlag.CREATE, CreateFlag.SHOULD_REPLICATE);
    try {
      if (isInherited && !forces) {
        hdfs.reopen(lockPath, "stripeline-heir-" + UUID.randomUUID());
      }
      if (isInherited) {
        flags.add(CreateFlag.OVERWRITE);
      }
      long blockBytes = hdfs.getConf().getDefaultBlockSize();
      lock =
          hdfs.create(
              lockPath, Hdfs.PRIVATE, flags, false, (short) replication, blockBytes, null, 0, null);
    } catch (IOException e) {
      IOException cause =
          e instanceof RemoteException ? ((RemoteException) e).unwrapRemoteException() : e;
      boolean isHeld =
          cause instanceof AlreadyBeingCreatedException
              || cause instanceof RecoveryInProgressException
              || cause instanceof FileAlreadyExistsException;
      throw isHeld ? busy(path) : cause;
    }
  }

  /**
   * Gives {@code fileId} a side folder beside {@code path}. That is the path of {@code model},
   * which is the same file or the one that it will replace.
   */
  static Claim create(Writes writes, String path, HdfsFileStatus model, long fileId)
      throws IOException {
    ClientProtocol namenode = writes.hdfs().urgent;
    String name = SideNames.newFolder(fileId);
    String place = Names.child(Names.inode(Places.parentOf(namenode, model.getFileId())), name);
    namenode.mkdirs(place, PRIVATE_FOLDER, false);
    HdfsFileStatus made = Hdfs.status(namenode, place);
    if (made == null) {
      throw busy(path);
    }
    Claim claim = new Claim(writes, path, new SideFolder(made.getFileId(), name), false);
    try {
      Mirror mirror = new Mirror(namenode, model);
      mirror.applyToAll(claim.folder);
      if (!mirror.keepsGroup(claim.folder.id)) {
        throw new AccessControlException(
            path
                + " has the group "
                + model.getGroup()
                + ", which this user could not give its copy; change that with `hdfs dfs -chgrp`");
      }
      Step.LOCKED.reached();
      Marks.add(namenode, claim.folder);
      Step.FOLDER_MARKED.reached();
      if (new Marks(namenode, Names.inode(fileId)).foldersOf(fileId).size() != 1) {
        throw busy(path);
      }
      claim.check();
      return claim;
    } catch (Throwable e) {
      claim.dropAfter(e);
      throw e;
    }
  }

  static AlreadyBeingCreatedException busy(String path) {
    return new AlreadyBeingCreatedException(
        path
            + " has another writer; if that has died, wait a minute or run `stripeline commit --recover`");
  }

  long lockId() {
    return lock.getFileId();
  }

  /** Where the file was last seen. */
  String name() {
    return path;
  }

  /** Where the file is now. Its folder is brought there. */
  String findPath() throws IOException {
    path = Places.pathOf(namenode, fileId, path);
    folder.followFile(namenode);
    return path;
  }

  /** Without tokens. */
  HdfsLocatedFileStatus file() throws IOException {
    try {
      return locateWithoutTokens(fileId);
    } catch (FileNotFoundException e) {
      throw Places.gone(path);
    }
  }

  HdfsLocatedFileStatus locate(long id) throws IOException {
    return checkId(id, Hdfs.locate(namenode, Names.inode(id)));
  }

  HdfsLocatedFileStatus locateWithoutTokens(long id) throws IOException {
    return checkId(id, Hdfs.locateWithoutTokens(namenode, Names.inode(id)));
  }

  private static HdfsLocatedFileStatus checkId(long id, HdfsLocatedFileStatus found)
      throws FileNotFoundException {
    if (found.getFileId() != id) {
      throw Places.gone(Names.inode(id));
    }
    return found;
  }

  Contents list() throws IOException {
    return new Contents(namenode, folder.inode());
  }

  void check() throws IOException {
    try {
      namenode.fsync(Names.inode(lockId()), lockId(), hdfs.getClientName(), -1);
    } catch (FileNotFoundException | LeaseExpiredException e) {
      throw new LeaseExpiredException(path + " has been deleted, or taken over by another writer");
    }
  }

  /** The path for a file that is of no use to a successor. */
  String newDraft() {
    return folder.child(Contents.DRAFT + lockId() + "-" + drafts.incrementAndGet());
  }

  DFSOutputStream createReplicatedDraft(String draft, long blockBytes) throws IOException {
    return hdfs.createReplicated(draft, replication, blockBytes);
  }

  /** A tail or a log. Readers never find it with the wrong permissions. */
  DFSOutputStream createPart(String name) throws IOException {
    HdfsFileStatus file = Places.status(namenode, fileId);
    if (file == null) {
      throw Places.gone(path);
    }
    String draft = newDraft();
    DFSOutputStream part = createReplicatedDraft(draft, file.getBlockSize());
    try {
      new Mirror(namenode, file).applyTo(part.getFileId());
      namenode.rename2(draft, folder.child(name), Options.Rename.NONE);
      check();
      return part;
    } catch (Throwable e) {
      IOUtils.closeStream(part);
      throw e;
    }
  }

  /** Records that tails may follow a file of this length and last block. */
  void vouchFor(long length, LocatedBlock last) throws IOException {
    namenode.mkdirs(folder.child(Contents.stateName(length, last)), PRIVATE_FOLDER, false);
  }

  /** Removes the mark and the folder, with all that is in it. */
  void drop() throws IOException {
    Marks.remove(namenode, folder);
    Step.UNMARKED.reached();
    close();
    folder.delete(namenode);
  }

  /** For a folder that has no writes, and a caller that has failed. */
  void dropAfter(Throwable cause) {
    try {
      drop();
    } catch (IOException e) {
      cause.addSuppressed(e);
    } finally {
      close();
    }
  }

  /** Leaves the folder in good order, for the next writer to go on with. */
  void release() throws IOException {
    check();
    close();
    if (Places.status(namenode, lockId()) != null) {
      namenode.delete(Names.inode(lockId()), false);
    }
  }

  /** Leaves the folder for a successor to finish. */
  @Override
  public void close() {
    IOUtils.closeStream(lock);
  }
}
