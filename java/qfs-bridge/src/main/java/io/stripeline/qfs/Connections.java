package io.stripeline.qfs;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.security.AccessControlException;

/** Makes calls as this process's user, on pooled connections. Safe on any thread. */
final class Connections implements Closeable {
  private static final int MAX_IDLE = 64;
  // QFS's servers hang up after five idle minutes.
  private static final long MAX_IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final int timeoutMs;
  private final String identity;
  private final Deque<Connection> idle = new ArrayDeque<>();
  private boolean closed;

  Connections(User user, int timeoutMs) {
    this.timeoutMs = timeoutMs;
    identity =
        "Version: KFS/1.0\r\nClient-Protocol-Version: 116\r\nUserId: "
            + user.id
            + "\r\nGroupId: "
            + user.group
            + "\r\n";
  }

  Reply call(Server server, Request request) throws IOException {
    return call(server, request, new byte[0], 0, 0);
  }

  /** A negative status is a {@link Refusal}, or an {@link AccessControlException}. */
  Reply call(Server server, Request request, byte[] body, int start, int length)
      throws IOException {
    Connection connection = take(server);
    Reply reply;
    try {
      reply = connection.exchange(request, body, start, length);
    } catch (IOException e) {
      connection.close();
      closeIdle(server);
      throw new IOException(server + " did not answer " + request.name + ": " + e, e);
    }
    giveBack(connection);
    long status = reply.number("Status");
    if (status >= 0) {
      return reply;
    }
    String message =
        server
            + " refuses "
            + request.name
            + " with status "
            + status
            + " "
            + reply.text("Status-message", "");
    if (-status == Refusal.NOT_PERMITTED || -status == Refusal.NO_ACCESS) {
      throw new AccessControlException(message);
    }
    throw new Refusal(message, -status);
  }

  private synchronized Connection take(Server server) throws IOException {
    if (closed) {
      throw new IOException("the file system is closed");
    }
    while (!idle.isEmpty() && System.nanoTime() - idle.getLast().usedNanos > MAX_IDLE_NANOS) {
      idle.removeLast().close();
    }
    Connection found =
        idle.stream()
            .filter(each -> each.leadsTo(server))
            .findFirst()
            .orElseGet(() -> new Connection(server));
    idle.remove(found);
    return found;
  }

  private synchronized void giveBack(Connection connection) {
    idle.addFirst(connection);
    if (closed || idle.size() > MAX_IDLE) {
      idle.removeLast().close();
    }
  }

  private synchronized void closeIdle(Server server) {
    idle.stream().filter(each -> each.leadsTo(server)).forEach(Connection::close);
    idle.removeIf(each -> each.leadsTo(server));
  }

  @Override
  public synchronized void close() {
    closed = true;
    idle.forEach(Connection::close);
    idle.clear();
  }

  private final class Connection {
    private final Server server;
    private final Socket socket = new Socket();
    private DataInputStream in;
    private long sequence;
    private long usedNanos;

    Connection(Server server) {
      this.server = server;
    }

    boolean leadsTo(Server other) {
      return server.host.equals(other.host) && server.port == other.port;
    }

    Reply exchange(Request request, byte[] body, int start, int length) throws IOException {
      if (in == null) {
        socket.connect(new InetSocketAddress(server.host, server.port), timeoutMs);
        socket.setSoTimeout(timeoutMs);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
      }
      sequence++;
      socket.getOutputStream().write(request.toBytes("Cseq: " + sequence + "\r\n" + identity));
      socket.getOutputStream().write(body, start, length);
      Reply reply = Reply.read(in);
      if (reply.number("Cseq") != sequence) {
        throw Reply.malformed();
      }
      usedNanos = System.nanoTime();
      return reply;
    }

    void close() {
      IOUtils.closeSocket(socket);
    }
  }
}
