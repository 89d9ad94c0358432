package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.inplace.BlockMap;
import io.stripeline.hdfs.inplace.Records;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;

/** Full replication: by a copy for a striped file, and by HDFS's own work for a thinned one. */
final class Replication implements Goal {
  /** For each further replica. */
  private static final long PATIENCE_MS = TimeUnit.MINUTES.toMillis(10);

  private static final long POLL_MS = 1000;

  private final Hdfs hdfs;
  private final Deadline deadline;
  private final boolean makesCopies;
  private final int replication;
  private final Copying copying;

  Replication(Hdfs hdfs, Settings settings, Deadline deadline) {
    this.hdfs = hdfs;
    this.deadline = deadline;
    makesCopies = settings.to != null;
    ReplicatedLayout layout = new ReplicatedLayout(hdfs, settings, deadline);
    replication = layout.replication;
    copying = new Copying(hdfs, settings, layout);
  }

  private static boolean isStriped(HdfsFileStatus file) {
    return file.getErasureCodingPolicy() != null;
  }

  @Override
  public void checkSuits(HdfsFileStatus source) throws IOException {
    if (!Records.isThinned(hdfs.paced, source)) {
      copying.checkSuits(source);
    } else if (makesCopies || replication == 1) {
      throw new IOException(
          "it is archived in place, and is restored in place; leave out --to, and give a --replication above 1");
    }
  }

  @Override
  public boolean mindsHolders(HdfsFileStatus source) {
    return isStriped(source);
  }

  @Override
  public Footprint presentFootprintOf(HdfsLocatedFileStatus source) throws IOException {
    HdfsFileStatus parity =
        isStriped(source) || !Records.exists(hdfs.paced, source.getFileId())
            ? null
            : Hdfs.status(hdfs.paced, Records.pathOf(source.getFileId(), Records.PARITY));
    return Footprint.of(source)
        .plus(
            parity == null
                ? Footprint.NONE
                : Footprint.replicated(parity.getLen(), parity.getBlockSize(), 1));
  }

  @Override
  public Footprint footprintOf(HdfsFileStatus source) {
    return copying.footprintOf(source);
  }

  @Override
  public void begin(Consent consent) throws IOException {
    copying.begin(consent);
  }

  @Override
  public void reach(
      Rules rules,
      String path,
      String destination,
      HdfsLocatedFileStatus source,
      LongConsumer progress)
      throws IOException {
    if (isStriped(source)) {
      copying.reach(rules, path, destination, source, progress);
      return;
    }
    String inode = Names.inode(source.getFileId());
    hdfs.paced.setReplication(inode, (short) replication);
    Deadline patience = null;
    for (long most = -1; ; Deadline.sleep(POLL_MS)) {
      HdfsLocatedFileStatus now = Hdfs.locateWithoutTokens(hdfs.paced, inode);
      if (BlockMap.isFullyReplicated(now)) {
        return;
      }
      long replicas =
          now.getLocatedBlocks().getLocatedBlocks().stream()
              .mapToLong(block -> block.getLocations().length)
              .sum();
      if (replicas > most) {
        most = replicas;
        patience = new Deadline(PATIENCE_MS);
      }
      if (patience.hasPassed() || deadline.hasPassed()) {
        throw new IOException(
            "HDFS has not yet made all its replicas, and its parity stays until then; see `hdfs fsck`");
      }
    }
  }

  @Override
  public void close() throws IOException {
    copying.close();
  }
}
