package io.stripeline.qfs;

import static io.stripeline.fuzz.Parser.require;

import io.stripeline.fuzz.Parser;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.fs.Path;

/** The metaserver's replies. */
public final class BridgeParsers {
  private static final String ATTRIBUTES =
      """
      OK\r
      Cseq: 1\r
      File-handle: 5\r
      Type: file\r
      File-size: 9000\r
      Replication: 1\r
      M-Time: 1700000000 5\r
      CR-Time: 1 2\r
      Mode: 420\r
      Striper-type: 2\r
      Num-stripes: 6\r
      Num-recovery-stripes: 3\r
      Stripe-size: 4096\r
      \r
      """;
  private static final String CHUNKS = "0 7 1 1 a 20000 67108864 8 1 0 134217728 9 2 2 b 2 ::1 3";
  private static final String LAYOUT =
      "OK\r\nNum-chunks: 3\r\nContent-length: " + CHUNKS.length() + "\r\n\r\n" + CHUNKS;

  private BridgeParsers() {}

  public static List<Parser> all() {
    return List.of(
        new Parser(
            'i',
            "qfs-attributes",
            IOException.class,
            BridgeParsers::checkAttributes,
            Parser.bytesOf(ATTRIBUTES)),
        new Parser(
            'y',
            "qfs-layout",
            IOException.class,
            BridgeParsers::checkLayout,
            Parser.bytesOf(LAYOUT)));
  }

  private static Reply replyIn(byte[] stream) throws IOException {
    try {
      return Reply.read(new DataInputStream(new ByteArrayInputStream(stream)));
    } catch (EOFException e) {
      throw new IOException("the server has hung up", e);
    }
  }

  private static boolean checkAttributes(byte[] stream) throws IOException {
    Inode file = new Inode(replyIn(stream));
    require(file.toStatus(new Path("/f"), file.bytes).getBlockSize() > 0, "blocks have bytes");
    Striping striping = file.striping;
    require(
        striping.units() >= striping.dataUnits && striping.units() <= 1024,
        "a group has its data, and fits in one page of a layout");
    long groupBytes = Math.floorMod(file.bytes, striping.groupBytes());
    long sum = 0;
    for (int index = 0; index < striping.dataUnits; index++) {
      sum += striping.chunkBytes(index, groupBytes);
    }
    require(sum == groupBytes, "a group's chunks add up to it");
    return true;
  }

  private static boolean checkLayout(byte[] stream) throws IOException {
    for (Chunk chunk : Metaserver.chunksIn(replyIn(stream))) {
      require(chunk.position >= 0, "a chunk lies in its file");
      require(
          chunk.servers.stream().allMatch(server -> server.port >= 0 && server.port <= 0xffff),
          "a server has a port that can be dialled");
    }
    return true;
  }
}
