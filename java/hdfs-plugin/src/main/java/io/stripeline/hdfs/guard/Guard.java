package io.stripeline.hdfs.guard;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.inplace.Guards;
import io.stripeline.hdfs.inplace.Pulse;
import io.stripeline.hdfs.tools.Connection;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * {@code stripeline guard}: does for thinned files what the NameNode does for others. All that it
 * needs is in HDFS. Exits 1 if it cannot start, or 2 on wrong usage. With {@code --passes} it exits
 * 0 if the last found nothing lost and nothing failed.
 */
public final class Guard extends Configured implements Tool {
  private static final Logger LOG = LoggerFactory.getLogger(Guard.class);
  private static final long RETRY_MS = 5000;

  private final Terminal terminal;
  private volatile boolean isWorking;
  private volatile boolean hasElder;

  public Guard(Terminal terminal) {
    super(new HdfsConfiguration());
    this.terminal = terminal;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Guard(Terminal.standard()), arguments));
  }

  @Override
  public int run(String[] arguments) throws IOException {
    GuardReport report = new GuardReport(terminal);
    boolean json = Arrays.asList(arguments).contains("--json");
    GuardSettings settings;
    try {
      settings = new GuardSettings(arguments);
    } catch (IllegalArgumentException e) {
      report.finish(json, e.getMessage() + "; see --help");
      return 2;
    }
    try {
      connectAndRun(settings, report);
    } catch (IOException | IllegalArgumentException e) {
      report.finish(json, Terminal.describe(e));
      return 1;
    }
    report.finish(json, null);
    return report.isAllWell() ? 0 : 1;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The beats end with the timer.
  private void connectAndRun(GuardSettings settings, GuardReport report) throws IOException {
    Connection.logIn(getConf(), settings.principal, settings.keytab);
    MetricsServer metrics = new MetricsServer(settings.metricsAddress, report);
    try (DistributedFileSystem fs = Connection.to(FileSystem.getDefaultUri(getConf()), getConf());
        Hdfs hdfs = Hdfs.impatient(fs, settings.callsPerSecond);
        Rounds rounds = new Rounds(hdfs, settings, report)) {
      if (settings.passes == 0) {
        // Names sort by age.
        String name =
            String.format(
                Locale.ROOT, "%015d-%08x", Time.now(), ThreadLocalRandom.current().nextInt());
        Guards guards = new Guards(hdfs);
        hdfs.timer.scheduleWithFixedDelay(
            () -> beat(guards, name, rounds), 0, Pulse.BEAT_MS, TimeUnit.MILLISECONDS);
        report.say("the guard is ready");
        runForEver(rounds, settings, report);
      }
      for (int pass = 0; pass < settings.passes; pass++) {
        Deadline.sleep(pass == 0 ? 0 : settings.intervalMs);
        rounds.prepare();
        rounds.makePass();
      }
    } finally {
      metrics.close();
    }
  }

  /** A guard that cannot do its work shows no sign of life, so no job relies on it. */
  private void beat(Guards guards, String name, Rounds rounds) {
    try {
      hasElder = isWorking && rounds.isAble() && guards.beatAs(name);
    } catch (IOException | RuntimeException e) {
      hasElder = false;
      LOG.debug("Cannot show a sign of life", e);
    }
  }

  private void runForEver(Rounds rounds, GuardSettings settings, GuardReport report)
      throws IOException {
    while (true) {
      long pauseMs = Math.min(settings.intervalMs, RETRY_MS);
      try {
        rounds.prepare();
        isWorking = true;
        boolean standsBy = hasElder;
        report.setActive(!standsBy);
        if (!standsBy) {
          rounds.makePass();
          pauseMs = settings.intervalMs;
        }
      } catch (AccessControlException e) {
        throw e;
      } catch (IOException | RuntimeException e) {
        isWorking = false;
        report.passFailed(e);
      }
      Deadline.sleep(pauseMs);
    }
  }
}
