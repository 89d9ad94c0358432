package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.Tool;

/**
 * What {@link Archive} and {@link Restore} share. Exits 0, 1 if anything failed, or 2 on wrong
 * usage.
 */
abstract class ConversionTool extends Configured implements Tool {
  private static final String HAZARD =
      "Each file gets a new file id. A stock HDFS stream that is open across the swap can then read\n"
          + "wrong bytes, as after any copy and rename, and a write that gets past the job's lease just\n"
          + "before the rename is lost.";

  private final Settings.Direction direction;
  private final Terminal terminal;

  ConversionTool(Settings.Direction direction, Terminal terminal) {
    super(new HdfsConfiguration());
    this.direction = direction;
    this.terminal = terminal;
  }

  abstract Layout openLayout(Hdfs hdfs, Settings settings, Deadline deadline) throws IOException;

  @Override
  public int run(String[] arguments) throws IOException {
    List<String> words = Arrays.asList(arguments);
    if (words.contains("--help") || words.contains("-h")) {
      terminal.out.println(direction.usage);
      return 0;
    }
    Settings settings;
    try {
      settings = new Settings(direction, arguments);
    } catch (IllegalArgumentException e) {
      complain(e.getMessage() + "; see --help");
      if (words.contains("--json")) {
        Report.writeError(terminal, e.getMessage());
      }
      return 2;
    }
    try (Report report = new Report(settings, terminal)) {
      String error = null;
      try {
        connectAndRun(settings, report);
      } catch (IOException | IllegalArgumentException e) {
        error = Terminal.describe(e);
        complain(error);
      }
      report.finish(error);
      return error != null || report.hasFailures() ? 1 : 0;
    }
  }

  private void complain(String message) {
    terminal.err.println("stripeline: " + Terminal.printable(message));
  }

  private void connectAndRun(Settings settings, Report report) throws IOException {
    Deadline deadline = new Deadline(settings.deadlineMs);
    if (settings.keytab != null) {
      UserGroupInformation.setConfiguration(getConf());
      UserGroupInformation.loginUserFromKeytab(settings.principal, settings.keytab);
    }
    if (settings.olderThanMs > 0
        && getConf().getLong("dfs.namenode.accesstime.precision", 1) == 0) {
      throw new IOException(Preflight.NO_ACCESS_TIMES);
    }
    try (DistributedFileSystem fs = connect(settings);
        Hdfs hdfs = new Hdfs(checkWritable(fs, settings), settings.callsPerSecond);
        Layout layout = openLayout(hdfs, settings, deadline);
        Spool chosen = new Spool()) {
      Rules rules = new Rules(settings, layout);
      Totals planned = new Totals();
      Scan.Finder finder =
          (path, destination, file) -> {
            if (settings.dryRun) {
              report.converted(path, file, layout.footprintOf(file));
            } else {
              planned.add(file, layout.footprintOf(file), settings.to != null);
              chosen.add(path, destination, Long.toString(file.getLen()));
            }
          };
      new Scan(hdfs, settings, rules, report, deadline, finder).run();
      if (chosen.size() > 0) {
        confirm(settings, planned);
        report.progress.start(planned.dataBytes());
        convertAll(
            chosen,
            new Conversion(hdfs, layout, rules, report, deadline, new Preflight(hdfs, settings)),
            settings.jobs);
      }
    }
  }

  private DistributedFileSystem connect(Settings settings) throws IOException {
    URI named =
        settings.paths.stream()
            .filter(path -> path.startsWith("hdfs://"))
            .map(path -> new Path(path).toUri())
            .findFirst()
            .orElse(FileSystem.getDefaultUri(getConf()));
    FileSystem fs = FileSystem.newInstance(named, getConf());
    if (!(fs instanceof DistributedFileSystem)) {
      fs.close();
      throw new IOException(
          fs.getUri() + " is not HDFS; set fs.defaultFS, or write paths as hdfs://NAMENODE/PATH");
    }
    return (DistributedFileSystem) fs;
  }

  /** This first call is not patient, so a NameNode that is down is reported at once. */
  private static DistributedFileSystem checkWritable(DistributedFileSystem fs, Settings settings)
      throws IOException {
    if (fs.isInSafeMode() && !settings.dryRun) {
      throw new IOException("the NameNode is in safe mode; run again once it has left");
    }
    return fs;
  }

  private void confirm(Settings settings, Totals planned) throws IOException {
    if (settings.to != null || settings.yes) {
      return;
    }
    terminal.err.println("About to " + direction.verb + " " + planned.describe() + "\n" + HAZARD);
    if (!terminal.agreesTo("Swap them?")) {
      throw new IOException("nothing was changed; answer yes, or give --yes");
    }
  }

  private static void convertAll(Spool chosen, Conversion conversion, int jobs) throws IOException {
    ExecutorService threads = Executors.newFixedThreadPool(jobs, new Daemon.DaemonFactory());
    Semaphore free = new Semaphore(jobs);
    CompletableFuture<Throwable> broken = new CompletableFuture<>();
    try {
      chosen.readAll(
          file -> {
            free.acquireUninterruptibly();
            threads.execute(
                () -> {
                  try {
                    conversion.run(file[0], file[1], Long.parseLong(file[2]));
                  } catch (IOException | Error e) {
                    broken.complete(e);
                  } finally {
                    free.release();
                  }
                });
          });
    } finally {
      free.acquireUninterruptibly(jobs);
      threads.shutdown();
    }
    if (broken.isDone()) {
      throw new IOException("some outcomes could not be recorded: " + broken.join(), broken.join());
    }
  }
}
