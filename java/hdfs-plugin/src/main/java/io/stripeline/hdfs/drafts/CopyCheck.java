package io.stripeline.hdfs.drafts;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.hadoop.fs.FileChecksum;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;

/** Whether a closed copy may stand in for its source. */
public final class CopyCheck {
  private static final long LISTING_PATIENCE_MS = TimeUnit.MINUTES.toMillis(1);

  private CopyCheck() {}

  /** Waits a while for {@code flawOf} to give null, since blocks are reported one by one. */
  public static void verify(
      Hdfs hdfs,
      String path,
      HdfsFileStatus source,
      FileChecksum expected,
      Function<HdfsLocatedFileStatus, String> flawOf)
      throws IOException {
    HdfsLocatedFileStatus[] copy = new HdfsLocatedFileStatus[1];
    boolean listed =
        Deadline.await(
            LISTING_PATIENCE_MS,
            () -> {
              copy[0] = Hdfs.locateWithoutTokens(hdfs.paced, path);
              if (copy[0].getLen() != source.getLen()
                  || copy[0].getLocatedBlocks().isUnderConstruction()) {
                throw new IOException(
                    "the copy is open, or has "
                        + copy[0].getLen()
                        + " bytes and not "
                        + source.getLen());
              }
              return flawOf.apply(copy[0]) == null;
            });
    if (!listed) {
      throw new IOException(flawOf.apply(copy[0]));
    }
    FileChecksum found = hdfs.compositeCrc(copy[0]);
    if (!expected.equals(found)) {
      throw new IOException(
          "the copy's COMPOSITE_CRC is "
              + found
              + ", and the source's "
              + expected
              + "; do its replicas differ?");
    }
  }
}
