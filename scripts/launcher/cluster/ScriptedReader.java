import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.StringJoiner;
import java.util.zip.CRC32;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.tools.DebugAdmin;
import org.apache.hadoop.io.WritableUtils;

/** An ordinary HDFS program that answers each line of its input with one. See reader.py. */
@SuppressWarnings("DefaultPackage")
final class ScriptedReader {
  private final FileSystem hdfs = FileSystem.get(new Configuration());
  private FSDataInputStream file;
  private byte[] buffer = new byte[64 * 1024];

  private ScriptedReader() throws IOException {}

  public static void main(String[] arguments) throws IOException {
    ScriptedReader reader = new ScriptedReader();
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      try {
        System.out.println("ok " + reader.answer(line.split("\t", -1)));
      } catch (IOException e) {
        System.out.println("failed " + e.toString().replace('\n', ' '));
      }
    }
  }

  private String answer(String[] words) throws IOException {
    return switch (words[0]) {
      case "open" -> open(new Path(words[1]));
      case "read" -> read(Long.parseLong(words[1]), Integer.parseInt(words[2]));
      case "scan" -> scan(new Path(words[1]));
      case "blocks" -> blocks();
      case "verify-ec" -> verifyEc(words[1]);
      case "count" -> count(words[1]);
      case "collect" -> collect();
      case "empty-pools" -> String.valueOf(HadoopPools.empty());
      default -> throw new IllegalArgumentException(words[0]);
    };
  }

  private String open(Path path) throws IOException {
    if (file != null) {
      file.close();
      file = null;
    }
    file = hdfs.open(path);
    return "";
  }

  private String read(long offset, int length) throws IOException {
    if (buffer.length < length) {
      buffer = new byte[length];
    }
    long start = System.nanoTime();
    file.readFully(offset, buffer, 0, length);
    long nanos = System.nanoTime() - start;
    CRC32 crc = new CRC32();
    crc.update(buffer, 0, length);
    return nanos + " " + crc.getValue();
  }

  private String scan(Path path) throws IOException {
    CRC32 crc = new CRC32();
    byte[] piece = new byte[64 * 1024];
    long start = System.nanoTime();
    try (FSDataInputStream in = hdfs.open(path)) {
      for (int count = in.read(piece); count >= 0; count = in.read(piece)) {
        crc.update(piece, 0, count);
      }
    }
    return (System.nanoTime() - start) + " " + crc.getValue();
  }

  private String blocks() throws IOException {
    var group = (LocatedStripedBlock) ((HdfsDataInputStream) file).getAllBlocks().get(0);
    StringJoiner blocks = new StringJoiner(" ");
    for (int i = 0; i < group.getLocations().length; i++) {
      String node = group.getLocations()[i].getDatanodeUuid();
      String token = HexFormat.of().formatHex(WritableUtils.toByteArray(group.getBlockTokens()[i]));
      blocks.add(group.getBlockIndices()[i] + "," + node + "," + token);
    }
    return blocks.toString();
  }

  private String verifyEc(String path) throws IOException {
    PrintStream out = System.out;
    PrintStream err = System.err;
    var said = new ByteArrayOutputStream();
    System.setOut(new PrintStream(said, true, StandardCharsets.UTF_8));
    System.setErr(System.out);
    try {
      if (new DebugAdmin(hdfs.getConf()).run(new String[] {"verifyEC", "-file", path}) == 0) {
        return "true";
      }
    } finally {
      System.setOut(out);
      System.setErr(err);
    }
    String words = said.toString(StandardCharsets.UTF_8);
    if (words.contains("EC compute result not match")) {
      return "false";
    }
    throw new IOException(words);
  }

  private static String count(String key) {
    var counts = FileSystem.getGlobalStorageStatistics().get("stripeline");
    return String.valueOf(counts != null && counts.isTracked(key) ? counts.getLong(key) : 0L);
  }

  private static String collect() {
    System.gc();
    return "";
  }
}
