package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.CopyCheck;
import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Quota;
import io.stripeline.hdfs.drafts.Skip;
import io.stripeline.hdfs.drafts.Step;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileChecksum;
import org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.RecoveryInProgressException;

/** Makes a checked copy of each file in another layout, and swaps it in or publishes it. */
final class Copying implements Goal {
  private static final String HAZARD =
      "Each copy has a new file id. A stock HDFS stream that is open across the swap can then read\n"
          + "wrong bytes, as after any copy and rename, and a write that gets past the job's lease just\n"
          + "before the rename is lost.";

  private final Hdfs hdfs;
  private final Layout layout;
  private final Preflight preflight;

  /** Takes {@code layout}. */
  Copying(Hdfs hdfs, Settings settings, Layout layout) {
    this.hdfs = hdfs;
    this.layout = layout;
    preflight = new Preflight(hdfs, settings);
  }

  @Override
  public void checkSuits(HdfsFileStatus source) throws Skip {
    layout.checkSuits(source);
  }

  @Override
  public Footprint footprintOf(HdfsFileStatus source) {
    return layout.footprintOf(source);
  }

  @Override
  public void begin(Consent consent) throws IOException {
    consent.ask(HAZARD, "Swap them?");
  }

  @Override
  public void reach(
      Rules rules,
      String path,
      String destination,
      HdfsLocatedFileStatus source,
      LongConsumer progress)
      throws IOException {
    boolean swaps = destination.equals(path);
    preflight.checkAccess(path, destination);
    Rules.checkNoWritesPend(hdfs.paced, source);
    FileChecksum checksum = hdfs.compositeCrc(source);
    String name = DraftName.of(source, swaps);
    try (Draft draft =
        createDraft(Names.child(Names.parent(destination), name), source, checksum)) {
      Step.CREATED.reached();
      preflight.checkDraft(draft, source);
      draft.writer.fill(source, progress);
      Step.COMPLETED.reached();
      CopyCheck.verify(hdfs, draft.inode(), source, checksum, layout::flawOf);
      Step.VERIFIED.reached();
      Swap swap = new Swap(hdfs, path, source, draft, rules);
      if (swaps) {
        swap.replaceSource();
      } else {
        swap.publishAs(destination);
      }
    }
  }

  private Draft createDraft(String path, HdfsFileStatus source, FileChecksum checksum)
      throws IOException {
    // Under a raw path the file gets no key of its own, and can take the source's.
    String created = source.getFileEncryptionInfo() == null ? path : Names.raw(path);
    try {
      Quota.checkRoom(hdfs, created, source, layout.quotaToProve(source));
      return new Draft(
          hdfs, path, layout.create(created, source, checksum.getChecksumOpt().getChecksumType()));
    } catch (FileAlreadyExistsException
        | AlreadyBeingCreatedException
        | RecoveryInProgressException e) {
      throw new Skip("busy", "another job is converting it");
    }
  }

  @Override
  public void close() throws IOException {
    layout.close();
  }
}
