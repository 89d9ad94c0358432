import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Writes, copies and archives files, and answers each line of its input with one. See
 * hdfs_archive.py.
 */
@SuppressWarnings("DefaultPackage")
final class Converter {
  private final Configuration conf = new Configuration();
  private final FileSystem hdfs = FileSystem.get(conf);

  private Converter() throws IOException {}

  public static void main(String[] arguments) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    Converter converter = new Converter();
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      answers.println(converter.obey(line.split("\t", -1)) ? "ok" : "failed see its log");
    }
  }

  private boolean obey(String[] words) throws Exception {
    return switch (words[0]) {
      case "write" -> write(new Path(words[1]), Integer.parseInt(words[2]));
      case "copy" -> FileUtil.copy(hdfs, new Path(words[1]), hdfs, new Path(words[2]), false, conf);
      case "archive" -> archive(Arrays.copyOfRange(words, 1, words.length));
      default -> throw new IllegalArgumentException(words[0]);
    };
  }

  private boolean write(Path path, int mebibytes) throws IOException {
    SplittableRandom random = new SplittableRandom();
    byte[] piece = new byte[1 << 20];
    try (var out = hdfs.create(path)) {
      for (int i = 0; i < mebibytes; i++) {
        random.nextBytes(piece);
        out.write(piece);
      }
    }
    return true;
  }

  /** By name, since stock's copiers do not have the class. */
  private boolean archive(String[] arguments) throws Exception {
    var type = Class.forName("io.stripeline.hdfs.archive.Archive").asSubclass(Tool.class);
    return ToolRunner.run(new Configuration(conf), type.getConstructor().newInstance(), arguments)
        == 0;
  }
}
