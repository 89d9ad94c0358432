package io.stripeline.client;

import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.ReadCall;
import io.stripeline.wire.ReadReply;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Reads ranges of coded blocks through helpers, with libstripeline's {@code stripeline_read}. It
 * pools connections and remembers which helpers do not answer, so share one. Safe on any thread.
 */
public final class BlockReads implements AutoCloseable {
  private final ReadWriteLock closing = new ReentrantReadWriteLock();
  private long client;

  private BlockReads(long client) {
    this.client = client;
  }

  /**
   * Loads the library and makes a client.
   *
   * @param libraryPath as {@link NativeLibrary#load} takes it
   * @param caFile the CA that signed the helpers' certificates, or empty if they have no TLS
   * @param patienceMs how long a helper may be silent, or 0 for the default
   * @throws IOException if the library cannot load, or the CA cannot be read
   */
  public static BlockReads open(String libraryPath, String caFile, int patienceMs)
      throws IOException {
    NativeLibrary.load(libraryPath);
    try {
      return new BlockReads(openClient(caFile.getBytes(StandardCharsets.UTF_8), patienceMs));
    } catch (CallException | UnsatisfiedLinkError e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /**
   * Fills what remains of {@code out} from block {@code index}, which is rebuilt unless the group
   * lists it. On failure, the position stays and nothing of the block is in {@code out}.
   *
   * @param onDispute runs, whatever the outcome, if the group's blocks disagree. The caller must
   *     then never decode that group itself.
   */
  public void read(BlockGroup group, int index, long offset, ByteBuffer out, Runnable onDispute)
      throws CallException {
    if (out.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    Objects.requireNonNull(group);
    int length = out.remaining();
    closing.readLock().lock();
    try {
      if (client == 0) {
        throw new CallException(ErrorCode.CANCELLED, "the client is closed");
      }
      try {
        if (out.isDirect()) {
          readBlock(client, group, index, offset, out, null, out.position(), length);
        } else {
          int start = out.arrayOffset() + out.position();
          readBlock(client, group, index, offset, null, out.array(), start, length);
        }
      } finally {
        if (lastReadMetDispute()) {
          onDispute.run();
        }
      }
    } finally {
      closing.readLock().unlock();
    }
    out.position(out.position() + length);
  }

  /**
   * Has one helper drive a call of archive.proto, and returns its last reply. Unless that has an
   * error, a streamed range has filled {@code out}.
   *
   * @throws CallException if the helper does not answer as one should
   */
  public ReadReply encode(String helper, EncodeCall call, byte[] out) throws CallException {
    return call(helper, false, call.toByteArray(), out);
  }

  /** The same for a call of read.proto, which can name a stripe of whole blocks. */
  public ReadReply read(String helper, ReadCall call, byte[] out) throws CallException {
    return call(helper, true, call.toByteArray(), out);
  }

  private ReadReply call(String helper, boolean isRead, byte[] call, byte[] out)
      throws CallException {
    closing.readLock().lock();
    try {
      if (client == 0) {
        throw new CallException(ErrorCode.CANCELLED, "the client is closed");
      }
      return ReadReply.parseFrom(
          callHelper(client, helper.getBytes(StandardCharsets.UTF_8), isRead, call, out));
    } catch (IOException e) {
      throw new CallException(ErrorCode.PROTOCOL, helper + " sent a malformed reply", e);
    } finally {
      closing.readLock().unlock();
    }
  }

  /** Waits for the calls that are running. */
  @Override
  public void close() {
    closing.writeLock().lock();
    try {
      closeClient(client);
      client = 0;
    } finally {
      closing.writeLock().unlock();
    }
  }

  @SuppressWarnings("UnusedMethod") // The library calls it.
  private static CallException failure(int code, byte[] message) {
    return new CallException(ErrorCode.of(code), new String(message, StandardCharsets.UTF_8));
  }

  private static native long openClient(byte[] caFile, int patienceMs) throws CallException;

  private static native void readBlock(
      long client,
      BlockGroup group,
      int index,
      long offset,
      ByteBuffer direct,
      byte[] array,
      int start,
      int length)
      throws CallException;

  private static native byte[] callHelper(
      long client, byte[] helper, boolean isRead, byte[] call, byte[] out) throws CallException;

  private static native boolean lastReadMetDispute();

  private static native void closeClient(long client);
}
