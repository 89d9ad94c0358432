package io.stripeline.hdfs;

import java.io.Closeable;
import java.io.File;
import java.io.FileDescriptor;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.apache.hadoop.hdfs.server.datanode.FileIoProvider;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.FsVolumeSpi;

/** One file of a staged replica. It stays open, so that no other file can get its inode. */
final class StagedFile implements Closeable {
  private final Path path;
  private final RandomAccessFile file;
  private final Object inode;

  /** {@code mode} is that of {@link RandomAccessFile}. */
  StagedFile(FileIoProvider io, FsVolumeSpi volume, File location, String mode) throws IOException {
    path = location.toPath();
    file = io.getRandomAccessFile(volume, location, mode);
    try {
      inode = inodeAtPath();
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  FileDescriptor descriptor() throws IOException {
    return file.getFD();
  }

  FileChannel channel() {
    return file.getChannel();
  }

  /** Whether the path still leads to the file that was opened. */
  boolean isInPlace() throws IOException {
    try {
      return inode.equals(inodeAtPath());
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  private Object inodeAtPath() throws IOException {
    return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
  }

  /** Also unlinks the file, unless it has been moved or replaced. */
  @Override
  public void close() throws IOException {
    try {
      if (isInPlace()) {
        Files.deleteIfExists(path);
      }
    } finally {
      file.close();
    }
  }
}
