package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Names;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException;
import org.apache.hadoop.hdfs.protocol.RecoveryInProgressException;
import org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException;

/** Closes files that earlier writers have left open. */
final class Leases {
  private static final long CLOSE_PATIENCE_MS = TimeUnit.MINUTES.toMillis(5);

  private Leases() {}

  /** For an exchange. Nobody renews its lease, and whoever has the folder's lock can end it. */
  static String holderFor(Claim claim) {
    return "stripeline-commit-" + claim.folder.id;
  }

  /** Closes the file if an exchange has its lease. */
  static void endExchange(Claim claim) throws IOException {
    String inode = Names.inode(claim.fileId);
    try {
      awaitClosing(
          claim, () -> claim.namenode.complete(inode, holderFor(claim), null, claim.fileId));
    } catch (LeaseExpiredException ignored) {
      // It is closed, or someone else's.
    }
  }

  /** Ends the lease of a dead writer of the file itself, or with {@code forces} of any. */
  static void closeFile(Claim claim, boolean forces) throws IOException {
    String inode = Names.inode(claim.fileId);
    if (claim.namenode.isFileClosed(inode)) {
      return;
    }
    endExchange(claim);
    if (forces) {
      fence(claim, claim.fileId);
    }
    try {
      if (!claim.namenode.isFileClosed(inode)) {
        claim.hdfs.reopen(inode, holderFor(claim));
        endExchange(claim);
      }
    } catch (AlreadyBeingCreatedException e) {
      throw Claim.busy(claim.name());
    } catch (RecoveryInProgressException e) {
      fence(claim, claim.fileId);
    }
  }

  /** Closes a file with all that its writer has flushed, and lets that writer add nothing. */
  static void fence(Claim claim, long id) throws IOException {
    String inode = Names.inode(id);
    awaitClosing(
        claim,
        () ->
            claim.namenode.isFileClosed(inode)
                || claim.namenode.recoverLease(inode, claim.hdfs.getClientName()));
  }

  private static void awaitClosing(Claim claim, Deadline.Condition isClosed) throws IOException {
    if (!Deadline.await(CLOSE_PATIENCE_MS, isClosed)) {
      throw new IOException(
          "HDFS cannot close "
              + claim.name()
              + " or its side files; start the DataNodes that are down");
    }
  }
}
