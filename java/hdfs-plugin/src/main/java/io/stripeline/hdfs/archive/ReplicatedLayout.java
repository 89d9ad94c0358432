package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.RateCap;
import io.stripeline.hdfs.drafts.Skip;
import java.io.IOException;
import java.util.EnumSet;
import java.util.function.LongConsumer;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.DataChecksum;

/** Replicas, copied through this process by Hadoop's own streams. */
final class ReplicatedLayout implements Layout {
  private static final int BUFFER_BYTES = 1 << 20;

  private final Hdfs hdfs;
  private final Deadline deadline;
  private final RateCap bandwidth;
  final int replication;

  ReplicatedLayout(Hdfs hdfs, Settings settings, Deadline deadline) {
    this.hdfs = hdfs;
    this.deadline = deadline;
    bandwidth = new RateCap(settings.bytesPerSecond);
    replication =
        settings.replication > 0 ? settings.replication : hdfs.getConf().getDefaultReplication();
  }

  @Override
  public void checkSuits(HdfsFileStatus source) throws Skip {
    if (source.getErasureCodingPolicy() == null) {
      throw new Skip("already_replicated", "it is already replicated");
    }
  }

  @Override
  public Footprint footprintOf(HdfsFileStatus source) {
    return Footprint.replicated(source.getLen(), source.getBlockSize(), replication);
  }

  @Override
  public long quotaToProve(HdfsFileStatus source) {
    long blocks = footprintOf(source).blocks;
    return blocks > replication ? blocks * source.getBlockSize() : 0;
  }

  @Override
  public Writer create(String path, HdfsFileStatus source, DataChecksum.Type checksums)
      throws IOException {
    DFSOutputStream out =
        hdfs.create(
            path,
            Hdfs.PRIVATE,
            EnumSet.of(CreateFlag.CREATE, CreateFlag.SHOULD_REPLICATE, CreateFlag.SYNC_BLOCK),
            false,
            (short) replication,
            source.getBlockSize(),
            null,
            BUFFER_BYTES,
            new Options.ChecksumOpt(checksums, -1));
    return new Writer() {
      @Override
      public long fileId() {
        return out.getFileId();
      }

      @Override
      public void fill(HdfsLocatedFileStatus source, LongConsumer progress) throws IOException {
        copy(source, out, progress);
        out.close();
      }

      @Override
      public void close() {
        IOUtils.closeStream(out);
      }
    };
  }

  /** Neither stream decrypts. */
  private void copy(HdfsFileStatus source, DFSOutputStream out, LongConsumer progress)
      throws IOException {
    try (DFSInputStream in = hdfs.open(Names.inode(source.getFileId()))) {
      byte[] buffer = new byte[BUFFER_BYTES];
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        deadline.check();
        bandwidth.take(count);
        out.write(buffer, 0, count);
        progress.accept(count);
      }
    }
  }

  @Override
  public String flawOf(HdfsLocatedFileStatus copy) {
    for (LocatedBlock block : copy.getLocatedBlocks().getLocatedBlocks()) {
      if (block.isCorrupt() || block.getLocations().length < replication) {
        return block.getBlock()
            + " has fewer than "
            + replication
            + " replicas; add DataNodes, or lower --replication";
      }
    }
    return null;
  }

  @Override
  public void close() {}
}
