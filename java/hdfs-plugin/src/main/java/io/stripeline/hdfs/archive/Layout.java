package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.hdfs.drafts.Skip;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.util.DataChecksum;

/** The form of the copies that a job makes. Safe on any thread. */
interface Layout extends Closeable {
  /** A new file that is being written. Closing it gives up what is unfinished. */
  interface Writer extends Closeable {
    /** Copies the source's stored bytes, syncs them and closes the file. */
    void fill(HdfsLocatedFileStatus source, LongConsumer progress) throws IOException;

    long fileId();
  }

  /** Throws a {@link Skip} unless a file of this kind and size is worth converting. */
  void checkSuits(HdfsFileStatus source) throws Skip;

  Footprint footprintOf(HdfsFileStatus source);

  /**
   * The most of a quota that the copy holds while it is written, or 0 if it claims all before data
   * moves.
   */
  long quotaToProve(HdfsFileStatus source);

  Writer create(String path, HdfsFileStatus source, DataChecksum.Type checksums) throws IOException;

  /** What keeps the NameNode's account of a closed copy from being safe, or null. */
  String flawOf(HdfsLocatedFileStatus copy);
}
