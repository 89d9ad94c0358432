package io.stripeline.hdfs.guard;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Striping;
import io.stripeline.hdfs.inplace.BlockMap;
import io.stripeline.hdfs.inplace.Manifests;
import io.stripeline.hdfs.inplace.RecordFolder;
import io.stripeline.hdfs.inplace.StripeCalls;
import io.stripeline.wire.FileManifest;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.thirdparty.com.google.common.cache.Cache;
import org.apache.hadoop.thirdparty.com.google.common.cache.CacheBuilder;

/** What HDFS says of one record and its file at one time. */
final class Survey {
  /** Takes surveys. Safe on any thread. */
  static final class Surveyor {
    final Snapshots snapshots;

    private final Hdfs hdfs;

    /** By their own file ids. A manifest never changes. */
    private final Cache<Long, FileManifest> manifests =
        CacheBuilder.newBuilder().softValues().expireAfterAccess(1, TimeUnit.DAYS).build();

    Surveyor(Hdfs hdfs) {
      this.hdfs = hdfs;
      snapshots = new Snapshots(hdfs);
    }

    /** Null if there is no record. */
    Survey take(long fileId) throws IOException {
      RecordFolder record = RecordFolder.of(hdfs.paced, fileId);
      return record == null ? null : new Survey(this, record);
    }

    /** Null if it is absent, lost or malformed. */
    private FileManifest manifestOf(RecordFolder record) throws IOException {
      HdfsLocatedFileStatus file = record.manifest();
      FileManifest manifest = file == null ? null : manifests.getIfPresent(file.getFileId());
      if (file == null || manifest != null || isLost(file)) {
        return manifest;
      }
      try {
        manifest = Manifests.read(hdfs, Names.inode(file.getFileId()));
      } catch (Manifests.Malformed e) {
        return null;
      }
      manifests.put(file.getFileId(), manifest);
      return manifest;
    }
  }

  private static final List<String> NO_PATH =
      Arrays.asList(IllegalArgumentException.class.getName(), AssertionError.class.getName());

  final RecordFolder record;

  /** Null if it is deleted, or only in snapshots. */
  final HdfsLocatedFileStatus file;

  /** Neither the trash nor a snapshot has it. */
  final boolean isDeleted;

  /** Null if it is absent, lost or malformed, or if the file is deleted. */
  final FileManifest manifest;

  /** Of the file, its parity, and any snapshots that have more. */
  final BlockMap blocks = new BlockMap();

  /** Whether a snapshot has encoded blocks that the file has not. HDFS never replicates those. */
  final boolean servesSnapshot;

  final StorageType storage;

  private final Snapshots snapshots;

  private Survey(Surveyor surveyor, RecordFolder record) throws IOException {
    this.record = record;
    snapshots = surveyor.snapshots;
    HdfsLocatedFileStatus found = null;
    boolean isUnknown = false;
    try {
      found = surveyor.hdfs.paced.getLocatedFileInfo(Names.inode(record.fileId), false);
    } catch (FileNotFoundException e) {
      isUnknown = true;
    } catch (RemoteException e) {
      // What was renamed out of a snapshot, and then deleted, has no path from the root.
      if (!NO_PATH.contains(e.getClassName())) {
        throw e;
      }
    }
    isDeleted = isUnknown;
    // An inode path stands for the last name, which may since be another file's.
    file =
        found != null && found.getFileId() == record.fileId && !found.isDirectory() ? found : null;
    manifest = isDeleted ? null : surveyor.manifestOf(record);
    blocks.add(file).add(record.parity());

    List<ExtendedBlock> dropped =
        manifest == null ? new ArrayList<>() : Manifests.dataBlocksOf(manifest);
    dropped.removeIf(blocks::hasIdOf);
    HdfsLocatedFileStatus version = file;
    if (!dropped.isEmpty()) {
      for (HdfsLocatedFileStatus each : surveyor.snapshots.versionsOf(record.fileId)) {
        blocks.add(each);
        version = version == null ? each : version;
      }
    }
    servesSnapshot = (file == null && !isDeleted) || dropped.stream().anyMatch(blocks::hasIdOf);
    StorageType wanted = version == null ? null : Striping.storageOf(version);
    storage = wanted == null ? StorageType.DISK : wanted;
  }

  static boolean isLost(HdfsLocatedFileStatus file) {
    return file.getLocatedBlocks().getLocatedBlocks().stream().anyMatch(BlockMap::isLost);
  }

  /** Whether HDFS keeps only one replica of its blocks. */
  boolean isThin() {
    return file == null || file.getReplication() == 1;
  }

  /** Whether a job had finished the record. */
  boolean wasFinished() {
    return record.manifest() != null || record.marker() == null;
  }

  /** Whether the record is whole, and of the file as it is. */
  boolean protectsFile() {
    return manifest != null
        && record.parity() != null
        && !isLost(record.manifest())
        && Manifests.describe(manifest, file);
  }

  /** A snapshot of the thinned file can bring its blocks back to one replica. */
  boolean isUnneeded() throws IOException {
    return isDeleted
        || (record.manifest() == null && record.parity() == null)
        || (!servesSnapshot
            && BlockMap.isFullyReplicated(file)
            && snapshots.versionsOf(record.fileId).isEmpty());
  }

  StripeCalls.Subject subject(int stripe, StorageType on) {
    return new StripeCalls.Subject(manifest, manifest.getStripes(stripe), on);
  }

  Map<Integer, LocatedBlock> membersOf(int stripe) {
    return blocks.membersOf(manifest.getStripes(stripe));
  }

  @Override
  public String toString() {
    return Names.inode(record.fileId)
        + (manifest == null ? "" : " (archived as " + manifest.getPath() + ")");
  }
}
