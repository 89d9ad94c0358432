package io.stripeline.hdfs;

import io.stripeline.client.CallException;
import io.stripeline.client.ErrorCode;
import io.stripeline.client.IncomingCall;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockIdManager;
import org.apache.hadoop.hdfs.server.datanode.CorruptMetaHeaderException;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.LocalReplica;
import org.apache.hadoop.hdfs.server.datanode.Replica;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.FsVolumeReference;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.FsVolumeSpi;
import org.apache.hadoop.io.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A finished replica that the helper reads. Its volume cannot be removed until it is closed. */
final class SourceReplica implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SourceReplica.class);

  private final DataNode datanode;
  private final ExtendedBlock block;
  private final LocalReplica replica;
  private final FsVolumeSpi volume;
  private final FsVolumeReference reference;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Finds the replica without touching a disk. */
  SourceReplica(DataNode datanode, ExtendedBlock block) throws CallException {
    this.datanode = datanode;
    this.block = block;
    Blocks.checkPool(datanode, block);
    Replica found = Blocks.replicaOf(datanode, block);
    // A request that disagrees with the dataset says nothing against the replica.
    if (!Blocks.isFinishedCopy(found, block)
        || !(found instanceof LocalReplica)
        || found.isOnTransientStorage()) {
      throw new CallException(
          ErrorCode.NOT_FOUND,
          "no finished replica of " + block + " with " + block.getNumBytes() + " bytes is here");
    }
    replica = (LocalReplica) found;
    volume = replica.getVolume();
    try {
      reference = volume.obtainReference();
    } catch (ClosedChannelException e) {
      throw new CallException(ErrorCode.DISK, "the volume of " + block + " is being removed", e);
    }
  }

  String volumeId() {
    return volume.getStorageID();
  }

  /** Gives its files second names, which must be free. */
  void linkAs(File data, File meta) throws IOException {
    Files.createLink(data.toPath(), replica.getBlockFile().toPath());
    Files.createLink(meta.toPath(), replica.getMetaFile().toPath());
  }

  /** Opens and checks both files, and answers with them. Returns whether the answer was sent. */
  boolean lend(IncomingCall call, long handle) throws CallException {
    try (FileInputStream data = open(replica.getBlockFile());
        FileInputStream meta = open(replica.getMetaFile())) {
      long bytes = block.getNumBytes();
      if (data.getChannel().size() < bytes) {
        throw corrupt("its data file is short");
      }
      if (meta.getChannel().size() < Blocks.expectedMetaBytes(meta.getChannel(), bytes)) {
        throw corrupt("its checksum file is short");
      }
      datanode.getMetrics().incrBlocksRead();
      return call.answerWithFiles(handle, volumeId(), data.getFD(), meta.getFD());
    } catch (CorruptMetaHeaderException e) {
      throw corrupt("its checksum file has no valid header");
    } catch (IOException e) {
      checkDisk();
      throw new CallException(ErrorCode.DISK, "cannot open " + block, e);
    }
  }

  private FileInputStream open(File file) throws CallException, FileNotFoundException {
    try {
      return datanode.getFileIoProvider().getFileInputStream(volume, file);
    } catch (FileNotFoundException e) {
      // Java throws the same for a lack of permission or of descriptors.
      if (Files.notExists(file.toPath())) {
        boolean isLost =
            BlockIdManager.isStripedBlockID(block.getBlockId())
                && file.equals(replica.getBlockFile());
        throw isLost ? lost() : corrupt(file.getName() + " is missing");
      }
      throw e;
    }
  }

  private CallException corrupt(String evidence) {
    return reportCorrupt(evidence)
        ? new CallException(ErrorCode.CORRUPT, block + " is corrupt: " + evidence)
        : new CallException(ErrorCode.NOT_FOUND, block + " has just been moved or deleted");
  }

  /** Tells the NameNode, unless the dataset has dropped this replica. Returns whether it did. */
  boolean reportCorrupt(String evidence) {
    if (!isCurrent()) {
      return false;
    }
    LOG.warn("Stripeline reports {} as corrupt: {}", block, evidence);
    try {
      datanode.reportBadBlocks(block, volume);
    } catch (IOException e) {
      LOG.warn("Cannot report {}", block, e);
    }
    return true;
  }

  /**
   * A striped block whose data is gone counts as deleted, as in stock. As a corrupt one, it would
   * refuse its own repair on this node (HDFS-17227).
   */
  private CallException lost() {
    if (isCurrent()) {
      LOG.warn("Stripeline reports {} as deleted: its data file is missing", block);
      try {
        if (!LaterHadoop.forgetMissing(datanode.getFSDataset(), block)) {
          Block[] replicas = {block.getLocalBlock()};
          datanode.getFSDataset().invalidate(block.getBlockPoolId(), replicas);
          datanode.notifyNamenodeDeletedBlock(block, volumeId());
        }
      } catch (IOException | IllegalStateException e) {
        // Hadoop 3.4 throws if another reader has just dropped it.
        LOG.warn("Cannot report {}", block, e);
      }
    }
    return new CallException(ErrorCode.NOT_FOUND, "the data file of " + block + " is missing");
  }

  @SuppressWarnings("ReferenceEquality") // Replicas are equal if their ids are.
  private boolean isCurrent() {
    return Blocks.replicaOf(datanode, block) == replica;
  }

  void checkDisk() {
    datanode.checkDiskErrorAsync(volume);
  }

  /** Never waits, and may be repeated. */
  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      IOUtils.cleanupWithLogger(LOG, reference);
    }
  }
}
