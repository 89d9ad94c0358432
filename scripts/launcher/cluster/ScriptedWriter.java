import io.stripeline.hdfs.client.StripelineFileSystem;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.writes.Overwriter;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/** An HDFS program that writes, and answers each line of its input with one. See writer.py. */
@SuppressWarnings("DefaultPackage")
final class ScriptedWriter {
  private static final long PATIENCE_MS = 300_000;

  private final Configuration conf = new Configuration();
  private final DistributedFileSystem stock = new DistributedFileSystem();
  private StripelineFileSystem ours = (StripelineFileSystem) FileSystem.get(conf);
  private FSDataOutputStream out;
  private Overwriter overwriter;

  private ScriptedWriter() throws IOException {
    stock.initialize(ours.getUri(), conf);
  }

  public static void main(String[] arguments) throws IOException {
    ScriptedWriter writer = new ScriptedWriter();
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      try {
        System.out.println("ok " + writer.answer(line.split("\t", -1)));
      } catch (IOException e) {
        if (isOurBug(e)) {
          throw e;
        }
        e.printStackTrace();
        System.out.println("failed " + e.toString().replace('\n', ' '));
      }
    }
  }

  /** Writers report unchecked exceptions as IOExceptions, which a fault would excuse. */
  private static boolean isOurBug(Throwable failure) {
    if (failure instanceof RuntimeException) {
      for (StackTraceElement frame : failure.getStackTrace()) {
        if (frame.getModuleName() == null) {
          return frame.getClassName().startsWith("io.stripeline.");
        }
      }
    }
    return failure != null && isOurBug(failure.getCause());
  }

  private Object answer(String[] words) throws IOException {
    switch (words[0]) {
      case "login" -> login(words[1], words[2]);
      case "create" -> create(words[1], Boolean.parseBoolean(words[2]), Long.parseLong(words[3]));
      case "append" -> out = ours.append(new Path(words[1]));
      case "write" -> out.write(load(words[1]));
      case "hflush" -> out.hflush();
      case "hsync" -> out.hsync();
      case "close" -> out.close();
      case "open-overwriter" -> overwriter = ours.openForOverwrite(new Path(words[1]));
      case "overwrite" -> overwrite(Long.parseLong(words[1]), load(words[2]));
      case "commit" -> overwriter.commit();
      case "close-overwriter" -> overwriter.close();
      case "pause" -> pause(Step.valueOf(words[1]), Integer.parseInt(words[2]), new File(words[3]));
      default -> {
        return query(words);
      }
    }
    return "";
  }

  private Object query(String[] words) throws IOException {
    return switch (words[0]) {
      case "rename" -> ours.rename(new Path(words[1]), new Path(words[2]));
      case "recover" -> Deadline.await(PATIENCE_MS, () -> ours.recoverLease(new Path(words[1])));
      case "read" -> read(Boolean.parseBoolean(words[1]) ? stock : ours, words[2], words[3]);
      case "space" -> stock.getContentSummary(new Path(words[1])).getSpaceConsumed();
      case "sync-each" -> syncEach(load(words[1]), Integer.parseInt(words[2]));
      case "count" -> count(words[1]);
      case "empty-pools" -> HadoopPools.empty();
      default -> throw new IllegalArgumentException(words[0]);
    };
  }

  private void login(String principal, String keytab) throws IOException {
    UserGroupInformation.loginUserFromKeytab(principal, keytab);
    ours = (StripelineFileSystem) FileSystem.newInstance(conf);
  }

  private void create(String path, boolean replicated, long blockBytes) throws IOException {
    out =
        (replicated
                ? stock.createFile(new Path(path)).replicate()
                : ours.createFile(new Path(path)))
            .blockSize(blockBytes)
            .overwrite(true)
            .recursive()
            .build();
  }

  private static byte[] load(String file) throws IOException {
    return Files.readAllBytes(new File(file).toPath());
  }

  private void overwrite(long position, byte[] bytes) throws IOException {
    overwriter.write(position, bytes, 0, bytes.length);
  }

  /** Makes {@code sign} at the step, and waits until that is removed. */
  private static void pause(Step step, int occurrence, File sign) {
    AtomicInteger seen = new AtomicInteger();
    Step.listener =
        reached -> {
          if (reached == step && seen.incrementAndGet() == occurrence && sign.createNewFile()) {
            Deadline.await(PATIENCE_MS, () -> !sign.exists());
          }
        };
  }

  /** Returns the length in the file's status. */
  private static long read(FileSystem from, String path, String file) throws IOException {
    try (var in = from.open(new Path(path))) {
      Files.copy(in, new File(file).toPath(), StandardCopyOption.REPLACE_EXISTING);
    }
    return from.getFileStatus(new Path(path)).getLen();
  }

  private StringJoiner syncEach(byte[] content, int bytes) throws IOException {
    long[] nanos = new long[content.length / bytes];
    for (int i = 0; i < nanos.length; i++) {
      long start = System.nanoTime();
      out.write(content, i * bytes, bytes);
      out.hsync();
      nanos[i] = System.nanoTime() - start;
    }
    StringJoiner all = new StringJoiner(" ");
    for (long each : nanos) {
      all.add(Long.toString(each));
    }
    return all;
  }

  private static long count(String key) {
    var counts = FileSystem.getGlobalStorageStatistics().get("stripeline");
    return counts != null && counts.isTracked(key) ? counts.getLong(key) : 0;
  }
}
