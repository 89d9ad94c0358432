package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractContractAppendTest;
import org.apache.hadoop.fs.contract.AbstractContractCreateTest;
import org.apache.hadoop.fs.contract.AbstractContractDeleteTest;
import org.apache.hadoop.fs.contract.AbstractContractRenameTest;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.junit.jupiter.api.Test;

/** Hadoop's own tests of create, Syncable, append, rename and delete, in a writable directory. */
public class WriteContractTest extends WriteFixture {
  public static class Create extends AbstractContractCreateTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HadoopContract(conf);
    }
  }

  public static class Append extends AbstractContractAppendTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HadoopContract(conf);
    }
  }

  public static class Rename extends AbstractContractRenameTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HadoopContract(conf);
    }
  }

  public static class Delete extends AbstractContractDeleteTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HadoopContract(conf);
    }
  }

  @Test
  void keepsTheContract() {
    long before = ReadCluster.count("writes.folded");
    HadoopContract.assertKept(
        fs,
        new Path(folder, "contract"),
        40,
        Create.class,
        Append.class,
        Rename.class,
        Delete.class);
    assertTrue(ReadCluster.count("writes.folded") > before);
  }
}
