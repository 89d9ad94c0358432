package io.stripeline.hdfs.writes;

import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.GroupChain;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Striping;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.zip.CRC32;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.io.IOUtils;

/** A private striped file that grows by groups which helpers patch, or which this client writes. */
final class StripedDraft {
  interface Source {
    /** Fills {@code range}. Positions count from the first byte of the copy. */
    void read(long position, ByteBuffer range) throws IOException;
  }

  private static final int BUFFER_BYTES = 8 << 20;

  final long id;

  private final Hdfs hdfs;
  private final String inode;
  private GroupChain chain;
  private long length;

  /** It takes the policies and the block size of {@code model}. */
  StripedDraft(Claim claim, String path, HdfsFileStatus model) throws IOException {
    hdfs = claim.hdfs;
    String policy = model.getErasureCodingPolicy().getName();
    HdfsFileStatus created =
        hdfs.createPrivate(path, model.getReplication(), model.getBlockSize(), policy);
    id = created.getFileId();
    inode = Names.inode(id);
    Attributes.copyStoragePolicy(hdfs.urgent, model, created);
    hdfs.urgent.complete(inode, hdfs.getClientName(), null, id);
  }

  long length() {
    return length;
  }

  /** For a group of {@code bytes} that the caller will add. */
  GroupChain chainFor(Striping striping, long bytes) throws IOException {
    if (chain == null) {
      chain = new GroupChain(striping, id, hdfs.reopen(inode, hdfs.getClientName()));
    }
    length += bytes;
    return chain;
  }

  /** Adds new groups through Hadoop's own striped stream, synced, and reads them back. */
  void copy(long bytes, Source source) throws IOException {
    complete();
    EnumSet<CreateFlag> flags =
        EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK, CreateFlag.SYNC_BLOCK);
    long written;
    try (OutputStream out = hdfs.append(inode, 0, flags, null, null)) {
      written = drain(bytes, source, out);
    }
    long start = length;
    length += bytes;
    try (DFSInputStream in = hdfs.open(inode)) {
      Source copy = (position, range) -> in.readFully(start + position, range);
      if (drain(bytes, copy, new IOUtils.NullOutputStream()) != written) {
        throw new IOException("a striped copy does not read back as it was written");
      }
    }
  }

  /** Returns the CRC of what it has passed on. */
  private static long drain(long bytes, Source source, OutputStream out) throws IOException {
    CRC32 crc = new CRC32();
    byte[] buffer = new byte[(int) Math.min(BUFFER_BYTES, bytes)];
    for (long at = 0; at < bytes; at += buffer.length) {
      int count = (int) Math.min(buffer.length, bytes - at);
      source.read(at, ByteBuffer.wrap(buffer, 0, count));
      crc.update(buffer, 0, count);
      out.write(buffer, 0, count);
    }
    return crc.getValue();
  }

  void complete() throws IOException {
    if (chain != null) {
      chain.complete();
      chain = null;
    }
  }
}
