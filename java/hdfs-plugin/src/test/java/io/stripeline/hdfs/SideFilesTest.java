package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.inplace.Records;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.security.AccessControlException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A file and its side files are one. */
@SuppressWarnings("try") // Hooks are only closed, and some streams are closed early.
class SideFilesTest extends WriteFixture {
  @Test
  void theyFollowARenameEvenWhileTheWriterIsOpen() throws Exception {
    Path moved = new Path(folder + "-elsewhere/deep/other");
    stock.mkdirs(moved.getParent());
    byte[] content = bytes(100);
    try (var out = fs.create(file)) {
      out.write(content);
      out.hsync();
      assertTrue(fs.rename(file, moved));
      assertEquals(List.of(), names(stock, folder));
      assertShows(moved, content);
    }
    assertSettled(moved, content);
  }

  @Test
  void aStockRenameLosesNothing() throws Exception {
    byte[] model = create(file, 1000);
    overwrite(file, model, 0, 10);
    Path moved = new Path(folder, "sub/file");
    stock.mkdirs(moved.getParent());
    stock.rename(file, moved);
    assertArrayEquals(model, read(fs, moved));
    assertEquals(0, tool("", "commit", folder).status());
    assertSettled(moved, model);
    assertEquals(List.of("sub"), names(stock, folder));
  }

  @Test
  void theyGoWithTheirFile() throws Exception {
    overwrite(file, create(file, 1000), 0, 10);
    assertTrue(fs.delete(file, false));
    assertEquals(List.of(), names(stock, folder));

    overwrite(file, create(file, 1000), 0, 10);
    Path other = new Path(folder, "other");
    byte[] content = create(other, 10);
    fs.rename(other, file, Options.Rename.OVERWRITE);
    assertSettled(file, content);
  }

  @Test
  void orphansAreCollected() throws Exception {
    overwrite(file, create(file, 1000), 0, 10);
    byte[] content = create(file, 10);
    assertShows(file, content);
    assertEquals(1, tool("", "commit", folder).json().get("orphans_removed").asInt());

    overwrite(file, content, 0, 10);
    create(file, 0);
    try (var out = fs.append(file)) {
      out.write(content);
    }
    assertSettled(file, content);

    overwrite(file, content, 0, 10);
    stock.delete(file, false);
    assertTrue(fs.delete(folder, false));
  }

  @Test
  void aLostFolderIsNeverPassedOver() throws Exception {
    byte[] content = create(file, 1000);
    overwrite(file, content.clone(), 0, 10);
    stock.delete(stock.listStatus(folder)[0].getPath(), true);
    assertRefused("setfattr -x user.stripeline.pending.", () -> fs.open(file));
    assertRefused("setfattr -x", () -> fs.append(file));
    for (String name : stock.listXAttrs(file)) {
      stock.removeXAttr(file, name);
    }
    assertSettled(file, content);
  }

  @Test
  void aForgedMarkTouchesNoOtherDirectory() throws Exception {
    create(file, 10);
    Path victim = new Path(folder, "victim");
    stock.mkdirs(victim);
    String name = ".stripeline-v1-writes-" + idOf(file) + "-0123456789abcdef";
    stock.setXAttr(
        file, "user.stripeline.pending." + idOf(victim), name.getBytes(StandardCharsets.UTF_8));
    assertEquals(1, tool("", "commit", file, "--recover").status());
    assertEquals(List.of(), names(stock, victim));
  }

  private static long idOf(Path path) throws IOException {
    return ((HdfsFileStatus) stock.getFileStatus(path)).getFileId();
  }

  /** The NameNode gives four entries a page, and sorts these names around the side folders. */
  @Test
  void everyPageOfAListingIsRight() throws Exception {
    List<String> wanted = new ArrayList<>();
    for (String first : List.of("\u00e9", "-", "z")) {
      for (int number = 0; number < 5; number++) {
        wanted.add(first + number);
        var out = fs.create(new Path(folder, first + number));
        out.write(new byte[7]);
        out.hflush();
      }
    }
    assertEquals(wanted, names(fs, folder));
    assertEquals(15 * 7, Stream.of(fs.listStatus(folder)).mapToLong(FileStatus::getLen).sum());
    var files = fs.listFiles(folder, true);
    for (String name : wanted) {
      assertEquals(name + ":7", describe(files.next()));
    }
    assertFalse(files.hasNext());
  }

  private static String describe(FileStatus status) {
    return status.getPath().getName() + ":" + status.getLen();
  }

  @Test
  void theyAreNeverMoreReadableThanTheirFile() throws Exception {
    stock.setOwner(folder, "ann", "staff");
    stock.modifyAclEntries(folder, AclEntry.parseAclSpec("default:user:eve:rwx", true));
    byte[] content = bytes(100);
    try (var ann = connectAs("ann", "staff");
        var bob = connectAs("bob", "staff");
        var eve = connectAs("eve", "guests");
        var out = ann.create(file)) {
      ann.setAcl(file, AclEntry.parseAclSpec("user::rw-,group::rw-,other::---", true));
      out.write(content);
      out.hsync();
      assertReaders(content, Map.of(bob, true, eve, false));
      assertEquals(0, eve.getFileStatus(file).getLen());
      ann.modifyAclEntries(file, AclEntry.parseAclSpec("user:eve:r--,group::---", true));
      assertReaders(content, Map.of(bob, false, eve, true));
      ann.setPermission(file, new FsPermission("600"));
      assertReaders(content, Map.of(bob, false, eve, false));
      ann.removeAcl(file);
      ann.setPermission(file, new FsPermission("664"));
      assertReaders(content, Map.of(bob, true, eve, true));
      out.close();
      stock.setPermission(folder, new FsPermission("777"));
      assertRefused("only its owner, ann,", () -> bob.append(file));
      assertSettled(file, content);

      stock.setOwner(file, "ann", "guests");
      assertRefused("-chgrp", () -> ann.openForOverwrite(file));
      stock.setOwner(file, "ann", "staff");

      // The superuser's side files are the owner's.
      overwrite(file, content, 0, 10);
      assertEquals(0, ann.commit(file, false).copiedBytes());
    }
    assertSettled(file, content);
  }

  private void assertReaders(byte[] content, Map<FileSystem, Boolean> mayRead) throws IOException {
    Path side = stock.listStatus(folder)[0].getPath();
    for (var reader : mayRead.entrySet()) {
      for (Path path : List.of(file, new Path(side, "tail-0"))) {
        if (reader.getValue()) {
          assertArrayEquals(content, read(reader.getKey(), path));
        } else {
          assertThrows(AccessControlException.class, () -> read(reader.getKey(), path));
        }
      }
    }
  }

  @Test
  void blocksComeWithTokensOnlyToThoseWhoMayRead() throws Exception {
    create(file, 10);
    stock.setPermission(file, new FsPermission("600"));
    try (var eve = connectAs("eve", "guests")) {
      var namenode = eve.writes().namenode;
      assertThrows(AccessControlException.class, () -> Hdfs.locate(namenode, file.toString()));
      assertEquals(10, Hdfs.locateWithoutTokens(namenode, file.toString()).getLen());
      stock.setPermission(file, new FsPermission("604"));
      assertEquals(10, Hdfs.locate(namenode, file.toString()).getLen());
    }
  }

  @ParameterizedTest
  @CsvSource({"origin,2:1:1", "pending.1,.stripeline-v2-writes-1-0123456789abcdef"})
  void aFileWithALaterReleasesMarkIsRefused(String mark, String value) throws Exception {
    create(file, 10);
    mark(file, mark, value);
    assertRefused("upgrade Stripeline", () -> fs.open(file));
    assertRefused("upgrade Stripeline", () -> fs.append(file));
    assertRefused("upgrade Stripeline", () -> fs.commit(file, true));
  }

  @Test
  void aDirectoryWithALaterReleasesMarkTakesNoWritesAndKeepsTheMark() throws Exception {
    mark(folder, "writable", "2");
    try (var out = fs.create(file)) {
      assertRefused("upgrade Stripeline", out::hflush);
    }
    assertRefused("upgrade Stripeline", () -> fs.openForOverwrite(file));
    assertTrue(tool("", "writable", folder).err().contains("upgrade Stripeline"));
    assertArrayEquals(new byte[] {'2'}, stock.getXAttr(folder, "user.stripeline.writable"));
  }

  @Test
  void aLaterReleasesWishForChainsIsLeftToHdfs() throws Exception {
    mark(folder, "chained", "2:6");
    byte[] content = bytes(2 * BLOCK);
    try (CapturedLog log = new CapturedLog()) {
      try (var out = fs.createFile(file).replicate().replication((short) 3).build()) {
        out.write(content);
      }
      log.assertHas("so HDFS places its blocks; upgrade Stripeline");
    }
    assertArrayEquals(content, read(stock, file));
  }

  @Test
  void aLaterReleasesLogIsRefusedAndKept() throws Exception {
    overwrite(file, create(file, 1000), 0, 10);
    Path log = new Path(stock.listStatus(folder)[0].getPath(), "log-2");
    try (var out = stock.createFile(log).replicate().build()) {
      out.write(2);
    }
    assertRefused("version 2; upgrade Stripeline", () -> fs.open(file));
    assertRefused("version 2; upgrade Stripeline", () -> fs.commit(file, true));
    assertTrue(stock.exists(log));
  }

  @Test
  void aLaterReleasesRecordsAreNotTakenForNone() throws Exception {
    stock.mkdirs(new Path(Records.ROOT, "v1"));
    assertEquals(0, Records.count(fs.writes().namenode));
    stock.mkdirs(new Path(Records.ROOT, "v2"));
    assertRefused("upgrade Stripeline", () -> Records.count(fs.writes().namenode));
    stock.delete(new Path(Records.ROOT), true);
  }

  private static void mark(Path path, String name, String value) throws IOException {
    stock.setXAttr(path, "user.stripeline." + name, value.getBytes(StandardCharsets.UTF_8));
  }
}
