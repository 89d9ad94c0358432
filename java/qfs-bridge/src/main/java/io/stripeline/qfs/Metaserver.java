package io.stripeline.qfs;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringTokenizer;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.AccessControlException;

/** Calls on the metaserver. Paths are absolute. Safe on any thread. */
final class Metaserver {
  private static final long ROOT_ID = 2;
  private static final int PAGE_ENTRIES = 1024;
  private static final long BUSY_WAIT_NANOS = TimeUnit.MINUTES.toNanos(1);

  private final Connections connections;
  private final Server server;

  Metaserver(Connections connections, Server server) {
    this.connections = connections;
    this.server = server;
  }

  /** Null if there is none. */
  Inode find(String path) throws IOException {
    try {
      return new Inode(
          ask(new Request("LOOKUP_PATH").add("Root File-handle", ROOT_ID).add("Pathname", path)));
    } catch (Refusal e) {
      if (e.meansAbsent()) {
        return null;
      }
      throw e;
    }
  }

  Inode lookUp(String path) throws IOException {
    Inode found = find(path);
    if (found == null) {
      throw new FileNotFoundException(path + " does not exist in QFS");
    }
    return found;
  }

  /** A file's length now. */
  long lengthOf(long file) throws IOException {
    return lengthOf(new Inode(ask(new Request("GETPATHNAME").add("File-handle", file))));
  }

  long lengthOf(Inode file) throws IOException {
    if (file.bytes >= 0) {
      return file.bytes;
    }
    List<Chunk> last =
        layout(new Request("GETLAYOUT").add("File-handle", file.id).add("Last-chunk-only", 1));
    if (last.isEmpty()) {
      return 0;
    }
    IOException failure = new IOException("the file's last chunk is lost");
    for (Server holder : last.get(0).servers) {
      try {
        return last.get(0).position * Striping.CHUNK_BYTES + last.get(0).size(connections, holder);
      } catch (IOException e) {
        failure = e;
      }
    }
    throw failure;
  }

  List<String> list(long directory) throws IOException {
    List<String> names = new ArrayList<>();
    for (boolean hasMore = true; hasMore; ) {
      Request request =
          new Request("READDIR")
              .add("Directory File-handle", directory)
              .add("Max-entries", PAGE_ENTRIES);
      if (!names.isEmpty()) {
        request.add("Fname-start", names.get(names.size() - 1));
      }
      Reply reply = ask(request);
      for (StringTokenizer lines = new StringTokenizer(reply.bodyText(), "\n");
          lines.hasMoreTokens(); ) {
        names.add(lines.nextToken());
      }
      hasMore = reply.number("Has-more-entries", 0) != 0 && reply.body().length > 0;
    }
    names.removeIf(name -> name.equals(".") || name.equals(".."));
    Collections.sort(names);
    return names;
  }

  /** By index. A chunk that was never written is null. */
  Chunk[] group(Inode file, long group) throws IOException {
    Chunk[] chunks = new Chunk[file.striping.units()];
    long first = group * chunks.length;
    for (Chunk chunk :
        layout(
            new Request("GETLAYOUT")
                .add("File-handle", file.id)
                .add("Start-offset", first * Striping.CHUNK_BYTES)
                .add("Max-chunks", chunks.length))) {
      if (chunk.position >= first && chunk.position < first + chunks.length) {
        chunks[(int) (chunk.position - first)] = chunk;
      }
    }
    return chunks;
  }

  private List<Chunk> layout(Request request) throws IOException {
    return chunksIn(ask(request.add("Continue-if-no-replicas", 1)));
  }

  static List<Chunk> chunksIn(Reply reply) throws IOException {
    Reply.Words words = new Reply.Words(reply.bodyText());
    List<Chunk> chunks = new ArrayList<>();
    for (long left = reply.number("Num-chunks"); left > 0; left--) {
      chunks.add(
          new Chunk(
              words.numberUpTo(Long.MAX_VALUE) / Striping.CHUNK_BYTES,
              words.number(),
              words.number(),
              words.servers(words.number())));
    }
    return chunks;
  }

  /** Returns the new file's id. */
  long create(String path, int replication, FsPermission mode, boolean overwrite)
      throws IOException {
    return tell(inDirectory("CREATE", path, "Filename")
            .add("Num-replicas", replication)
            .add("Exclusive", overwrite ? 0 : 1)
            .add("Mode", mode.toShort()))
        .number("File-handle");
  }

  void makeDirectory(String path, FsPermission mode) throws IOException {
    tell(inDirectory("MKDIR", path, "Directory").add("Mode", mode.toShort()));
  }

  /** Never over another. */
  void rename(String from, String to) throws IOException {
    tell(
        inDirectory("RENAME", from, "Old-name")
            .add("Old-path", from)
            .add("New-path", to)
            .add("Overwrite", 0));
  }

  /** A directory must be empty. */
  void remove(String path, boolean isDirectory) throws IOException {
    Request request =
        isDirectory
            ? inDirectory("RMDIR", path, "Directory")
            : inDirectory("REMOVE", path, "Filename");
    tell(request.add("Pathname", path));
  }

  void setMode(long file, FsPermission mode) throws IOException {
    tell(new Request("CHMOD").add("File-handle", file).add("Mode", mode.toShort()));
  }

  void setTimes(String path, long modifiedMs, long accessedMs) throws IOException {
    tell(
        new Request("SET_MTIME")
            .add("Pathname", path)
            .add("Mtime-sec", modifiedMs / 1000)
            .add("Mtime-usec", modifiedMs % 1000 * 1000)
            .add("Atime", accessedMs * 1000));
  }

  /** Makes a chunk, or opens it again under a new version. Its first server takes the writes. */
  Chunk allocate(long file, long position) throws IOException {
    Reply reply =
        tellWhenFree(
            new Request("ALLOCATE")
                .add("File-handle", file)
                .add("Chunk-offset", position * Striping.CHUNK_BYTES));
    return new Chunk(
        position,
        reply.number("Chunk-handle"),
        reply.number("Chunk-version"),
        reply.words("Replicas").servers(Math.max(1, reply.number("Num-replicas"))));
  }

  /** A lease to read is given only once the chunk's bytes are stable on disk. */
  void awaitStable(Chunk chunk) throws IOException {
    long lease =
        tellWhenFree(new Request("LEASE_ACQUIRE").add("Chunk-handle", chunk.id)).number("Lease-id");
    tell(
        new Request("LEASE_RELINQUISH")
            .add("Chunk-handle", chunk.id)
            .add("Lease-id", lease)
            .add("Lease-type", "READ_LEASE"));
  }

  private Request inDirectory(String call, String path, String nameKey) throws IOException {
    int slash = path.lastIndexOf('/');
    return new Request(call)
        .add("Parent File-handle", lookUp(path.substring(0, Math.max(slash, 1))).id)
        .add(nameKey, path.substring(slash + 1));
  }

  private Reply tell(Request request) throws IOException {
    return connections.call(server, request);
  }

  /** For a call that changes nothing, and so may be repeated if its pooled connection was dead. */
  private Reply ask(Request request) throws IOException {
    try {
      return tell(request);
    } catch (Refusal | AccessControlException e) {
      throw e;
    } catch (IOException e) {
      return tell(request);
    }
  }

  private Reply tellWhenFree(Request request) throws IOException {
    long start = System.nanoTime();
    for (long pauseMs = 1; ; pauseMs = Math.min(2 * pauseMs, 500)) {
      try {
        return tell(request);
      } catch (Refusal e) {
        if ((e.errno != Refusal.BUSY && e.errno != Refusal.AGAIN)
            || System.nanoTime() - start > BUSY_WAIT_NANOS) {
          throw e;
        }
      }
      try {
        Thread.sleep(pauseMs);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("while QFS was busy");
      }
    }
  }
}
