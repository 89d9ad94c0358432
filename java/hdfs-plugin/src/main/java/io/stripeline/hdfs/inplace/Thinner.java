package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Helpers;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Skip;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.LongConsumer;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.SnapshottableDirectoryStatus;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.DataChecksum;

/** What the files of one in-place job share. Safe on any thread. */
public final class Thinner implements Closeable {
  public final Shape shape;

  final Hdfs hdfs;
  final String scheme;
  final Deadline deadline;
  final StripeCalls calls;
  final Guards guards;

  /** One stripe on each. */
  final ExecutorService threads;

  public Thinner(
      Hdfs hdfs,
      Shape shape,
      boolean onFewNodes,
      int stripesAtOnce,
      Helpers helpers,
      Deadline deadline)
      throws IOException {
    this.hdfs = hdfs;
    this.shape = shape;
    this.deadline = deadline;
    scheme = onFewNodes ? "few-nodes" : "pipelines";
    calls = new StripeCalls(hdfs, helpers);
    guards = new Guards(hdfs);
    threads = Executors.newFixedThreadPool(stripesAtOnce, new Daemon.DaemonFactory());
  }

  /** Some kind of storage must have nodes and racks enough. */
  public void checkCluster() throws IOException {
    String flaw = calls.nodes.spreadOver(StorageType.DISK, shape, 0).flaw();
    for (StorageType storage : StorageType.values()) {
      flaw = calls.nodes.spreadOver(storage, shape, 0).flaw() == null ? null : flaw;
    }
    if (flaw != null) {
      throw new IOException(flaw);
    }
  }

  public void checkGuard() throws IOException {
    Records.makeRoot(hdfs.paced);
    guards.checkOneRuns();
  }

  public void thin(String path, HdfsLocatedFileStatus file, LongConsumer progress)
      throws IOException {
    clearEarlierRecord(file.getFileId());
    DataChecksum checksum = checksumOf(file);
    new Thinning(this, path, file, checksum, RecordFolder.create(hdfs, file.getFileId()))
        .run(progress);
  }

  private DataChecksum checksumOf(HdfsFileStatus file) throws IOException {
    Options.ChecksumOpt found = hdfs.compositeCrc(file).getChecksumOpt();
    return DataChecksum.newDataChecksum(found.getChecksumType(), found.getBytesPerChecksum());
  }

  /** That of a dead job, or one that the guard has yet to collect, or is collecting just now. */
  private void clearEarlierRecord(long fileId) throws IOException {
    RecordFolder earlier = RecordFolder.of(hdfs.paced, fileId);
    if (earlier != null && earlier.marker() != null && changesOrGoes(earlier.marker())) {
      earlier = RecordFolder.of(hdfs.paced, fileId);
      if (earlier != null && earlier.marker() != null) {
        throw new Skip("busy", "another job is archiving it");
      }
    }
    if (earlier != null && !earlier.removeIf(isSpare(earlier)) && !earlier.isGone()) {
      throw new Skip(
          "busy",
          "it has another job's parity; run again later, since the guard collects parity that"
              + " neither the file nor a snapshot needs");
    }
  }

  private boolean changesOrGoes(HdfsFileStatus marker) throws IOException {
    return Deadline.await(
        3 * Pulse.BEAT_MS,
        () -> {
          HdfsFileStatus now = Hdfs.status(hdfs.paced, Names.inode(marker.getFileId()));
          return now == null || now.getModificationTime() != marker.getModificationTime();
        });
  }

  /** Parity may be all that protects a snapshot. Only the guard can tell. */
  private Deadline.Condition isSpare(RecordFolder record) {
    return () -> {
      if (!Records.exists(hdfs.paced, record.fileId)) {
        return true;
      }
      HdfsLocatedFileStatus file = Hdfs.locateWithoutTokens(hdfs.paced, Names.inode(record.fileId));
      try {
        return BlockMap.isFullyReplicated(file)
            && !isThereAnySnapshot()
            && Manifests.describe(Manifests.read(hdfs, record.pathOf(Records.MANIFEST)), file);
      } catch (FileNotFoundException e) {
        return false;
      }
    };
  }

  private boolean isThereAnySnapshot() throws IOException {
    SnapshottableDirectoryStatus[] roots = hdfs.paced.getSnapshottableDirListing();
    return roots != null && Arrays.stream(roots).anyMatch(root -> root.getSnapshotNumber() > 0);
  }

  @Override
  public void close() {
    threads.shutdown();
    calls.close();
  }
}
