package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.apache.hadoop.hdfs.server.datanode.DataNode;

/** One stripeline-helper process for each DataNode of a cluster. */
final class RealHelpers implements AutoCloseable {
  private final List<Process> processes = new ArrayList<>();
  private final List<Path> logs = new ArrayList<>();

  private String coordinator = "";
  private int readPortOffset;

  /** From each DataNode's port to where its helper takes reads. */
  int readPortOffset() {
    return readPortOffset;
  }

  /** Call it first, or there is none. Reads need one, to tell helpers of each other. */
  void startCoordinator(Path directory) throws IOException {
    int port;
    do {
      port = ThreadLocalRandom.current().nextInt(31_000, 32_000);
    } while (!isFree(port));
    coordinator = "127.0.0.1:" + port;
    String settings =
        """
        listen = "%s"
        metrics_listen = ""
        state_dir = "%s"
        probe_interval = "0"
        """
            .formatted(coordinator, directory.resolve("coordinator"));
    launch(directory, "coordinator", "stripeline-coordinator", settings);
  }

  /** Returns once every DataNode's plugin is attached. */
  void start(TestCluster cluster) throws Exception {
    int distance = freePortDistance(cluster.datanodes());
    readPortOffset = distance + 1;
    for (DataNode datanode : cluster.datanodes()) {
      start(cluster.directory, datanode, datanode.getXferPort() + distance);
    }
    for (DataNode datanode : cluster.datanodes()) {
      PluginMXBean plugin = DataNodes.plugin(datanode);
      Await.until(
          "the plugin attaches",
          () -> {
            assertTrue(processes.stream().allMatch(Process::isAlive), "a helper has exited");
            return plugin.isAttached();
          });
    }
  }

  private void start(Path directory, DataNode datanode, int port) throws IOException {
    String name = "helper-" + processes.size();
    String settings =
        """
        name = "%s"
        listen = "127.0.0.1:%d"
        client_listen = "127.0.0.1:%d"
        socket = "%s"
        state_dir = "%s"
        metrics_listen = ""
        coordinator = "%s"
        read_hedge = "5s"
        # With one, each JVM would choose at random which survivor its reads never hear.
        read_spares = 2
        stall_timeout = "30s"
        """
            .formatted(
                name,
                port,
                port + 1,
                TestCluster.socket(datanode),
                directory.resolve(name),
                coordinator);
    launch(directory, name, "stripeline-helper", settings);
  }

  private void launch(Path directory, String name, String program, String settings)
      throws IOException {
    Path config = Files.writeString(directory.resolve(name + ".toml"), settings);
    Path log = directory.resolve(name + ".log");
    logs.add(log);
    // setpriv ends the process with the thread that runs the tests, even if the JVM is killed.
    String path = Programs.path(program);
    processes.add(
        new ProcessBuilder("setpriv", "--pdeathsig=KILL", path, "--config", config.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start());
  }

  /** Helpers that plan alone expect every helper's port to be equally far from its DataNode's. */
  private static int freePortDistance(List<DataNode> datanodes) throws IOException {
    for (int attempt = 0; attempt < 100; attempt++) {
      int distance = -ThreadLocalRandom.current().nextInt(28_300, 31_000);
      int[] ports =
          datanodes.stream()
              .mapToInt(node -> node.getXferPort() + distance)
              .flatMap(port -> IntStream.of(port, port + 1))
              .distinct()
              .toArray();
      if (ports.length == 2 * datanodes.size()
          && IntStream.of(ports).allMatch(RealHelpers::isFree)) {
        return distance;
      }
    }
    throw new IOException("found no free ports for the helpers");
  }

  private static boolean isFree(int port) {
    try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return probe.isBound();
    } catch (IOException | IllegalArgumentException e) {
      return false;
    }
  }

  /** Ends the helpers, and copies their logs to the test's output. */
  @Override
  public void close() throws IOException {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
    for (Path log : logs) {
      System.out.println(log.getFileName() + ":\n" + Files.readString(log));
    }
  }
}
