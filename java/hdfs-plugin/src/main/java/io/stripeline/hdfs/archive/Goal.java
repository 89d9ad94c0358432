package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Footprint;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;

/** What a job makes of files. Safe on any thread. */
interface Goal extends Closeable {
  /** Throws a {@link Skip} unless a file of this kind and size is worth converting. */
  void checkSuits(HdfsFileStatus source) throws IOException;

  /** Whether a snapshot, or HBase, that holds the file is a reason to leave it. */
  default boolean mindsHolders(HdfsFileStatus source) {
    return true;
  }

  /** Before the conversion. */
  default Footprint presentFootprintOf(HdfsLocatedFileStatus source) throws IOException {
    return Footprint.of(source);
  }

  Footprint footprintOf(HdfsFileStatus source);

  /** Refuses, or has the operator agree to, the conversion of the files that were found. */
  void begin(Consent consent) throws IOException;

  void reach(
      Rules rules,
      String path,
      String destination,
      HdfsLocatedFileStatus source,
      LongConsumer progress)
      throws IOException;
}
