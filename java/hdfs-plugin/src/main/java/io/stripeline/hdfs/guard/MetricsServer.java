package io.stripeline.hdfs.guard;

import com.sun.net.httpserver.HttpServer;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import org.apache.hadoop.util.Daemon;

/** Serves {@code /metrics}. */
final class MetricsServer implements Closeable {
  private static final int THREADS = 4;

  private final HttpServer server;

  /** With a null address it serves nothing. */
  MetricsServer(InetSocketAddress address, GuardReport report) throws IOException {
    if (address == null) {
      server = null;
      return;
    }
    // In seconds. A client that stalls would otherwise hold a thread for ever.
    System.setProperty("sun.net.httpserver.maxReqTime", "10");
    try {
      server = HttpServer.create(address, 0);
    } catch (IOException e) {
      throw new IOException(
          "cannot listen on "
              + address
              + ": "
              + e.getMessage()
              + "; choose another --metrics-listen",
          e);
    }
    server.setExecutor(Executors.newFixedThreadPool(THREADS, new Daemon.DaemonFactory()));
    server.createContext(
        "/metrics",
        exchange -> {
          byte[] body = report.metrics().getBytes(StandardCharsets.UTF_8);
          exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4");
          exchange.sendResponseHeaders(200, body.length);
          try (OutputStream out = exchange.getResponseBody()) {
            out.write(body);
          }
        });
    server.start();
  }

  @Override
  public void close() {
    if (server != null) {
      server.stop(0);
    }
  }
}
