package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.stripeline.hdfs.client.StripelineFileSystem;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractContractOpenTest;
import org.apache.hadoop.fs.contract.AbstractContractSeekTest;
import org.apache.hadoop.fs.contract.AbstractContractUnbufferTest;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hadoop's own tests of open, seek, positional reads and unbuffer, with HDFS's contract. */
@Tag("thorough")
public class ClientContractTest {
  private static ReadCluster cluster;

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

  public static class Open extends AbstractContractOpenTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HadoopContract(conf);
    }
  }

  public static class Seek extends AbstractContractSeekTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HadoopContract(conf);
    }
  }

  public static class Unbuffer extends AbstractContractUnbufferTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HadoopContract(conf);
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
    try (FileSystem fs = cluster.connect(conf)) {
      HadoopContract.assertKept(
          fs, new Path("/contract"), 40, Open.class, Seek.class, Unbuffer.class);
    }
    assertEquals(implementation == Degraded.class, ReadCluster.pipelined() > before);
  }
}
