package io.stripeline.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.XAttr;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;

/** NameNodes that give one answer to every call. */
public final class Answering {
  private Answering() {}

  /** Each folder holds the folders {@code names}. */
  public static ClientProtocol withNames(String... names) {
    HdfsFileStatus[] entries =
        Arrays.stream(names)
            .map(
                name -> new HdfsFileStatus.Builder().isdir(true).path(name.getBytes(UTF_8)).build())
            .toArray(HdfsFileStatus[]::new);
    return with(new DirectoryListing(entries, 0));
  }

  public static ClientProtocol withAttribute(String userName, String value) {
    return with(
        List.of(new XAttr.Builder().setName(userName).setValue(value.getBytes(UTF_8)).build()));
  }

  private static ClientProtocol with(Object answer) {
    return (ClientProtocol)
        Proxy.newProxyInstance(
            Answering.class.getClassLoader(),
            new Class<?>[] {ClientProtocol.class},
            (proxy, method, arguments) -> answer);
  }
}
