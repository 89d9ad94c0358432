package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.BadPlacement;
import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Skip;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.drafts.Striping;
import io.stripeline.wire.FileManifest;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.DataChecksum;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one file from full replication to one replica and parity. */
final class Thinning {
  private static final Logger LOG = LoggerFactory.getLogger(Thinning.class);
  private static final SecureRandom RANDOM = new SecureRandom();

  /** The NameNode may put off deletions for an hour. The guard then does the rest. */
  private static final long SETTLE_PATIENCE_MS = TimeUnit.MINUTES.toMillis(2);

  private static final long SETTLE_PAUSE_MS = 500;
  private static final long REPORT_PATIENCE_MS = TimeUnit.MINUTES.toMillis(1);

  final Thinner thinner;
  final HdfsLocatedFileStatus source;
  final RecordFolder record;
  final StorageType storage;

  /** The manifest without its stripes. */
  final FileManifest header;

  /** No other job has it. */
  final String name;

  private final Hdfs hdfs;
  private final String inode;
  private final String marker;
  private volatile boolean isGivenUp;

  Thinning(
      Thinner thinner,
      String path,
      HdfsLocatedFileStatus source,
      DataChecksum checksum,
      RecordFolder record) {
    this.thinner = thinner;
    this.source = source;
    this.record = record;
    hdfs = thinner.hdfs;
    inode = Names.inode(source.getFileId());
    marker = Names.inode(record.marker().getFileId());
    name = Names.last(marker);
    storage = Striping.storageOf(source);
    header =
        FileManifest.newBuilder()
            .setFileId(source.getFileId())
            .setPath(path)
            .setReplication(source.getReplication())
            .setDataUnits(thinner.shape.dataUnits)
            .setParityUnits(thinner.shape.parityUnits)
            .setFingerprintSeed(RANDOM.nextLong())
            .setChecksumType(checksum.getChecksumType().id)
            .setChecksumChunkBytes(checksum.getBytesPerChecksum())
            .build();
  }

  void run(LongConsumer progress) throws IOException {
    FileManifest manifest;
    Pulse pulse = new Pulse(hdfs, record.marker().getFileId());
    try {
      manifest = protect(progress);
      thin();
    } finally {
      pulse.close();
    }
    record.removeMarker();
    Step.RECORD_RELEASED.reached();
    settle(manifest);
  }

  /** If it fails, nothing is left. */
  private FileManifest protect(LongConsumer progress) throws IOException {
    boolean isReady = false;
    try {
      Step.RECORDED.reached();
      record.admit(Audience.NOBODY);
      if (storage != StorageType.DISK) {
        hdfs.paced.setStoragePolicy(
            record.inode(), storage == StorageType.SSD ? "ALL_SSD" : "COLD");
      }
      hdfs.paced.mkdirs(record.pathOf(Records.KEPT), new FsPermission((short) 0700), false);
      FileManifest manifest = makeParity(progress);
      Step.PARITY_JOINED.reached();
      writeManifest(manifest);
      Step.MANIFEST_WRITTEN.reached();
      thinner.guards.checkOneRuns();
      checkParity(manifest);
      Step.THINNING_CHECKED.reached();
      checkStillOurs();
      isReady = true;
      return manifest;
    } finally {
      if (!isReady) {
        IOUtils.closeStream(() -> record.removeIf(() -> true));
      }
    }
  }

  private FileManifest makeParity(LongConsumer progress) throws IOException {
    List<StripeMaker> makers = new ArrayList<>();
    List<Future<FileManifest.Stripe>> stripes = new ArrayList<>();
    for (List<LocatedBlock> data : thinner.shape.stripesOf(source)) {
      StripeMaker maker = new StripeMaker(this, makers.size());
      makers.add(maker);
      stripes.add(
          thinner.threads.submit(
              () -> {
                FileManifest.Stripe stripe = isGivenUp ? null : maker.make();
                progress.accept(data.stream().mapToLong(LocatedBlock::getBlockSize).sum());
                return stripe;
              }));
    }
    FileManifest.Builder manifest = header.toBuilder();
    try {
      for (Future<FileManifest.Stripe> stripe : stripes) {
        manifest.addStripes(Deadline.resultOf(stripe));
      }
    } finally {
      isGivenUp = true;
      stripes.forEach(stripe -> IOUtils.closeStream(() -> Deadline.resultOf(stripe)));
    }

    // This call takes no inode paths.
    String[] parts =
        makers.stream()
            .flatMap(maker -> maker.parity.stream())
            .map(file -> Records.pathOf(record.fileId, file.name))
            .toArray(String[]::new);
    if (parts.length > 1) {
      hdfs.paced.concat(parts[0], Arrays.copyOfRange(parts, 1, parts.length));
    }
    hdfs.paced.rename2(parts[0], record.pathOf(Records.PARITY), Options.Rename.NONE);
    return manifest.build();
  }

  private void writeManifest(FileManifest manifest) throws IOException {
    String draft = Records.pathOf(record.fileId, Records.MANIFEST + "-" + name);
    try (OutputStream out =
        hdfs.createReplicated(draft, thinner.shape.parityUnits + 1, source.getBlockSize())) {
      Manifests.write(manifest, out);
    }
    if (!Deadline.await(
        REPORT_PATIENCE_MS,
        () -> BlockMap.isFullyReplicated(Hdfs.locateWithoutTokens(hdfs.paced, draft)))) {
      throw new BadPlacement("HDFS has not stored all replicas of the manifest");
    }
    hdfs.paced.rename2(draft, record.pathOf(Records.MANIFEST), Options.Rename.NONE);
    RecordFolder whole = RecordFolder.of(hdfs.paced, record.fileId);
    if (whole != null) {
      whole.admit(new Audience.Finder(hdfs.paced).of(checkUnchanged()));
    }
  }

  /** A node may have died since it stored its part. */
  private void checkParity(FileManifest manifest) throws IOException {
    BlockMap parity =
        new BlockMap().add(Hdfs.locateWithoutTokens(hdfs.paced, record.pathOf(Records.PARITY)));
    List<LocatedBlock> blocks = new ArrayList<>();
    manifest.getStripesList().forEach(stripe -> blocks.addAll(parity.membersOf(stripe).values()));
    boolean isWhole = blocks.size() == manifest.getStripesCount() * manifest.getParityUnits();
    Hdfs.listLocated(
        hdfs.paced,
        record.pathOf(Records.KEPT),
        entry -> blocks.add(((HdfsLocatedFileStatus) entry).getLocatedBlocks().get(0)));
    if (!isWhole || blocks.stream().anyMatch(BlockMap::isLost)) {
      throw new BadPlacement("a node that was to hold a part of it has failed");
    }
  }

  private void thin() throws IOException {
    hdfs.urgent.setReplication(inode, (short) 1);
    Step.THINNED.reached();
    try {
      checkStillOurs();
    } catch (IOException e) {
      IOUtils.closeStream(() -> hdfs.urgent.setReplication(inode, source.getReplication()));
      throw e;
    }
  }

  private void checkStillOurs() throws IOException {
    if (Hdfs.status(hdfs.urgent, marker) == null) {
      throw new IOException("the job stalled and was taken for dead; run it again");
    }
    checkUnchanged();
  }

  /** Returns it as it is now. */
  HdfsLocatedFileStatus checkUnchanged() throws IOException {
    try {
      HdfsLocatedFileStatus now = Hdfs.locateWithoutTokens(hdfs.urgent, inode);
      if (Hdfs.isSame(source, now) && !now.getLocatedBlocks().isUnderConstruction()) {
        return now;
      }
    } catch (FileNotFoundException ignored) {
      // That is a change too.
    }
    throw Skip.changed();
  }

  private void settle(FileManifest manifest) throws IOException {
    Deadline patience = new Deadline(SETTLE_PATIENCE_MS);
    while (!patience.hasPassed() && !thinner.deadline.hasPassed()) {
      try {
        HdfsLocatedFileStatus file = checkUnchanged();
        if (file.getReplication() > 1) {
          break;
        }
        if (Survivors.settle(
            hdfs, thinner.calls, record, manifest, new BlockMap().add(file), storage)) {
          record.removeKept();
          break;
        }
      } catch (FileNotFoundException | Skip e) {
        break;
      } catch (IOException e) {
        LOG.debug("Cannot yet put every survivor of {} in place", manifest.getPath(), e);
      }
      Deadline.sleep(SETTLE_PAUSE_MS);
    }
    Step.SETTLED.reached();
  }
}
