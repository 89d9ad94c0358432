import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Prints ranges of a file, given as URL OFFSET LENGTH..., by positional reads and seeks in turn.
 */
@SuppressWarnings("DefaultPackage")
public final class RangeReads extends Configured implements Tool {
  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new RangeReads(), arguments));
  }

  @Override
  public int run(String[] arguments) throws IOException {
    Path path = new Path(arguments[0]);
    try (FSDataInputStream in = path.getFileSystem(getConf()).open(path)) {
      for (int i = 1; i < arguments.length; i += 2) {
        byte[] bytes = new byte[Integer.parseInt(arguments[i + 1])];
        if (i % 4 == 1) {
          in.readFully(Long.parseLong(arguments[i]), bytes);
        } else {
          in.seek(Long.parseLong(arguments[i]));
          in.readFully(bytes);
        }
        System.out.write(bytes);
      }
    }
    System.out.flush();
    return 0;
  }
}
