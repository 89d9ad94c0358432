package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.WriteMarks;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.fs.XAttr;
import org.apache.hadoop.fs.XAttrSetFlag;
import org.apache.hadoop.hdfs.XAttrHelper;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;

/** What a file's extended attributes say of its writers. */
public final class Marks {
  /** The version of an origin. The ids of the first file and of its first block follow. */
  private static final String ORIGIN_VERSION = "1:";

  /** Names the file through all its copies on write. Null if we have never written to it. */
  public final String origin;

  private final Map<Long, String> folders = new TreeMap<>();

  public Marks(ClientProtocol namenode, String path) throws IOException {
    String found = null;
    for (XAttr attribute : Attributes.extendedAttributes(namenode, path)) {
      String name = XAttrHelper.getPrefixedName(attribute);
      String value = Attributes.textOf(attribute);
      if (name.equals(WriteMarks.ORIGIN)) {
        if (!value.startsWith(ORIGIN_VERSION)) {
          throw ofAnotherRelease(path, name);
        }
        found = value;
      } else if (WriteMarks.isPending(attribute)) {
        String id = name.substring(WriteMarks.PENDING.length());
        if (!id.matches("\\d{1,18}") || SideNames.fileOf(value) == 0) {
          throw ofAnotherRelease(path, name);
        }
        folders.put(Long.parseLong(id), value);
      }
    }
    origin = found;
  }

  static IOException ofAnotherRelease(String path, String mark) {
    return new IOException(
        path + " has a mark " + mark + " that is not of this release; upgrade Stripeline");
  }

  public boolean hasFolders() {
    return !folders.isEmpty();
  }

  /** Even those that a copy has brought along from another file. */
  List<SideFolder> allFolders() {
    List<SideFolder> all = new ArrayList<>();
    folders.forEach((id, name) -> all.add(new SideFolder(id, name)));
    return all;
  }

  /** At most one has writes. Others are of writers that lost the race for the file. */
  List<SideFolder> foldersOf(long fileId) {
    List<SideFolder> own = allFolders();
    own.removeIf(folder -> folder.fileId != fileId);
    return own;
  }

  /** Whether this is, or is a later copy of, the file whose first block had this id. */
  public boolean stemsFrom(long firstBlockId) {
    return origin != null && origin.endsWith(":" + firstBlockId);
  }

  static void setOrigin(ClientProtocol namenode, HdfsLocatedFileStatus file) throws IOException {
    LocatedBlocks blocks = file.getLocatedBlocks();
    long first = blocks.locatedBlockCount() == 0 ? 0 : blocks.get(0).getBlock().getBlockId();
    set(
        namenode,
        Names.inode(file.getFileId()),
        WriteMarks.ORIGIN,
        ORIGIN_VERSION + file.getFileId() + ":" + first);
  }

  static void add(ClientProtocol namenode, SideFolder folder) throws IOException {
    set(namenode, Names.inode(folder.fileId), folder.markName(), folder.name);
  }

  static void remove(ClientProtocol namenode, SideFolder folder) throws IOException {
    if (folder.isMarked(namenode)) {
      namenode.removeXAttr(Names.inode(folder.fileId), XAttrHelper.buildXAttr(folder.markName()));
    }
  }

  static void set(ClientProtocol namenode, String path, String name, String value)
      throws IOException {
    namenode.setXAttr(
        path,
        XAttrHelper.buildXAttr(name, value.getBytes(StandardCharsets.UTF_8)),
        EnumSet.of(XAttrSetFlag.CREATE, XAttrSetFlag.REPLACE));
  }
}
