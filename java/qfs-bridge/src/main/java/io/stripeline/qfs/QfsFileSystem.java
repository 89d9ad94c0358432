package io.stripeline.qfs;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.BufferedFSInputStream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.ParentNotDirectoryException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathIsNotEmptyDirectoryException;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.Progressable;

/** {@code qfs://HOST:PORT/}, over QFS's text RPCs. docs/qfs.md has its settings and limits. */
public final class QfsFileSystem extends FileSystem {
  private static final int CLIENT_PORT = 20000;

  private URI uri;
  private Path workingDirectory;
  private User user;
  private Connections connections;
  private Metaserver metaserver;
  private DegradedReads degraded;

  @Override
  public void initialize(URI name, Configuration conf) throws IOException {
    super.initialize(name, conf);
    setConf(conf);
    if (name.getHost() == null) {
      throw new IOException(
          name + " must read qfs://HOST:PORT/PATH, with the metaserver's port for clients");
    }
    uri = URI.create(name.getScheme() + "://" + name.getAuthority());
    workingDirectory = getHomeDirectory();
    user = User.ofThisProcess();
    connections =
        new Connections(
            user,
            (int) conf.getTimeDuration("stripeline.qfs.timeout", 20_000, TimeUnit.MILLISECONDS));
    metaserver =
        new Metaserver(
            connections,
            new Server(name.getHost(), name.getPort() < 0 ? CLIENT_PORT : name.getPort()));
    degraded = new DegradedReads(metaserver, conf);
  }

  @Override
  public String getScheme() {
    return "qfs";
  }

  @Override
  public URI getUri() {
    return uri;
  }

  @Override
  protected int getDefaultPort() {
    return CLIENT_PORT;
  }

  @Override
  public Path getWorkingDirectory() {
    return workingDirectory == null ? new Path("/") : workingDirectory;
  }

  @Override
  public void setWorkingDirectory(Path directory) {
    workingDirectory = makeQualified(directory);
  }

  @Override
  public short getDefaultReplication(Path path) {
    return 3;
  }

  @Override
  public long getDefaultBlockSize(Path path) {
    return Striping.CHUNK_BYTES;
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return statusOf(path, metaserver.lookUp(nameOf(path)));
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    Inode top = metaserver.lookUp(nameOf(path));
    if (!top.isDirectory) {
      return new FileStatus[] {statusOf(path, top)};
    }
    List<FileStatus> statuses = new ArrayList<>();
    for (String name : metaserver.list(top.id)) {
      // As a path, a name with a colon would be taken for a scheme.
      Path child = new Path(path, new Path(null, null, "./" + name));
      Inode inode = metaserver.find(nameOf(child));
      if (inode != null) {
        statuses.add(statusOf(child, inode));
      }
    }
    return statuses.toArray(new FileStatus[0]);
  }

  @Override
  public BlockLocation[] getFileBlockLocations(FileStatus status, long start, long length)
      throws IOException {
    Inode file = metaserver.lookUp(nameOf(status.getPath()));
    long groupBytes = file.striping.groupBytes();
    List<BlockLocation> locations = new ArrayList<>();
    for (long at = start - start % groupBytes;
        at < status.getLen() && at - start < length;
        at += groupBytes) {
      List<Server> servers = new ArrayList<>();
      for (Chunk chunk :
          Arrays.copyOf(metaserver.group(file, at / groupBytes), file.striping.dataUnits)) {
        servers.addAll(chunk == null ? Collections.emptyList() : chunk.servers);
      }
      locations.add(
          new BlockLocation(
              servers.stream().map(Server::toString).toArray(String[]::new),
              servers.stream().map(server -> server.host).toArray(String[]::new),
              at,
              Math.min(groupBytes, status.getLen() - at)));
    }
    return locations.toArray(new BlockLocation[0]);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    Inode file = metaserver.lookUp(nameOf(path));
    if (file.isDirectory) {
      throw new FileNotFoundException(path + " is a directory");
    }
    if (!file.isReadableBy(user)) {
      throw new AccessControlException("user " + user.id + " may not read " + path);
    }
    if (file.isLink || file.replication == 0) {
      throw new IOException(
          path + " is a symbolic link, or in an object store; read it with QFS's own client");
    }
    long length = metaserver.lengthOf(file);
    ChunkReads chunks = new ChunkReads(connections, metaserver, degraded, file, length);
    return new FSDataInputStream(
        new BufferedFSInputStream(
            new QfsInputStream(file.striping, length, chunks::read, statistics),
            Math.max(bufferSize, Chunk.MAX_CALL_BYTES)));
  }

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    Inode existing = metaserver.find(nameOf(path));
    if (existing != null && (existing.isDirectory || !overwrite)) {
      throw new FileAlreadyExistsException(path + " exists");
    }
    mkdirs(makeQualified(path).getParent());
    FsPermission mode = masked(permission == null ? FsPermission.getFileDefault() : permission);
    long file = metaserver.create(nameOf(path), Math.max(1, replication), mode, overwrite);
    return new FSDataOutputStream(new QfsOutputStream(connections, metaserver, file), statistics);
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) {
    throw new UnsupportedOperationException(
        "QFS cannot append to " + path + " safely; write a new file");
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    Inode existing = metaserver.find(nameOf(path));
    if (existing == null) {
      mkdirs(makeQualified(path).getParent(), permission);
      try {
        metaserver.makeDirectory(nameOf(path), masked(permission));
      } catch (Refusal e) {
        if (e.errno != Refusal.EXISTS) {
          throw e;
        }
      }
      existing = metaserver.lookUp(nameOf(path));
    }
    if (!existing.isDirectory) {
      throw new ParentNotDirectoryException(path + " is a file");
    }
    return true;
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    String source = nameOf(from);
    Inode there = metaserver.find(nameOf(to));
    boolean goesInside = there != null && there.isDirectory && !source.equals(nameOf(to));
    String target =
        nameOf(goesInside ? new Path(to, new Path(null, null, "./" + from.getName())) : to);
    if (metaserver.find(source) == null || source.equals("/") || target.startsWith(source + "/")) {
      return false;
    }
    try {
      if (!target.equals(source)) {
        metaserver.rename(source, target);
      }
      return true;
    } catch (Refusal e) {
      if (e.meansAbsent() || e.errno == Refusal.EXISTS) {
        return false;
      }
      throw e;
    }
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    Inode inode = metaserver.find(nameOf(path));
    if (inode == null || nameOf(path).equals("/")) {
      return false;
    }
    if (inode.isDirectory) {
      for (FileStatus child : listStatus(path)) {
        if (!recursive) {
          throw new PathIsNotEmptyDirectoryException(path.toString());
        }
        delete(child.getPath(), true);
      }
    }
    metaserver.remove(nameOf(path), inode.isDirectory);
    return true;
  }

  @Override
  public void setPermission(Path path, FsPermission permission) throws IOException {
    metaserver.setMode(metaserver.lookUp(nameOf(path)).id, permission);
  }

  @Override
  public void setTimes(Path path, long modified, long accessed) throws IOException {
    FileStatus now = getFileStatus(path);
    metaserver.setTimes(
        nameOf(path),
        modified < 0 ? now.getModificationTime() : modified,
        accessed < 0 ? now.getAccessTime() : accessed);
  }

  @Override
  public void setOwner(Path path, String owner, String group) throws IOException {
    throw new IOException("QFS's owners are numbers; change them with its own tools");
  }

  @Override
  public void close() throws IOException {
    try {
      super.close();
    } finally {
      IOUtils.closeStreams(degraded, connections);
    }
  }

  private String nameOf(Path path) {
    String name = makeQualified(path).toUri().getPath();
    return name.isEmpty() ? "/" : name;
  }

  private FileStatus statusOf(Path path, Inode inode) throws IOException {
    return inode.toStatus(makeQualified(path), metaserver.lengthOf(inode));
  }

  private FsPermission masked(FsPermission permission) {
    return permission.applyUMask(FsPermission.getUMask(getConf()));
  }
}
