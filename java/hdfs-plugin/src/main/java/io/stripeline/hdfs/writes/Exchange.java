package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Step;
import java.io.IOException;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.util.Time;

/** Puts a copy in its file's place, under a lease that keeps stock appenders out. */
final class Exchange {
  private Exchange() {}

  static void replace(Writes writes, Claim claim, HdfsLocatedFileStatus file, long copyId)
      throws IOException {
    claim.check();
    claim.hdfs.reopen(Names.inode(claim.fileId), Leases.holderFor(claim));
    try {
      swapUnderLease(writes, claim, file, copyId);
    } catch (Throwable e) {
      try {
        claim.check();
        Leases.endExchange(claim);
      } catch (IOException also) {
        e.addSuppressed(also);
      }
      throw e;
    }
    Step.SWAPPED.reached();
  }

  private static void swapUnderLease(
      Writes writes, Claim claim, HdfsLocatedFileStatus file, long copyId) throws IOException {
    ClientProtocol namenode = claim.namenode;
    String inode = Names.inode(claim.fileId);
    Step.LEASED.reached();
    HdfsLocatedFileStatus leased = claim.file();
    if (!Hdfs.isSame(file, leased)) {
      throw changed(claim);
    }
    writes.withoutRenames(
        () -> {
          String path = claim.findPath();
          Attributes.copyAll(namenode, leased, path, copyId, Names.inode(copyId));
          if (!Places.leadsTo(namenode, path, claim.fileId)) {
            throw changed(claim);
          }
        });
    namenode.setTimes(Names.inode(copyId), Time.now(), -1);
    Step.ATTRIBUTES_COPIED.reached();
    claim.check();
    namenode.fsync(inode, claim.fileId, Leases.holderFor(claim), -1);
    Step.LEASE_CHECKED.reached();
    namenode.rename2(Names.inode(copyId), inode, Options.Rename.OVERWRITE);
  }

  static IOException changed(Claim claim) {
    return new IOException(claim.name() + " was changed or moved during its commit; commit again");
  }
}
