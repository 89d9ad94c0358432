package io.stripeline.hdfs.guard;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Helpers;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.guard.GuardReport.Finding;
import io.stripeline.hdfs.inplace.Audience;
import io.stripeline.hdfs.inplace.BlockMap;
import io.stripeline.hdfs.inplace.Pulse;
import io.stripeline.hdfs.inplace.Records;
import io.stripeline.hdfs.inplace.StripeCalls;
import io.stripeline.hdfs.inplace.Survivors;
import io.stripeline.wire.FileManifest;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.QuotaExceededException;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorageReport;
import org.apache.hadoop.util.Time;

/** The guard's passes over all records, and what it decides for each. */
final class Rounds implements Closeable {
  /** A job whose marker rests this long is dead. */
  private static final long JOB_PATIENCE_MS = 10 * Pulse.BEAT_MS;

  private static final long BUSY_PATIENCE_MS = TimeUnit.MINUTES.toMillis(1);

  /** Work that has not begun this long after the walk is left to the next, which ranks it anew. */
  private static final long CHORES_MS = TimeUnit.MINUTES.toMillis(5);

  /** A guard that has not finished with a file or a stripe for this long is of no use. */
  private static final long STALL_MS = TimeUnit.MINUTES.toMillis(15);

  private static final int SETTLING_RANK = -1;
  private static final int MOVING_RANK = Integer.MAX_VALUE;

  private interface Work {
    void on(Survey survey) throws IOException;
  }

  private final Hdfs hdfs;
  private final GuardSettings settings;
  private final GuardReport report;
  private final StripeCalls calls;
  private final Survey.Surveyor surveyor;
  private final Mender mender;
  private final Chores chores;
  private final Pulse.Watch jobs = new Pulse.Watch();
  private final Set<String> nodesSeen = new HashSet<>();
  private long lastJoinMs;
  private volatile boolean isInSafeMode;
  private volatile Deadline choresEnd;
  private volatile long progressMs = Time.monotonicNow();
  private volatile boolean reachesHelpers;
  private long pingedMs;
  private Audience.Finder audiences;
  private Set<Long> unneededBefore = new HashSet<>();
  private Set<Long> unneeded = new HashSet<>();

  Rounds(Hdfs hdfs, GuardSettings settings, GuardReport report) throws IOException {
    this.hdfs = hdfs;
    this.settings = settings;
    this.report = report;
    Helpers helpers = new Helpers(hdfs, 0, new Deadline(0), BUSY_PATIENCE_MS);
    helpers.load();
    calls = new StripeCalls(hdfs, helpers);
    surveyor = new Survey.Surveyor(hdfs);
    mender = new Mender(hdfs, calls, report);
    chores = new Chores(settings.jobs);
  }

  /** Throws unless the NameNode answers, and takes this user for its superuser. */
  void prepare() throws IOException {
    boolean isSteady = false;
    try {
      isInSafeMode = hdfs.fs.isInSafeMode();
      for (DatanodeStorageReport node : calls.nodes.live()) {
        if (nodesSeen.add(node.getDatanodeInfo().getDatanodeUuid())) {
          lastJoinMs = Time.monotonicNow();
        }
      }
      isSteady = true;
      pingHelpers();
      progressMs = Time.monotonicNow();
    } finally {
      if (!isSteady || !isInSafeMode) {
        nodesSeen.clear();
      }
      if (!isSteady || isInSafeMode) {
        jobs.forget();
      }
    }
  }

  private void pingHelpers() throws IOException {
    if (!reachesHelpers || Time.monotonicNow() - pingedMs > CHORES_MS) {
      String silence = calls.pingHelpers();
      reachesHelpers = silence == null;
      pingedMs = Time.monotonicNow();
      report.noteHelpers(silence);
    }
  }

  /** Whether jobs, and a guard that stands by, may rely on this one. Safe on any thread. */
  boolean isAble() {
    return reachesHelpers && Time.monotonicNow() - progressMs < STALL_MS + settings.intervalMs;
  }

  void makePass() throws IOException {
    report.beginPass();
    calls.nodes.pardonAll();
    surveyor.snapshots.beginPass();
    audiences = new Audience.Finder(hdfs.paced);
    choresEnd = null;
    unneededBefore = unneeded;
    unneeded = new HashSet<>();
    try {
      Records.visitAll(hdfs.paced, this::visit);
    } finally {
      choresEnd = new Deadline(CHORES_MS);
      chores.awaitAll();
    }
    report.endPass();
  }

  private void visit(long fileId) throws IOException {
    report.note(Finding.FILES, 1);
    // If the NameNode is the cause, this ends the pass.
    if (!attempt(fileId, this::inspect) && hdfs.fs.isInSafeMode() != isInSafeMode) {
      throw new IOException("the NameNode has entered or left safe mode");
    }
  }

  /** One file's trouble does not stop the others. */
  private boolean attempt(long fileId, Work work) {
    try {
      Survey survey = surveyor.take(fileId);
      if (survey != null) {
        work.on(survey);
      }
      return true;
    } catch (IOException | RuntimeException e) {
      report.failed(Names.inode(fileId), e);
      return false;
    } finally {
      progressMs = Time.monotonicNow();
    }
  }

  /** It gets a survey of its own, since it may wait long. If it is not done, {@code count} is. */
  private void later(int rank, Survey survey, Finding undone, long count, Work work) {
    long fileId = survey.record.fileId;
    FileManifest manifest = survey.manifest;
    Work ifSameRecord =
        now -> {
          if (manifest.equals(now.manifest)) {
            work.on(now);
          }
        };
    chores.add(
        rank,
        () -> {
          Deadline end = choresEnd;
          if ((end != null && end.hasPassed()) || !attempt(fileId, ifSameRecord)) {
            report.note(undone, count);
          }
        });
  }

  private void inspect(Survey survey) throws IOException {
    HdfsFileStatus marker = survey.record.marker();
    boolean hasJob = marker != null && !jobs.hasRestedFor(marker, JOB_PATIENCE_MS);

    if (hasJob && (!survey.isThin() || survey.record.manifest() == null)) {
      return;
    }
    if (survey.manifest != null) {
      planRepairs(survey);
    }
    if (isInSafeMode) {
      return;
    }
    if (survey.record.manifest() != null && !survey.isDeleted) {
      // A snapshot has modes of its own.
      survey.record.admit(survey.servesSnapshot ? Audience.NOBODY : audiences.of(survey.file));
    }
    if (!survey.wasFinished() || survey.isUnneeded()) {
      collect(survey);
    } else if (survey.file != null && survey.isThin() && !survey.protectsFile()) {
      restore(survey);
    }
    if (marker != null && !hasJob && survey.record.manifest() != null) {
      survey.record.removeMarker();
    }
  }

  private void planRepairs(Survey survey) throws IOException {
    // After a restart, a block may only be unreported.
    boolean mayRebuild =
        !isInSafeMode || Time.monotonicNow() - lastJoinMs >= settings.safeModeWaitMs;

    if (survey.record.keepsReplicas() && mayRebuild && !survey.isUnneeded()) {
      later(SETTLING_RANK, survey, Finding.CROWDED_STRIPES, 0, this::settle);
    }
    for (int number = 0; number < survey.manifest.getStripesCount(); number++) {
      int stripe = number;
      long lost = Mender.countLost(survey, stripe);
      if (lost > 0 && !mayRebuild) {
        report.note(Finding.LOST_BLOCKS, lost);
      } else if (lost > 0 && !survey.isUnneeded()) {
        later(
            Math.max(0, Mender.redundancyLeft(survey, stripe)),
            survey,
            Finding.LOST_BLOCKS,
            lost,
            now -> report.note(Finding.LOST_BLOCKS, mender.rebuild(now, stripe)));
      } else if (survey.isThin()
          && !isInSafeMode
          && !survey.record.keepsReplicas()
          && mender.isCrowded(survey, stripe)) {
        later(
            MOVING_RANK,
            survey,
            Finding.CROWDED_STRIPES,
            1,
            now -> report.note(Finding.CROWDED_STRIPES, mender.separate(now, stripe) ? 0 : 1));
      }
    }
  }

  private void settle(Survey survey) throws IOException {
    boolean isMoot =
        survey.file != null && !survey.servesSnapshot && BlockMap.isFullyReplicated(survey.file);
    if ((isMoot
            || Survivors.settle(
                hdfs, calls, survey.record, survey.manifest, survey.blocks, survey.storage))
        && !isInSafeMode) {
      survey.record.removeKept();
      report.did(GuardReport.Work.SETTLED, 1, "the survivors of " + survey + " are in place");
    }
  }

  private void restore(Survey survey) throws IOException {
    int replication =
        survey.manifest != null
            ? survey.manifest.getReplication()
            : Math.max(2, hdfs.getConf().getDefaultReplication());
    while (true) {
      try {
        hdfs.paced.setReplication(Names.inode(survey.record.fileId), (short) replication);
        break;
      } catch (QuotaExceededException e) {
        if (--replication < 2) {
          report.note(Finding.UNPROTECTED_FILES, 1);
          throw new IOException(
              "it has changed, and its quota has no room for a second replica; raise the quota", e);
        }
      }
    }
    report.did(
        GuardReport.Work.RESTORED,
        1,
        "its parity no longer covers "
            + survey
            + ", which returns to "
            + replication
            + " replicas");
  }

  /** It takes two passes, since the NameNode also lists replicas that it is about to delete. */
  private void collect(Survey survey) throws IOException {
    long fileId = survey.record.fileId;
    unneeded.add(fileId);
    boolean wasFinished = survey.wasFinished();
    if (unneededBefore.contains(fileId)
        && survey.record.removeIf(
            () -> {
              Survey now = surveyor.take(fileId);
              return now != null
                  && (now.isUnneeded() || (!wasFinished && now.record.manifest() == null));
            })) {
      report.did(GuardReport.Work.COLLECTED, 1, "collected the parity of " + survey);
    }
  }

  @Override
  public void close() {
    chores.close();
    calls.close();
  }
}
