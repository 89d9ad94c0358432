package io.stripeline.hdfs.client;

import java.io.IOException;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.hdfs.DFSInputStream;

/** One form of a file, as a stream reads it. */
final class Source {
  interface Opener {
    /** Null unless the same file has since taken another form. */
    Source openLater() throws IOException;
  }

  final FSInputStream in;

  /** Hadoop's stream beneath it. */
  final DFSInputStream stock;

  final Opener opener;

  Source(FSInputStream in, DFSInputStream stock, Opener opener) {
    this.in = in;
    this.stock = stock;
    this.opener = opener;
  }

  boolean hasPendingWrites() {
    return in instanceof PendingStream;
  }

  long length() {
    return hasPendingWrites() ? ((PendingStream) in).length : stock.getFileLength();
  }
}
