package io.stripeline.hdfs.tools;

import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/** How a command reaches HDFS. */
public final class Connection {
  private Connection() {}

  /** Without a keytab, the user stays who they are. */
  public static void logIn(Configuration conf, String principal, String keytab) throws IOException {
    if (keytab != null) {
      UserGroupInformation.setConfiguration(conf);
      UserGroupInformation.loginUserFromKeytab(principal, keytab);
    }
  }

  public static DistributedFileSystem to(URI uri, Configuration conf) throws IOException {
    FileSystem fs = FileSystem.newInstance(uri, conf);
    if (!(fs instanceof DistributedFileSystem)) {
      fs.close();
      throw new IOException(
          fs.getUri() + " is not HDFS; set fs.defaultFS, or write paths as hdfs://NAMENODE/PATH");
    }
    return (DistributedFileSystem) fs;
  }
}
