package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The temporary file that becomes a source's copy. While it is built, its time changes every
 * second, which tells other jobs that this one is alive. Closing it removes it.
 */
final class Draft implements Closeable {
  static final long PULSE_MS = 1000;

  private static final Logger LOG = LoggerFactory.getLogger(Draft.class);

  final String path;
  final Layout.Writer writer;

  private final Hdfs hdfs;
  private final ScheduledFuture<?> pulse;
  private boolean stilled;
  private boolean kept;
  private boolean mayHaveMoved;

  Draft(Hdfs hdfs, String path, Layout.Writer writer) {
    this.hdfs = hdfs;
    this.path = path;
    this.writer = writer;
    pulse =
        hdfs.timer.scheduleWithFixedDelay(this::beat, PULSE_MS, PULSE_MS, TimeUnit.MILLISECONDS);
  }

  /** Leads nowhere once another job has removed this draft, even if it has made its own. */
  String inode() {
    return Names.inode(writer.fileId());
  }

  private synchronized void beat() {
    try {
      if (!stilled) {
        // Outside the cap, which many drafts would use up.
        hdfs.getNamenode().setTimes(inode(), Time.now(), -1);
      }
    } catch (IOException e) {
      LOG.debug("Cannot touch {}", path, e);
    }
  }

  /** When this returns, the draft's time changes no more. */
  synchronized void still() {
    stilled = true;
    pulse.cancel(false);
  }

  void renameTo(String destination, Options.Rename mode) throws IOException {
    mayHaveMoved = true;
    hdfs.urgent.rename2(inode(), destination, mode);
    kept = true;
  }

  /** A later job needs its record. */
  void keep() {
    kept = true;
  }

  @Override
  public void close() throws IOException {
    still();
    writer.close();
    // If a rename's answer was lost, the inode is now the user's only copy.
    String place = mayHaveMoved ? path : inode();
    HdfsFileStatus found = kept ? null : Hdfs.status(hdfs.urgent, place);
    if (found != null && found.getFileId() == writer.fileId()) {
      hdfs.urgent.delete(place, false);
    }
  }
}
