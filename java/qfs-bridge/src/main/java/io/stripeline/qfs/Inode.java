package io.stripeline.qfs;

import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;

/** What the metaserver knows of a file or a directory. */
final class Inode {
  final long id;
  final boolean isDirectory;
  final boolean isLink;

  /** Negative while a replicated file is being written. */
  final long bytes;

  /** 0 in an object store. */
  final int replication;

  final Striping striping;
  private final Reply reply;

  Inode(Reply reply) throws IOException {
    this.reply = reply;
    id = reply.number("File-handle");
    isDirectory = reply.text("Type", "").equals("dir");
    isLink = (reply.number("Ext-attrs-types", 0) & 1) != 0;
    bytes = isDirectory ? 0 : reply.number("File-size", -1);
    replication = (int) reply.number("Replication", 0);
    striping = Striping.of(reply);
  }

  boolean isReadableBy(User user) throws IOException {
    return user.mayRead(
        reply.number("User", -1), reply.number("Group", -1), reply.number("Mode", 0));
  }

  FileStatus toStatus(Path path, long length) throws IOException {
    return new FileStatus(
        length,
        isDirectory,
        replication,
        striping.groupBytes(),
        millis("M-Time"),
        millis("CR-Time"),
        new FsPermission((short) (reply.number("Mode", 0) & 01777)),
        reply.text("UName", reply.text("User", "")),
        reply.text("GName", reply.text("Group", "")),
        path);
  }

  private long millis(String key) throws IOException {
    Reply.Words secondsAndMicros = reply.words(key);
    return secondsAndMicros.number() * 1000 + secondsAndMicros.number() / 1000;
  }
}
