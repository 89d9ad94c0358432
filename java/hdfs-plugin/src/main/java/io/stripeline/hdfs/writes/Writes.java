package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.client.ClientSettings;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Helpers;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.drafts.Striping;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's writers, and what they share. Paths are absolute. Safe on any thread. */
public final class Writes implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Writes.class);
  private static final long SWEEP_INTERVAL_MS = TimeUnit.MINUTES.toMillis(1);
  private static final int MAX_RACES = 5;

  /** A client outlives racks. While it counts one that has gone, it refuses helpers' placements. */
  private static final long RACK_MEMORY_MS = TimeUnit.MINUTES.toMillis(10);

  /** The client's own connection, whose calls throw the NameNode's exceptions. */
  public final ClientProtocol namenode;

  /** This client's renames share it. A step that goes by a path takes it alone. */
  public final ReadWriteLock renaming = new ReentrantReadWriteLock();

  final DFSClient client;
  final ClientSettings settings;
  final ExecutorService background = Executors.newCachedThreadPool(new Daemon.DaemonFactory());

  private final DistributedFileSystem fs;
  private final UserGroupInformation user = UserGroupInformation.getCurrentUser();
  private final Map<ErasureCodingPolicy, Striping> stripings = new HashMap<>();
  private final Set<Closeable> open = ConcurrentHashMap.newKeySet();
  private final Map<String, Long> sweptAtMs = new ConcurrentHashMap<>();
  private Hdfs hdfs;
  private boolean closed;

  public Writes(DistributedFileSystem fs, DFSClient client, ClientSettings settings)
      throws IOException {
    this.fs = fs;
    this.client = client;
    this.settings = settings;
    namenode = Hdfs.unwrapping(client.getNamenode(), () -> {});
  }

  /** Writers have a connection of their own, which outlasts a NameNode's restart. */
  synchronized Hdfs hdfs() throws IOException {
    if (closed) {
      throw new IOException("Filesystem closed");
    }
    try {
      if (hdfs == null) {
        hdfs = user.doAs((PrivilegedExceptionAction<Hdfs>) () -> new Hdfs(fs, 0));
      }
      return hdfs;
    } catch (InterruptedException e) {
      throw Deadline.interrupted();
    }
  }

  synchronized Striping striping(ErasureCodingPolicy policy) throws IOException {
    if (!stripings.containsKey(policy)) {
      Helpers helpers = Helpers.forWriters(hdfs());
      stripings.put(policy, new Striping(hdfs(), policy, helpers, new Deadline(0), RACK_MEMORY_MS));
    }
    return stripings.get(policy);
  }

  /** Whether the file that was at {@code former} is under a writable directory. */
  public boolean isOptedIn(long fileId, String former) throws IOException {
    return Admission.isWritable(namenode, Names.parent(Places.pathOf(namenode, fileId, former)));
  }

  /** Throws what a first flush of a file under a writable directory would. */
  public void checkFlushable(long fileId, String former) throws IOException {
    String path = Places.pathOf(namenode, fileId, former);
    HdfsLocatedFileStatus file = Hdfs.locateWithoutTokens(namenode, path);
    Admission.check(namenode, path, file);
    Admission.checkGroups(hdfs(), path, file.getLocatedBlocks().locatedBlockCount() + 1L);
  }

  /**
   * Goes on with a file that is being created. Hadoop's stream has taken {@code striped} bytes, and
   * {@code held} more are to follow. {@code endStripedPart} closes that stream, and is not called
   * if the file is refused.
   */
  public Appender takeOver(
      long fileId, String former, long striped, long held, Hdfs.Action endStripedPart)
      throws IOException {
    String path = Places.pathOf(namenode, fileId, former);
    HdfsLocatedFileStatus file = Hdfs.locateWithoutTokens(namenode, Names.inode(fileId));
    Claim claim = new Locks(this, path, file).createFolder();
    try {
      Admission.checkRoomForCopy(claim, file, Math.max(0, striped + held - file.getLen()));
      Checked.run(endStripedPart);
      Step.STRIPED_PART_ENDED.reached();
      HdfsLocatedFileStatus ended = claim.file();
      // After a failed write, Hadoop's stream may close without a word and leave the file open.
      if (ended.getLocatedBlocks().isUnderConstruction() || ended.getLen() != striped) {
        throw new IOException(
            path + " is not as this stream wrote it, as after a failed write; write it anew");
      }
      return new Appender(this, claim, ended);
    } catch (Throwable e) {
      claim.dropAfter(e);
      throw e;
    }
  }

  public Appender append(String path) throws IOException {
    Claim claim = claim(path, false);
    try {
      HdfsLocatedFileStatus file = claim.file();
      Admission.checkGroups(claim.hdfs, path, file.getLocatedBlocks().locatedBlockCount() + 1L);
      Leases.closeFile(claim, false);
      Admission.checkRoomForCopy(claim, file, 0);
      return new Appender(this, claim, claim.file());
    } catch (Throwable e) {
      claim.dropAfter(e);
      throw e;
    }
  }

  public Overwriter overwrite(String path) throws IOException {
    Claim claim = claim(path, true);
    Contents contents = null;
    try {
      contents = Settlement.fence(claim);
      HdfsLocatedFileStatus file = claim.file();
      Admission.checkGroups(claim.hdfs, path, file.getLocatedBlocks().locatedBlockCount());
      Leases.closeFile(claim, false);
      Admission.checkRoomForCopy(claim, file, 0);
      Overwriter overwriter = new Overwriter(this, claim, contents);
      remember(overwriter);
      return overwriter;
    } catch (Throwable e) {
      if (contents != null && !contents.hasWrites()) {
        claim.dropAfter(e);
      } else {
        IOUtils.closeStreams(claim::release, claim);
      }
      throw e;
    }
  }

  /** Its folder is empty or, with {@code keepsLogs}, has logs that were left in good order. */
  private Claim claim(String named, boolean keepsLogs) throws IOException {
    for (int race = 0; race < MAX_RACES; race++) {
      HdfsFileStatus status = existing(named);
      Admission.check(namenode, named, status);
      String path = Places.pathOf(namenode, status.getFileId(), named);
      if (!Admission.isWritable(namenode, Names.parent(path))) {
        throw new UnsupportedOperationException(
            path
                + " is erasure-coded, and not under a writable directory; run `stripeline writable` on one");
      }
      Locks locks =
          new Locks(
              this, path, Hdfs.locateWithoutTokens(namenode, Names.inode(status.getFileId())));
      if (!locks.hasFolders()) {
        return locks.createFolder();
      }
      Claim claim = locks.takeFolder(false);
      if (claim != null && keepsLogs && locks.isInGoodOrder(claim)) {
        return claim;
      }
      if (claim != null) {
        new Settlement(this, claim, new CommitReport()).run(false, false);
      }
    }
    throw Claim.busy(named);
  }

  private HdfsFileStatus existing(String path) throws IOException {
    HdfsFileStatus status = Hdfs.status(namenode, path);
    if (status == null) {
      throw new FileNotFoundException("File does not exist: " + path);
    }
    return status;
  }

  /** Returns null if nothing was pending. {@code forces} takes over from any writer. */
  public CommitReport commit(String path, boolean forces) throws IOException {
    CommitReport report = null;
    for (int race = 0; race < MAX_RACES; race++) {
      HdfsFileStatus status = existing(path);
      if (status.isDirectory() || status.getErasureCodingPolicy() == null) {
        return report;
      }
      Locks locks = new Locks(this, path, Hdfs.locateWithoutTokens(namenode, path));
      if (!locks.hasFolders()) {
        return report;
      }
      Admission.check(namenode, path, status);
      report = report == null ? new CommitReport() : report;
      Claim claim = locks.takeFolder(forces);
      if (claim != null) {
        new Settlement(this, claim, report).run(forces, false);
      }
    }
    throw Claim.busy(path);
  }

  /** Commits a writer's own writes. With {@code goesOn}, returns its next claim. */
  Claim finish(Claim claim, CommitReport report, boolean goesOn) throws IOException {
    Settlement settlement = new Settlement(this, claim, report);
    try {
      settlement.run(false, goesOn);
      sweepNowAndThen(Names.parent(claim.name()));
    } catch (Throwable e) {
      IOUtils.closeStream(settlement.successor);
      throw e;
    }
    if (!goesOn || settlement.successor != null) {
      return settlement.successor;
    }
    return new Locks(this, claim.name(), claim.locateWithoutTokens(settlement.fileId))
        .createFolder();
  }

  private void sweepNowAndThen(String directory) {
    long now = Time.monotonicNow();
    sweptAtMs.values().removeIf(then -> now - then > SWEEP_INTERVAL_MS);
    try {
      if (sweptAtMs.putIfAbsent(directory, now) == null) {
        sweep(directory, false);
      }
    } catch (IOException e) {
      LOG.debug("Cannot look for orphans in {}", directory, e);
    }
  }

  /** Returns how many orphans it removed. {@code forces} waits for no dead writer's lease. */
  public int sweep(String directory, boolean forces) throws IOException {
    return Orphans.sweep(this, directory, forces);
  }

  void withoutRenames(Hdfs.Action step) throws IOException {
    renaming.writeLock().lock();
    try {
      step.run();
    } finally {
      renaming.writeLock().unlock();
    }
  }

  /** It is closed with the client, as Hadoop's own streams are. */
  public void remember(Closeable writer) {
    open.add(writer);
  }

  public void forget(Closeable writer) {
    open.remove(writer);
  }

  public void closeWriters() {
    for (Closeable writer : open) {
      try {
        writer.close();
      } catch (IOException e) {
        LOG.error("Failed to close a coded file", e);
      }
    }
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    background.shutdown();
    stripings.values().forEach(Striping::close);
    if (hdfs != null) {
      hdfs.close();
    }
  }
}
