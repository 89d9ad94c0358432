package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Names;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.AclEntryScope;
import org.apache.hadoop.fs.permission.AclEntryType;
import org.apache.hadoop.fs.permission.AclUtil;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.security.AccessControlException;

/** Lets those who can read a file, and no others, read its side files. Only its owner can write. */
final class Mirror {
  private final ClientProtocol namenode;
  private final HdfsFileStatus file;
  private final List<AclEntry> entries;

  Mirror(ClientProtocol namenode, HdfsFileStatus file) throws IOException {
    this.namenode = namenode;
    this.file = file;
    entries =
        AclUtil.getAclFromPermAndEntries(
            file.getPermission(),
            hasAcl(file)
                ? namenode.getAclStatus(Names.inode(file.getFileId())).getEntries()
                : Collections.emptyList());
  }

  private static boolean hasAcl(HdfsFileStatus status) {
    return ((FileStatus) status).hasAcl();
  }

  /** Whether this user could give a copy the file's group. */
  boolean keepsGroup(long sideId) throws IOException {
    HdfsFileStatus side = Places.status(namenode, sideId);
    return side == null || side.getGroup().equals(file.getGroup());
  }

  /** The folder is first, since it guards the rest. */
  void applyToAll(SideFolder folder) throws IOException {
    List<HdfsFileStatus> sides = new ArrayList<>();
    sides.add(Places.status(namenode, folder.id));
    Contents contents = new Contents(namenode, folder.inode());
    contents.all.stream()
        .filter(entry -> !entry.getLocalName().startsWith(Contents.DRAFT))
        .forEach(sides::add);
    for (HdfsFileStatus side : sides) {
      try {
        if (side != null) {
          apply(side);
        }
      } catch (FileNotFoundException ignored) {
        // It has been folded in.
      }
    }
  }

  void applyTo(long sideId) throws IOException {
    HdfsFileStatus side = Places.status(namenode, sideId);
    if (side == null) {
      throw Places.gone(Names.inode(sideId));
    }
    apply(side);
  }

  private void apply(HdfsFileStatus side) throws IOException {
    String inode = Names.inode(side.getFileId());
    boolean hasSameGroup = adoptOwner(side, inode);
    // Under another group, an entry would mean other people.
    boolean mayShare =
        hasSameGroup || entries.stream().allMatch(e -> e.getPermission().implies(FsAction.READ));
    FsAction reading = side.isDirectory() ? FsAction.READ_EXECUTE : FsAction.READ;
    List<AclEntry> mirrored = new ArrayList<>();
    for (AclEntry entry : entries) {
      FsAction allowed =
          mayShare && entry.getPermission().implies(FsAction.READ) ? reading : FsAction.NONE;
      if (entry.getType() == AclEntryType.USER && entry.getName() == null) {
        allowed = reading.or(FsAction.WRITE);
      }
      mirrored.add(
          new AclEntry.Builder()
              .setScope(AclEntryScope.ACCESS)
              .setType(entry.getType())
              .setName(entry.getName())
              .setPermission(allowed)
              .build());
    }
    if (hasAcl(side) && side.isDirectory()) {
      namenode.removeDefaultAcl(inode);
    }
    if (hasAcl(file) || hasAcl(side)) {
      namenode.setAcl(inode, mirrored);
    } else {
      namenode.setPermission(
          inode,
          new FsPermission(
              mirrored.get(0).getPermission(),
              mirrored.get(1).getPermission(),
              mirrored.get(2).getPermission()));
    }
  }

  /** Returns false if the owner may not give it the file's group. */
  private boolean adoptOwner(HdfsFileStatus side, String inode) throws IOException {
    boolean hasSameOwner = side.getOwner().equals(file.getOwner());
    try {
      if (!hasSameOwner || !side.getGroup().equals(file.getGroup())) {
        namenode.setOwner(inode, file.getOwner(), file.getGroup());
      }
      return true;
    } catch (AccessControlException e) {
      if (hasSameOwner) {
        return false;
      }
      throw Admission.notOwner(file);
    }
  }
}
