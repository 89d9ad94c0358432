package io.stripeline.hdfs;

import static io.stripeline.fuzz.Parser.require;

import io.stripeline.fuzz.Parser;
import io.stripeline.wire.Backlog;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenIdentifier;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.security.token.Token;

/** Clients' block tokens, and the NameNode's web pages. */
public final class PluginParsers {
  private static final String BEANS =
      """
      {"beans": [{"State": "active", "FSState": "Operational", "LowRedundancyBlocks": 12,
        "PendingReconstructionBlocks": 3, "NumberOfMissingBlocks": 1,
        "LiveNodes": "{\\"a:1\\": {\\"location\\": \\"/r\\", \\"xferaddr\\": \\"b:1\\"}}"}]}
      """;

  private static final NameNodeJmx NAMENODE = namenodeInMemory();
  private static byte[] page;

  private PluginParsers() {}

  public static List<Parser> all() {
    return List.of(
        // TokenCheck takes any exception for a forgery, so the fault to look for is a full heap.
        new Parser(
            't',
            "block-token",
            IOException.class,
            PluginParsers::checkToken,
            List.of(token(false), token(true))),
        new Parser('j', "jmx", IOException.class, PluginParsers::checkJmx, Parser.bytesOf(BEANS)));
  }

  private static boolean checkToken(byte[] writable) {
    try {
      Token<BlockTokenIdentifier> token = UntrustedTokens.parse(writable);
      require(
          Arrays.equals(UntrustedTokens.signedPart(token).getBytes(), token.getIdentifier()),
          "the password is checked against the bytes that were sent");
      return true;
    } catch (IOException | RuntimeException e) {
      return false;
    }
  }

  private static byte[] token(boolean asProtobuf) {
    var modes = EnumSet.of(BlockTokenIdentifier.AccessMode.READ);
    var identifier = new BlockTokenIdentifier("user", "pool", 7, modes, null, null, asProtobuf);
    return WritableUtils.toByteArray(
        new Token<BlockTokenIdentifier>(
            identifier.getBytes(), new byte[20], identifier.getKind(), null));
  }

  private static boolean checkJmx(byte[] body) throws IOException {
    page = body;
    Backlog backlog = NAMENODE.backlog();
    require(
        backlog.getWaiting() >= 0 && backlog.getOrdered() >= 0 && backlog.getMissing() >= 0,
        "no count of blocks is negative");
    return !NAMENODE.racks().isEmpty();
  }

  /** From here on, every HTTP URL in this JVM has the content of {@link #page}. */
  private static NameNodeJmx namenodeInMemory() {
    URLStreamHandler inMemory =
        new URLStreamHandler() {
          @Override
          protected URLConnection openConnection(URL address) {
            return new URLConnection(address) {
              @Override
              public void connect() {}

              @Override
              public InputStream getInputStream() {
                return new ByteArrayInputStream(page);
              }
            };
          }
        };
    URL.setURLStreamHandlerFactory(scheme -> scheme.equals("http") ? inMemory : null);
    Configuration conf = new Configuration(false);
    conf.set("dfs.namenode.rpc-address", "localhost:1");
    conf.set("dfs.namenode.http-address", "localhost:1");
    return new NameNodeJmx(conf);
  }
}
