package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.stripeline.client.ErrorCode;
import io.stripeline.wire.BlockRef;
import io.stripeline.wire.Placement;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.server.datanode.ReplicaHandler;
import org.apache.hadoop.hdfs.server.datanode.ReplicaInPipeline;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Installing blocks. */
class StagingTest extends FakeHelperFixture {
  @BeforeEach
  void attachToASpare() throws Exception {
    attach();
  }

  @ParameterizedTest
  @EnumSource(names = {"DISK", "SSD"})
  void sealInstallsTheBlockOnItsStorageType(StorageType type) throws Exception {
    long blocksBefore = DataNodes.metric(node, "blocksWritten");
    long bytesBefore = DataNodes.metric(node, "bytesWritten");
    FakeHelper.Reply staged =
        helper.stage(group.ref(3), Placement.newBuilder().setStorageType(type.name()));
    assertEquals(group.ref(3).getBytes(), DataNodes.volume(node, type).getReservedForReplicas());
    assertEquals(1, DataNodes.volumeReferences(node));
    helper.open(group.ref(3)).assertFailed(ErrorCode.NOT_FOUND);

    group.fill(staged, 3);
    helper.seal(staged.handle()).assertSucceeded();
    helper.release(staged.handle()).assertSucceeded();
    group.awaitExactCopy(node, 3);
    assertSame(DataNodes.volume(node, type), group.replica(node, 3).getVolume());
    assertEquals(0, DataNodes.volumeReferences(node));
    assertEquals(blocksBefore + 1, DataNodes.metric(node, "blocksWritten"));
    assertEquals(bytesBefore + group.ref(3).getBytes(), DataNodes.metric(node, "bytesWritten"));
  }

  @Test
  void releaseRemovesTheBlockBeforeItAnswers() throws Exception {
    long handle = helper.stage(group.ref(3)).handle();
    List<Path> files = group.files(node, 3);
    long lastCheck = node.getLastDiskErrorCheck();
    helper.release(handle, ErrorCode.DISK).assertSucceeded();
    assertGone(files);
    helper.seal(handle).assertFailed(ErrorCode.NOT_FOUND);
    Await.until("the disk is checked", () -> node.getLastDiskErrorCheck() > lastCheck);
  }

  @Test
  void refusesBlocksThatAreHereOrBeingWritten() throws Exception {
    FakeHelper.Reply staged = helper.stage(group.ref(3));
    helper.stage(group.ref(3)).assertFailed(ErrorCode.BUSY);
    group.fill(staged, 3);
    helper.seal(staged.handle()).assertSucceeded();
    helper.stage(group.ref(3)).assertFailed(ErrorCode.ALREADY_EXISTS);
    BlockRef newer = group.ref(3).toBuilder().setGeneration(Long.MAX_VALUE).build();
    helper.stage(newer).assertFailed(ErrorCode.BUSY);
    group.awaitExactCopy(node, 3);
  }

  @Test
  void refusesWhatNoVolumeCanTake() throws Exception {
    BlockRef ref = group.ref(3);
    helper.stage(ref.toBuilder().setBytes(1L << 60).build()).assertFailed(ErrorCode.DISK);
    helper.stage(ref.toBuilder().setBytes(-1).build()).assertFailed(ErrorCode.INVALID_ARGUMENT);
    helper.stage(ref.toBuilder().setPool("BP-other").build()).assertFailed(ErrorCode.NOT_FOUND);
    helper
        .stage(ref, Placement.newBuilder().setStorageType("ARCHIVE"))
        .assertFailed(ErrorCode.DISK);
    helper
        .stage(ref, Placement.newBuilder().setStorageType("TAPE"))
        .assertFailed(ErrorCode.INVALID_ARGUMENT);
    group.assertHoldsOnly(node);
    assertEquals(0, status.getOpenHandles());
  }

  @ParameterizedTest(name = "file {0} changed by {1} bytes")
  @CsvSource({"0, -1", "0, 1", "1, -4", "1, 4", "1, -1000000"})
  void sealRefusesAFileOfTheWrongLength(int file, int change) throws Exception {
    FakeHelper.Reply staged = helper.stage(group.ref(3));
    List<Path> files = group.files(node, 3);
    group.fill(staged, 3);
    try (RandomAccessFile wrong = new RandomAccessFile(files.get(file).toFile(), "rw")) {
      wrong.setLength(Math.max(0, wrong.length() + change));
    }
    helper.seal(staged.handle()).assertFailed(ErrorCode.INVALID_ARGUMENT);
    assertGone(files);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void sealRefusesAFileThatWasReplaced(int file) throws Exception {
    FakeHelper.Reply staged = helper.stage(group.ref(3));
    List<Path> files = group.files(node, 3);
    group.fill(staged, 3);
    Files.delete(files.get(file));
    Files.copy(group.originalFiles(3).get(file), files.get(file));
    helper.seal(staged.handle()).assertFailed(ErrorCode.NOT_FOUND);
    assertGone(files);
  }

  @Test
  void hdds15791WritesAfterExpiryNeverBecomeABlock() throws Exception {
    FakeHelper.Reply stalled = helper.stage(group.ref(3));
    List<Path> files = group.files(node, 3);
    Files.write(stalled.files().get(0), new byte[1000]);
    ((ReplicaInPipeline) group.replica(node, 3)).stopWriter(Await.LIMIT_MS);
    assertGone(files);

    group.fill(stalled, 3);
    helper.seal(stalled.handle()).assertFailed(ErrorCode.NOT_FOUND);
    assertGone(files);

    FakeHelper.Reply fresh = helper.stage(group.ref(3));
    group.fill(fresh, 3);
    Files.write(stalled.files().get(0), new byte[1000]);
    helper.seal(stalled.handle()).assertFailed(ErrorCode.NOT_FOUND);
    helper.seal(fresh.handle()).assertSucceeded();
    group.awaitExactCopy(node, 3);
  }

  @Test
  void neverTouchesAReplicaThatAnotherWriterMade() throws Exception {
    FakeHelper.Reply staged = helper.stage(group.ref(3));
    group.fill(staged, 3);
    ExtendedBlock block = group.internal(3);
    ((ReplicaInPipeline) group.replica(node, 3)).releaseAllBytesReserved();
    node.getFSDataset().unfinalizeBlock(block);
    try (ReplicaHandler other =
        node.getFSDataset().createTemporary(StorageType.DISK, null, block, false)) {
      helper.seal(staged.handle()).assertFailed(ErrorCode.NOT_FOUND);
      assertSame(other.getReplica(), group.replica(node, 3));
      assertEquals(0, Files.size(group.files(node, 3).get(0)));
      other.getReplica().releaseAllBytesReserved();
      node.getFSDataset().unfinalizeBlock(block);
    }
  }

  @Test
  void handlesEndWithTheirConnection() throws Exception {
    FakeHelper.Reply staged = helper.stage(group.ref(3));
    List<Path> files = group.files(node, 3);
    group.fill(staged, 3);
    helper.hangUp();
    Await.until("it attaches again", () -> helper.hellos.get() == 2 && status.isAttached());
    helper.seal(staged.handle()).assertFailed(ErrorCode.NOT_FOUND);
    Await.until("the block is removed", () -> status.getOpenHandles() == 0);
    assertGone(files);
  }

  private void assertGone(List<Path> files) throws Exception {
    group.assertHoldsOnly(node);
    files.forEach(file -> assertFalse(Files.exists(file), file.toString()));
    assertFalse(group.isReported(node, 3));
    assertEquals(0, DataNodes.reservedBytes(node));
  }
}
