package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.BadPlacement;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Skip;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.security.AccessControlException;

/** Takes one file from its old layout to its new one. Safe on any thread. */
final class Conversion {
  private static final int MAX_STARTS = 3;
  private static final long RESTART_PAUSE_MS = 1000;

  private final Hdfs hdfs;
  private final Goal goal;
  private final Rules rules;
  private final Report report;
  private final Deadline deadline;

  Conversion(Hdfs hdfs, Goal goal, Rules rules, Report report, Deadline deadline) {
    this.hdfs = hdfs;
    this.goal = goal;
    this.rules = rules;
    this.report = report;
    this.deadline = deadline;
  }

  static HdfsLocatedFileStatus locateWithoutTokens(Hdfs hdfs, String path) throws IOException {
    try {
      return Hdfs.locateWithoutTokens(hdfs.paced, path);
    } catch (FileNotFoundException e) {
      throw Skip.changed();
    }
  }

  private HdfsLocatedFileStatus locate(String path) throws IOException {
    try {
      return Hdfs.locate(hdfs.paced, path);
    } catch (FileNotFoundException e) {
      throw Skip.changed();
    } catch (AccessControlException e) {
      throw Preflight.noPermission("read", e);
    }
  }

  /**
   * Reports the outcome, and throws only if that fails. It had {@code length} when it was found.
   */
  void run(String path, String destination, long length) throws IOException {
    AtomicLong counted = new AtomicLong();
    LongConsumer progress =
        bytes -> {
          counted.addAndGet(bytes);
          report.progress.advance(bytes);
        };
    Totals change;
    try {
      change = convertWithRestarts(path, destination, progress);
    } catch (IOException | RuntimeException e) {
      report.leftAlone(path, e);
      return;
    } finally {
      progress.accept(length - counted.get());
    }
    report.converted(path, change);
  }

  private Totals convertWithRestarts(String path, String destination, LongConsumer progress)
      throws IOException {
    for (int start = 1; ; start++) {
      deadline.check();
      HdfsLocatedFileStatus source = locate(path);
      rules.checkLocated(path, source);
      try {
        Totals change = Totals.of(source, goal, !destination.equals(path));
        goal.reach(rules, path, destination, source, progress);
        return change;
      } catch (Skip e) {
        throw e;
      } catch (IOException e) {
        // A source that changes under the work makes it fail in many ways.
        if (!Hdfs.isSame(source, locateWithoutTokens(hdfs, path))) {
          throw Skip.changed();
        }
        if (!(e instanceof BadPlacement) || start == MAX_STARTS) {
          throw e;
        }
        Deadline.sleep(RESTART_PAUSE_MS);
      }
    }
  }
}
