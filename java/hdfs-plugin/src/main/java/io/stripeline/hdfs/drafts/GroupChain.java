package io.stripeline.hdfs.drafts;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.protocol.QuotaExceededException;
import org.apache.hadoop.hdfs.server.namenode.NotReplicatedYetException;

/** Adds groups to a file that is open under the job's lease. Others make their blocks. */
public final class GroupChain {
  private static final long REPORT_PATIENCE_MS = TimeUnit.MINUTES.toMillis(2);

  final long fileId;

  private final Striping striping;
  private final Hdfs hdfs;
  private ExtendedBlock last;
  private LocatedStripedBlock added;

  /** {@code last} is the file's last group, or null. */
  public GroupChain(Striping striping, long fileId, ExtendedBlock last) {
    this.striping = striping;
    this.hdfs = striping.hdfs;
    this.fileId = fileId;
    this.last = last;
  }

  /** {@code favoured} has the addresses of DataNodes, or is null. */
  LocatedStripedBlock add(long bytes, String[] favoured) throws IOException {
    striping.deadline.check();
    awaitReports(() -> tryToAdd(favoured));
    last = added.getBlock();
    last.setNumBytes(bytes);
    return added;
  }

  private boolean tryToAdd(String[] favoured) throws IOException {
    try {
      added =
          (LocatedStripedBlock)
              hdfs.paced.addBlock(
                  Names.inode(fileId),
                  hdfs.getClientName(),
                  last,
                  striping.shunned.toArray(),
                  fileId,
                  favoured,
                  null);
      return true;
    } catch (NotReplicatedYetException e) {
      return false;
    } catch (QuotaExceededException | FileNotFoundException e) {
      throw e;
    } catch (IOException e) {
      throw new BadPlacement(
          "HDFS cannot place " + striping.units() + " blocks on as many DataNodes", e);
    }
  }

  public void complete() throws IOException {
    awaitReports(
        () -> hdfs.paced.complete(Names.inode(fileId), hdfs.getClientName(), last, fileId));
  }

  private static void awaitReports(Deadline.Condition reported) throws IOException {
    if (!Deadline.await(REPORT_PATIENCE_MS, reported)) {
      throw new BadPlacement("the DataNodes have not reported the copy's blocks");
    }
  }
}
