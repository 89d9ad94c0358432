package io.stripeline.hdfs.drafts;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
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
public final class Attributes {
  private Attributes() {}

  /** Those that decide where blocks go, or that this user may be unable to set. */
  public static void copyEarly(ClientProtocol namenode, HdfsFileStatus source, HdfsFileStatus copy)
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
    copyStoragePolicy(namenode, source, copy);
  }

  public static void copyStoragePolicy(
      ClientProtocol namenode, HdfsFileStatus source, HdfsFileStatus copy) throws IOException {
    if (source.getStoragePolicy() != 0 && source.getStoragePolicy() != copy.getStoragePolicy()) {
      String name =
          Arrays.stream(namenode.getStoragePolicies())
              .filter(policy -> policy.getId() == source.getStoragePolicy())
              .map(policy -> policy.getName())
              .findAny()
              .orElseThrow(() -> new IOException("its storage policy is unknown"));
      namenode.setStoragePolicy(Names.inode(copy.getFileId()), name);
    }
  }

  /**
   * All but the marks of pending writes, as they are now. The mode goes last, since it may forbid
   * the rest.
   */
  public static void copyAll(
      ClientProtocol namenode,
      HdfsFileStatus source,
      String sourcePath,
      long copyId,
      String copyPath)
      throws IOException {
    String inode = Names.inode(copyId);
    HdfsFileStatus copy = namenode.getFileInfo(inode);
    copyEarly(namenode, source, copy);

    String from = Names.inode(source.getFileId());
    for (XAttr attribute : extendedAttributes(namenode, Names.raw(sourcePath))) {
      if (WriteMarks.isPending(attribute)) {
        continue;
      }
      String to = attribute.getNameSpace() == XAttr.NameSpace.RAW ? Names.raw(copyPath) : inode;
      namenode.setXAttr(to, attribute, EnumSet.of(XAttrSetFlag.CREATE, XAttrSetFlag.REPLACE));
    }
    namenode.setTimes(inode, source.getModificationTime(), source.getAccessTime());
    if (((FileStatus) copy).hasAcl()) {
      namenode.removeAcl(inode);
    }
    if (((FileStatus) source).hasAcl()) {
      namenode.setAcl(
          inode,
          AclUtil.getAclFromPermAndEntries(
              source.getPermission(), namenode.getAclStatus(from).getEntries()));
    }
    namenode.setPermission(inode, new FsPermission(source.getPermission().toShort()));

    // Raw paths go by name, which might have led to another file's key.
    if (!String.valueOf(source.getFileEncryptionInfo())
        .equals(String.valueOf(namenode.getFileInfo(inode).getFileEncryptionInfo()))) {
      throw Skip.changed();
    }
  }

  public static List<XAttr> extendedAttributes(ClientProtocol namenode, String path)
      throws IOException {
    return extendedAttributes(namenode, path, null);
  }

  /** Those {@code named}, or with null all. A NameNode that has them switched off has none. */
  public static List<XAttr> extendedAttributes(
      ClientProtocol namenode, String path, List<XAttr> named) throws IOException {
    try {
      List<XAttr> found = namenode.getXAttrs(path, named);
      return found == null ? Collections.emptyList() : found;
    } catch (IOException e) {
      if (String.valueOf(e.getMessage()).contains("dfs.namenode.xattrs.enabled")) {
        return Collections.emptyList();
      }
      throw e;
    }
  }

  /** Empty if it has no value. */
  public static String textOf(XAttr attribute) {
    byte[] value = attribute.getValue();
    return value == null ? "" : new String(value, StandardCharsets.UTF_8);
  }
}
