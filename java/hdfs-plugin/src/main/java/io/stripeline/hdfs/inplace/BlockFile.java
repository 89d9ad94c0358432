package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.BadPlacement;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;

/**
 * A private file of one block with one replica, which a helper stores. The NameNode gives out one
 * file's blocks only in turn, so blocks that are made together each need a file.
 */
final class BlockFile {
  private static final long REPORT_PATIENCE_MS = TimeUnit.MINUTES.toMillis(2);

  final String name;
  final ExtendedBlock block;

  private final Hdfs hdfs;
  private final long id;

  /** The NameNode takes the block from {@code node} even if it would have chosen another. */
  BlockFile(Hdfs hdfs, String path, long blockSize, long bytes, DatanodeInfo node)
      throws IOException {
    this.hdfs = hdfs;
    name = Names.last(path);
    id = hdfs.createPrivate(path, 1, blockSize, null).getFileId();
    block =
        hdfs.paced
            .addBlock(
                Names.inode(id),
                hdfs.getClientName(),
                null,
                null,
                id,
                new String[] {node.getXferAddr()},
                null)
            .getBlock();
    block.setNumBytes(bytes);
  }

  void complete() throws IOException {
    if (!Deadline.await(
        REPORT_PATIENCE_MS,
        () -> hdfs.paced.complete(Names.inode(id), hdfs.getClientName(), block, id))) {
      throw new BadPlacement("no DataNode has reported " + block);
    }
  }

  void remove() throws IOException {
    RecordFolder.remove(hdfs.paced, Names.inode(id));
  }
}
