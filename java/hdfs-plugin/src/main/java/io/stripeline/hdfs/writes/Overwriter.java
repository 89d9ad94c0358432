package io.stripeline.hdfs.writes;

import io.stripeline.client.WriteIndex;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.tools.Terminal;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.io.IOUtils;

/**
 * Changes bytes within an erasure-coded file, as its only writer. A write is durable when it
 * returns, and streams that are opened through Stripeline from then on see it. Stock clients see it
 * after a commit. Safe on any thread.
 */
public final class Overwriter implements Closeable {
  /** A commit comes first if a write would pass one of these. They bound a reader's work. */
  static final int MAX_RECORDS = 4096;

  static final long MAX_LOGGED_BYTES = 64 << 20;
  static final int MAX_LOGS = 256;

  private final Writes writes;
  private final long length;
  private Claim claim;
  private DFSOutputStream log;
  private int records;
  private long loggedBytes;
  private int logs;
  private long lastLog;
  private Throwable failure;
  private boolean closed;

  Overwriter(Writes writes, Claim claim, Contents contents) throws IOException {
    this.writes = writes;
    this.claim = claim;
    length = claim.file().getLen();
    // Nothing could read or commit a log without the library.
    new WriteIndex(writes.settings.libraryPath).close();
    try (Overlay overlay = Overlay.of(claim, contents, length, writes.settings.libraryPath)) {
      records = overlay.records;
      loggedBytes = overlay.loggedBytes;
    }
    logs = contents.logs.size();
    lastLog = logs == 0 ? 0 : contents.logs.lastKey();
  }

  /** The file's length, which writes cannot change. */
  public long length() {
    return length;
  }

  /**
   * Replaces the file's bytes from {@code position} on. If it fails or the program dies, each 16
   * MiB of the write has either taken effect whole or not at all.
   *
   * @throws EOFException with nothing changed, if the range passes the end of the file
   */
  public synchronized void write(long position, byte[] buffer, int offset, int bytes)
      throws IOException {
    checkOpen();
    if (position < 0 || offset < 0 || bytes < 0 || offset > buffer.length - bytes) {
      throw new IndexOutOfBoundsException("a position, an offset or a length is out of range");
    }
    if (position > length - bytes) {
      throw new EOFException(
          "the write passes the end of "
              + claim.name()
              + ", which has "
              + length
              + " bytes; append to make it longer");
    }
    for (int done = 0; done < bytes; ) {
      int count = Math.min(bytes - done, RangeLog.MAX_RECORD_BYTES);
      if (records >= MAX_RECORDS
          || loggedBytes + count > MAX_LOGGED_BYTES
          || (log == null && logs >= MAX_LOGS)) {
        commit();
      }
      record(position + done, buffer, offset + done, count);
      done += count;
    }
  }

  private void record(long position, byte[] buffer, int offset, int bytes) throws IOException {
    try {
      if (log == null) {
        log = claim.createPart(Contents.LOG + ++lastLog);
        logs++;
        RangeLog.begin(log);
        Step.LOG_CREATED.reached();
      }
      RangeLog.append(log, position, buffer, offset, bytes);
      log.hsync();
      records++;
      loggedBytes += bytes;
      Step.LOGGED.reached();
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  private void checkOpen() throws IOException {
    if (failure != null) {
      throw new IOException(Terminal.describe(failure), failure);
    }
    if (closed) {
      throw new ClosedChannelException();
    }
  }

  /** Replaces the file by a copy that has all writes so far, and a new file id. */
  public synchronized CommitReport commit() throws IOException {
    checkOpen();
    CommitReport report = new CommitReport();
    try {
      endLog();
      if (logs > 0) {
        claim = writes.finish(claim, report, true);
      }
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
    records = 0;
    loggedBytes = 0;
    logs = 0;
    return report;
  }

  private void endLog() throws IOException {
    if (log != null) {
      log.close();
      log = null;
    }
  }

  /** Lets the next writer in. The writes stay pending. */
  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    writes.forget(this);
    try {
      if (failure == null) {
        endLog();
        if (logs == 0) {
          claim.drop();
        } else {
          claim.release();
        }
      }
    } finally {
      IOUtils.closeStreams(log, claim);
    }
  }
}
