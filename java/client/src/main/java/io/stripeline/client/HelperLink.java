package io.stripeline.client;

import io.stripeline.wire.Hello;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a shim attached to its helper: connects in the background, pings, and connects again after
 * any loss. {@link NativeLibrary#load} must have succeeded before {@link #start}.
 */
public final class HelperLink implements AutoCloseable {
  private static final long RECONNECT_MS = 200;
  private static final long PING_INTERVAL_MS = 1000;
  // A burst of requests for a ping makes one.
  private static final long MIN_PING_GAP_MS = 20;
  private static final long CLOSE_WAIT_MS = 2000;

  private final String socketPath;
  private final int silenceLimitMs;
  private final Semaphore pingWanted = new Semaphore(0);
  private final CountDownLatch firstAttempt = new CountDownLatch(1);
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile Thread receiver;
  private volatile HelperConnection latest;
  private volatile HelperConnection attached;

  public HelperLink(String socketPath, int silenceLimitMs) {
    this.socketPath = socketPath;
    this.silenceLimitMs = silenceLimitMs;
  }

  public void start(Shim shim) {
    receiver = startDaemon("stripeline-link", () -> stayAttached(shim));
    startDaemon("stripeline-ping", () -> keepPinging(shim));
  }

  /** The present connection, if the helper has welcomed it. */
  public Optional<HelperConnection> connection() {
    return Optional.ofNullable(attached);
  }

  /** Like {@link #connection}, but lets the very first attempt to attach finish. */
  public Optional<HelperConnection> awaitConnection(long timeoutMs) throws InterruptedException {
    return firstAttempt.await(timeoutMs, TimeUnit.MILLISECONDS) ? connection() : Optional.empty();
  }

  /** Sends the shim's tally without waiting for the next regular ping. Never blocks. */
  public void pingSoon() {
    if (pingWanted.availablePermits() == 0) {
      pingWanted.release();
    }
  }

  private void stayAttached(Shim shim) {
    do {
      try {
        Optional<Hello.Builder> hello = shim.hello();
        if (hello.isPresent()) {
          attachAndServe(shim, hello.get());
        }
      } catch (IOException e) {
        shim.unreachable(e.getMessage());
        firstAttempt.countDown();
      } catch (RuntimeException | Error e) {
        // Even a shortage of memory or threads passes, and the link must outlive it.
        shim.unreachable(e.toString());
        firstAttempt.countDown();
      }
    } while (!closesWithin(RECONNECT_MS));
  }

  private void attachAndServe(Shim shim, Hello.Builder hello) throws IOException {
    HelperConnection connection =
        new HelperConnection(PacketSocket.connect(socketPath, silenceLimitMs), silenceLimitMs);
    latest = connection;
    try {
      if (closesWithin(0)) {
        return;
      }
      shim.attached(greetAndPublish(connection, hello));
      connection.serve(shim);
    } finally {
      attached = null;
      connection.hangUp("the link gave up");
    }
  }

  private String greetAndPublish(HelperConnection connection, Hello.Builder hello)
      throws IOException {
    String helperName = connection.greet(hello);
    attached = connection;
    firstAttempt.countDown();
    pingSoon();
    return helperName;
  }

  private void keepPinging(Shim shim) {
    long intervalMs = Math.min(PING_INTERVAL_MS, silenceLimitMs / 4);
    try {
      while (!closesWithin(MIN_PING_GAP_MS)) {
        if (pingWanted.tryAcquire(intervalMs - MIN_PING_GAP_MS, TimeUnit.MILLISECONDS)) {
          pingWanted.drainPermits();
        }
        ping(shim);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void ping(Shim shim) {
    try {
      connection().ifPresent(connection -> connection.ping(shim.ping()));
    } catch (RuntimeException | Error ignored) {
      // The next may succeed. If none does, the connection ends as a silent one, which is reported.
    }
  }

  private boolean closesWithin(long timeoutMs) {
    try {
      return closed.await(timeoutMs, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return true;
    }
  }

  /** Hangs up for good, and waits briefly until the shim has been told. */
  @Override
  public void close() {
    closed.countDown();
    firstAttempt.countDown();
    pingSoon();
    if (latest != null) {
      latest.hangUp("the shim is stopping");
    }
    try {
      if (receiver != null) {
        receiver.join(CLOSE_WAIT_MS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static Thread startDaemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
