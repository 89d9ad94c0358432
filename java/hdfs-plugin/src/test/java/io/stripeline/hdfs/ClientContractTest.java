package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.stripeline.hdfs.client.StripelineFileSystem;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractContractOpenTest;
import org.apache.hadoop.fs.contract.AbstractContractSeekTest;
import org.apache.hadoop.fs.contract.AbstractContractUnbufferTest;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.apache.hadoop.fs.contract.ContractOptions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Hadoop's own tests of open, seek, positional reads and unbuffer, with HDFS's contract. */
public class ClientContractTest {
  private static ReadCluster cluster;
  private static FileSystem fs;

  /** Every file has lost its first block and a parity block by the time it is opened. */
  public static class Degraded extends StripelineFileSystem {
    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
      try {
        if (exists(path) && getFileStatus(path).isFile()) {
          cluster.lose(path, 0, 6);
        }
      } catch (Exception e) {
        throw new AssertionError(e);
      }
      return super.open(path, bufferSize);
    }
  }

  private static class Contract extends AbstractFSContract implements ContractOptions {
    /** What HDFS promises of reading. Hadoop's test jars leave out the file that says so. */
    Contract(Configuration conf) {
      super(conf);
      for (String promise :
          List.of(
              SUPPORTS_SEEK,
              REJECTS_SEEK_PAST_EOF,
              SUPPORTS_STRICT_EXCEPTIONS,
              SUPPORTS_POSITIONED_READABLE,
              SUPPORTS_UNBUFFER)) {
        conf.setBoolean(getConfKey(promise), true);
      }
    }

    @Override
    public String getScheme() {
      return "hdfs";
    }

    @Override
    public Path getTestPath() {
      return new Path("/contract");
    }

    @Override
    public FileSystem getTestFileSystem() {
      return fs;
    }
  }

  public static class Open extends AbstractContractOpenTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  public static class Seek extends AbstractContractSeekTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  public static class Unbuffer extends AbstractContractUnbufferTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @BeforeAll
  static void startCluster() throws Exception {
    cluster = new ReadCluster();
  }

  @AfterAll
  static void stopCluster() throws Exception {
    cluster.close();
  }

  @ParameterizedTest
  @ValueSource(classes = {StripelineFileSystem.class, Degraded.class})
  void keepsTheContract(Class<?> implementation) throws Exception {
    Configuration conf = cluster.conf();
    conf.set("fs.hdfs.impl", implementation.getName());
    long before = ReadCluster.pipelined();
    var listener = new SummaryGeneratingListener();
    try (FileSystem opened = cluster.connect(conf)) {
      fs = opened;
      var request =
          LauncherDiscoveryRequestBuilder.request()
              .selectors(
                  selectClass(Open.class), selectClass(Seek.class), selectClass(Unbuffer.class));
      LauncherFactory.create().execute(request.build(), listener);
    }
    var report = new StringWriter();
    listener.getSummary().printTo(new PrintWriter(report));
    listener.getSummary().printFailuresTo(new PrintWriter(report), 30);
    System.out.println(report);
    assertEquals(0, listener.getSummary().getTotalFailureCount(), report::toString);
    assertEquals(0, listener.getSummary().getTestsAbortedCount(), report::toString);
    assertTrue(listener.getSummary().getTestsSucceededCount() >= 40, report::toString);
    assertEquals(implementation == Degraded.class, ReadCluster.pipelined() > before);
  }
}
