package io.stripeline.hdfs.client;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;

/** {@code stripeline cat} for HDFS. The CLI has checked the arguments: PATH OFFSET [LENGTH]. */
public final class Cat {
  private static final int REPLICATED_READ_BYTES = 4 << 20;

  private Cat() {}

  public static void main(String[] arguments) {
    try (OutputStream out = new FileOutputStream(FileDescriptor.out)) {
      long length = arguments.length > 2 ? Long.parseLong(arguments[2]) : -1;
      copy(new Path(arguments[0]), Long.parseLong(arguments[1]), length, out);
    } catch (IOException | IllegalArgumentException e) {
      System.err.println("stripeline: " + String.valueOf(e.getMessage()).split("\n", 2)[0]);
      System.exit(1);
    }
  }

  /** A negative length means all the rest. */
  private static void copy(Path path, long offset, long length, OutputStream out)
      throws IOException {
    Configuration conf = new Configuration();
    conf.set("fs.hdfs.impl", StripelineFileSystem.class.getName());
    try (FileSystem fs = path.getFileSystem(conf);
        FSDataInputStream in = fs.open(path)) {
      long size = fs.getFileStatus(path).getLen();
      if (offset > size || length > size - offset) {
        throw new IOException("the range passes the end of the file, which has " + size + " bytes");
      }
      long end = length < 0 ? size : offset + length;
      byte[] buffer = new byte[(int) Math.min(readBytes(fs, path), end - offset)];
      for (long at = offset; at < end; at += buffer.length) {
        int count = (int) Math.min(buffer.length, end - at);
        in.readFully(at, buffer, 0, count);
        out.write(buffer, 0, count);
      }
    }
  }

  /** Less than a stripe, so that every lost cell goes to helpers and is cross-checked. */
  private static long readBytes(FileSystem fs, Path path) throws IOException {
    ErasureCodingPolicy policy = ((DistributedFileSystem) fs).getErasureCodingPolicy(path);
    return policy == null
        ? REPLICATED_READ_BYTES
        : policy.getCellSize() * Math.max(1L, 2L * policy.getNumDataUnits() - 2) / 2;
  }
}
