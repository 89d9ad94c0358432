import java.io.IOException;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Reads random ranges of a file at a fixed rate, until it is killed or a read fails. Its arguments
 * are the path, the bytes in a read and the reads in a second.
 *
 * <p>For each read it prints its number, when it was due and when it ended, in milliseconds since
 * 1970. No read waits for another, so a slow spell counts for every read that falls in it.
 */
@SuppressWarnings("DefaultPackage")
final class RandomReader {
  private static final int MAX_READS_AT_ONCE = 256;

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path path = new Path(arguments[0]);
    int bytes = Integer.parseInt(arguments[1]);
    int perSecond = Integer.parseInt(arguments[2]);
    Configuration conf = new Configuration();
    conf.setInt("dfs.client.read.striped.threadpool.size", MAX_READS_AT_ONCE);
    FileSystem hdfs = FileSystem.get(conf);
    long ranges = hdfs.getFileStatus(path).getLen() / bytes;
    FSDataInputStream file = hdfs.open(path);
    ExecutorService readers = Executors.newFixedThreadPool(MAX_READS_AT_ONCE);
    Random random = new Random(1);
    long startMs = System.currentTimeMillis();
    for (long count = 0; ; count++) {
      long number = count;
      long dueMs = startMs + number * 1000 / perSecond;
      long offset = random.nextLong(ranges) * bytes;
      Thread.sleep(Math.max(0, dueMs - System.currentTimeMillis()));
      readers.execute(
          () -> {
            readOrHalt(file, offset, bytes);
            System.out.println("read " + number + " " + dueMs + " " + System.currentTimeMillis());
          });
    }
  }

  private static void readOrHalt(FSDataInputStream file, long offset, int bytes) {
    try {
      file.readFully(offset, new byte[bytes]);
    } catch (IOException | RuntimeException e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }
}
