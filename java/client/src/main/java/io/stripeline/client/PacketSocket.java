package io.stripeline.client;

import java.io.Closeable;
import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * A connected Unix SOCK_SEQPACKET socket. Any thread may send or close, and one may receive.
 * Interrupts have no effect on it. {@link NativeLibrary#load} must have succeeded.
 */
final class PacketSocket implements Closeable {
  static final int MAX_PACKET_BYTES = 128 * 1024;

  private final int descriptor;
  private final AtomicBoolean closed = new AtomicBoolean();
  // Calls share this lock, so that none can use the descriptor's number after it is given back.
  private final ReadWriteLock inUse = new ReentrantReadWriteLock();
  private final ByteBuffer incoming = ByteBuffer.allocateDirect(MAX_PACKET_BYTES);

  private PacketSocket(int descriptor) {
    this.descriptor = descriptor;
  }

  static PacketSocket connect(String path, int timeoutMs) throws IOException {
    return new PacketSocket(NativeSocket.connect(path.getBytes(StandardCharsets.UTF_8), timeoutMs));
  }

  void send(byte[] packet, FileDescriptor[] files, int timeoutMs) throws IOException {
    if (packet.length > MAX_PACKET_BYTES) {
      throw new IOException("a packet of " + packet.length + " bytes is too long");
    }
    inUse.readLock().lock();
    try {
      checkOpen();
      NativeSocket.send(descriptor, packet, files, timeoutMs);
    } finally {
      inUse.readLock().unlock();
    }
  }

  /** Returns the next packet, or throws {@link EOFException} once either side has hung up. */
  byte[] receive(int timeoutMs) throws IOException {
    inUse.readLock().lock();
    try {
      checkOpen();
      byte[] packet = new byte[NativeSocket.receive(descriptor, incoming, timeoutMs)];
      if (packet.length == 0) {
        throw new EOFException("the connection has ended");
      }
      incoming.duplicate().get(packet);
      return packet;
    } finally {
      inUse.readLock().unlock();
    }
  }

  private void checkOpen() throws EOFException {
    if (closed.get()) {
      throw new EOFException("the connection is closed");
    }
  }

  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    NativeSocket.shutdown(descriptor);
    inUse.writeLock().lock();
    try {
      NativeSocket.close(descriptor);
    } finally {
      inUse.writeLock().unlock();
    }
  }
}
