package io.stripeline.client;

import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The JNI binding of libstripeline's packet socket. No argument may be null. A call that runs out
 * of time throws {@link java.net.SocketTimeoutException}.
 */
final class NativeSocket {
  private NativeSocket() {}

  /** Returns the descriptor of a connected socket. */
  static native int connect(byte[] path, int timeoutMs) throws IOException;

  /** Sends one packet with copies of the descriptors of at most eight open files. */
  static native void send(int socket, byte[] packet, FileDescriptor[] files, int timeoutMs)
      throws IOException;

  /** Fills a direct buffer from its start. Returns the length, or 0 once the peer has hung up. */
  static native int receive(int socket, ByteBuffer buffer, int timeoutMs) throws IOException;

  /** Ends the connection, and every call that waits on it. */
  static native void shutdown(int socket);

  static native void close(int socket);
}
