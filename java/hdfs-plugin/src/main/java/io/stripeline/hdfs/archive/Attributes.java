package io.stripeline.hdfs.archive;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.XAttr;
import org.apache.hadoop.fs.XAttrSetFlag;
import org.apache.hadoop.fs.permission.AclUtil;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.security.AccessControlException;

/** Carries a source's attributes over to its copy. */
final class Attributes {
  private Attributes() {}

  /** Those that decide where blocks go, or that this user may be unable to set. */
  static void copyEarly(ClientProtocol namenode, HdfsFileStatus source, HdfsFileStatus copy)
      throws IOException {
    String inode = Names.inode(copy.getFileId());
    if (!source.getOwner().equals(copy.getOwner()) || !source.getGroup().equals(copy.getGroup())) {
      try {
        namenode.setOwner(inode, source.getOwner(), source.getGroup());
      } catch (AccessControlException e) {
        throw new IOException(
            "no permission to keep its owner "
                + source.getOwner()
                + ":"
                + source.getGroup()
                + "; run as that user or as the superuser",
            e);
      }
    }
    if (source.getStoragePolicy() != 0 && source.getStoragePolicy() != copy.getStoragePolicy()) {
      String name =
          Arrays.stream(namenode.getStoragePolicies())
              .filter(policy -> policy.getId() == source.getStoragePolicy())
              .map(policy -> policy.getName())
              .findAny()
              .orElseThrow(() -> new IOException("its storage policy is unknown"));
      namenode.setStoragePolicy(inode, name);
    }
  }

  /** All of them, as they are now. The mode goes last, since it may forbid the rest. */
  static void copyAll(
      ClientProtocol namenode, HdfsFileStatus source, String sourcePath, Draft draft)
      throws IOException {
    HdfsFileStatus copy = namenode.getFileInfo(draft.inode());
    copyEarly(namenode, source, copy);

    String from = Names.inode(source.getFileId());
    for (XAttr attribute : extendedAttributes(namenode, Names.raw(sourcePath))) {
      String to =
          attribute.getNameSpace() == XAttr.NameSpace.RAW ? Names.raw(draft.path) : draft.inode();
      namenode.setXAttr(to, attribute, EnumSet.of(XAttrSetFlag.CREATE, XAttrSetFlag.REPLACE));
    }
    namenode.setTimes(draft.inode(), source.getModificationTime(), source.getAccessTime());
    if (((FileStatus) copy).hasAcl()) {
      namenode.removeAcl(draft.inode());
    }
    if (((FileStatus) source).hasAcl()) {
      namenode.setAcl(
          draft.inode(),
          AclUtil.getAclFromPermAndEntries(
              source.getPermission(), namenode.getAclStatus(from).getEntries()));
    }
    namenode.setPermission(draft.inode(), new FsPermission(source.getPermission().toShort()));

    // Raw paths go by name, which might have led to another file's key.
    if (!String.valueOf(source.getFileEncryptionInfo())
        .equals(String.valueOf(namenode.getFileInfo(draft.inode()).getFileEncryptionInfo()))) {
      throw Skip.changed();
    }
  }

  private static List<XAttr> extendedAttributes(ClientProtocol namenode, String path)
      throws IOException {
    try {
      List<XAttr> found = namenode.getXAttrs(path, null);
      return found == null ? Collections.emptyList() : found;
    } catch (IOException e) {
      if (String.valueOf(e.getMessage()).contains("dfs.namenode.xattrs.enabled")) {
        return Collections.emptyList();
      }
      throw e;
    }
  }
}
