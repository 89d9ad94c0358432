package io.stripeline.hdfs;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.stripeline.client.ErrorCode;
import io.stripeline.wire.BlockRef;
import io.stripeline.wire.Placement;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.apache.hadoop.hdfs.server.datanode.DataNodeTestUtils;
import org.apache.hadoop.util.VersionInfo;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mockito.Mockito;

/** Lending finished replicas to the helper. */
class SourceTest extends FakeHelperFixture {
  @BeforeEach
  void attachToAHolder() throws Exception {
    node = group.holders.get(0);
    attach();
  }

  @Test
  void lendsReadOnlyFilesAndHoldsTheVolumeUntilRelease() throws Exception {
    FakeHelper.Reply opened = helper.open(group.ref(0));
    long handle = opened.handle();
    for (int i = 0; i < 2; i++) {
      Path lent = opened.files().get(i);
      assertArrayEquals(
          Files.readAllBytes(group.originalFiles(0).get(i)), Files.readAllBytes(lent));
      // A descriptor's link in /proc shows the mode that it was opened with.
      var mode = Files.getPosixFilePermissions(lent, LinkOption.NOFOLLOW_LINKS);
      assertFalse(mode.contains(PosixFilePermission.OWNER_WRITE));
    }
    assertEquals(group.replica(node, 0).getStorageUuid(), opened.message().getFiles().getVolume());
    assertEquals(1, DataNodes.volumeReferences(node));
    helper.release(handle).assertSucceeded();
    assertEquals(0, DataNodes.volumeReferences(node));
    helper.release(handle).assertSucceeded();
  }

  @Test
  void releasesEveryHandleWhenTheHelperGoes() throws Exception {
    helper.open(group.ref(0)).handle();
    helper.open(group.ref(0)).handle();
    assertEquals(2, status.getOpenHandles());
    helper.close();
    Await.until("the volume is free", () -> DataNodes.volumeReferences(node) == 0);
    assertEquals(0, status.getOpenHandles());
  }

  @Test
  void requestThatDisagreesWithTheDatasetIsMerelyNotFound() throws Exception {
    BlockRef ref = group.ref(0);
    for (BlockRef.Builder wrong :
        List.of(
            ref.toBuilder().setBytes(ref.getBytes() + 1),
            ref.toBuilder().setBytes(ref.getBytes() - 1),
            ref.toBuilder().setGeneration(ref.getGeneration() + 1),
            ref.toBuilder().setGeneration(ref.getGeneration() - 1),
            ref.toBuilder().setId(ref.getId() + 1),
            ref.toBuilder().setPool("BP-other"))) {
      helper.open(wrong.build()).assertFailed(ErrorCode.NOT_FOUND);
    }
    helper.open(ref.toBuilder().setStore("plain").build()).assertFailed(ErrorCode.INVALID_ARGUMENT);
    assertEquals(0, log.count("as corrupt"));
    assertTrue(group.isReported(node, 0));
  }

  @ParameterizedTest(name = "file {0} cut to {1} bytes")
  @CsvSource({"1, -1", "0, 1000", "1, 11", "1, 3"})
  void missingChecksumsOrAShortFileIsReportedAsCorrupt(int file, int bytes) throws Exception {
    Path path = group.originalFiles(0).get(file);
    if (bytes < 0) {
      Files.delete(path);
    } else {
      try (RandomAccessFile damaged = new RandomAccessFile(path.toFile(), "rw")) {
        damaged.setLength(bytes);
      }
    }
    helper.open(group.ref(0)).assertFailed(ErrorCode.CORRUPT);
    awaitListed(false);
    assertTrue(Files.exists(group.originalFiles(0).get(0)));
  }

  @Test
  void blockWhoseDataIsGoneCountsAsDeletedAndCanBeRebuiltOnItsNode() throws Exception {
    List<Path> files = group.originalFiles(0);
    byte[][] contents = {Files.readAllBytes(files.get(0)), Files.readAllBytes(files.get(1))};
    Files.delete(files.get(0));
    helper.open(group.ref(0)).assertFailed(ErrorCode.NOT_FOUND);
    assertNull(group.replica(node, 0));
    awaitListed(false);
    assertEquals(0, log.count("as corrupt"));

    FakeHelper.Reply staged = helper.stage(group.ref(0), Placement.newBuilder());
    for (int i = 0; i < contents.length; i++) {
      Files.write(staged.files().get(i), contents[i]);
    }
    helper.seal(staged.handle()).assertSucceeded();
    awaitListed(true);
  }

  @Test
  void missingDataFileHasTheVolumeChecked() throws Exception {
    long lastCheck = node.getLastDiskErrorCheck();
    Files.delete(group.originalFiles(0).get(0));
    helper.open(group.ref(0)).assertFailed(ErrorCode.NOT_FOUND);
    Await.until("the disk is checked", () -> node.getLastDiskErrorCheck() > lastCheck);
  }

  @Test
  void blockWhoseDataIsAwayKeepsItsChecksumFile() throws Exception {
    assumeFalse(VersionInfo.getVersion().startsWith("3.3."), "Stock 3.3 deletes it too");
    List<Path> files = group.originalFiles(0);
    Files.delete(files.get(0));
    helper.open(group.ref(0)).assertFailed(ErrorCode.NOT_FOUND);
    awaitListed(false);
    Await.until("the dataset has dropped it", () -> group.replica(node, 0) == null);
    assertTrue(Files.exists(files.get(1)));
  }

  @Test
  void corruptionThatTheHelperFindsIsReported() throws Exception {
    helper.release(helper.open(group.ref(0)).handle(), ErrorCode.CORRUPT).assertSucceeded();
    awaitListed(false);
  }

  private void awaitListed(boolean isListed) throws Exception {
    Await.until(
        "the NameNode knows",
        () -> {
          DataNodeTestUtils.triggerHeartbeat(node);
          return group.isReported(node, 0) == isListed;
        });
  }

  @Test
  void diskErrorHasTheVolumeChecked() throws Exception {
    long lastCheck = node.getLastDiskErrorCheck();
    helper.release(helper.open(group.ref(0)).handle(), ErrorCode.DISK).assertSucceeded();
    Await.until("the disk is checked", () -> node.getLastDiskErrorCheck() > lastCheck);
    assertEquals(0, log.count("as corrupt"));
  }

  @Test
  void hungVolumeStallsOnlyItsOwnCalls() throws Exception {
    FakeHelper.Reply staged =
        helper.stage(group.ref(1), Placement.newBuilder().setStorageType("SSD"));
    group.fill(staged, 1);
    helper.seal(staged.handle()).assertSucceeded();
    // Opening a FIFO hangs until it has a writer.
    Path fifo = group.originalFiles(0).get(0);
    Files.delete(fifo);
    assertEquals(0, new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor());

    int capacity = SourceLender.VOLUME_THREADS + SourceLender.VOLUME_QUEUE;
    List<CompletableFuture<FakeHelper.Reply>> stalled = new ArrayList<>();
    for (int i = 0; i < capacity + 5; i++) {
      stalled.add(helper.startOpen(group.ref(0)));
    }
    Await.until(
        "the excess is refused", () -> stalled.stream().filter(c -> c.isDone()).count() >= 5);
    helper.release(helper.open(group.ref(1)).handle()).assertSucceeded();
    int pings = helper.pings.get();
    Await.until("pings go on", () -> helper.pings.get() > pings);
    List<FakeHelper.Reply> early =
        stalled.stream().filter(c -> c.isDone()).map(CompletableFuture::join).toList();
    early.forEach(reply -> reply.assertFailed(ErrorCode.BUSY));
    assertEquals(5, early.size());

    RandomAccessFile writer = new RandomAccessFile(fifo.toFile(), "rw");
    try {
      CompletableFuture.allOf(stalled.toArray(new CompletableFuture<?>[0]))
          .get(Await.LIMIT_MS, MILLISECONDS);
    } finally {
      Files.delete(fifo);
      writer.close();
    }
  }

  @Test
  @SuppressWarnings("unchecked")
  void shortageOfThreadsIsAnsweredAndKeepsNoVolume() throws Exception {
    ExecutorService exhausted = Mockito.mock(ExecutorService.class);
    Mockito.doThrow(new OutOfMemoryError("unable to create native thread"))
        .when(exhausted)
        .execute(Mockito.any());
    Object lender =
        DataNodes.field(DataNodes.field(status, "blocks", Object.class), "sources", Object.class);
    Map<String, ExecutorService> pools = DataNodes.field(lender, "volumes", Map.class);
    DataNodes.volumes(node).forEach(volume -> pools.put(volume.getStorageID(), exhausted));
    helper.open(group.ref(0)).assertFailed(ErrorCode.BUSY);
    assertEquals(0, DataNodes.volumeReferences(node));
  }
}
