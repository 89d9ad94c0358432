package io.stripeline.hdfs;

import static org.apache.hadoop.test.MetricsAsserts.getLongCounter;
import static org.apache.hadoop.test.MetricsAsserts.getMetrics;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.archive.Jobs;
import io.stripeline.hdfs.client.StripelineFileSystem;
import io.stripeline.hdfs.drafts.Step;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSStripedInputStream;
import org.apache.hadoop.hdfs.DFSStripedOutputStream;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** hflush, hsync and append. */
@SuppressWarnings("try") // Hooks are only closed, and some streams are closed early.
class FlushTest extends WriteFixture {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, CELL + 1, 2 * GROUP + 5})
  void readersSeeEveryFlushedByte(int beforeFirstFlush) throws Exception {
    long byHelpers = ReadCluster.count("writes.folded");
    long byStock = ReadCluster.count("writes.folded_by_stock");
    byte[] content = bytes(beforeFirstFlush);
    try (var out = (HdfsDataOutputStream) fs.create(file)) {
      assertTrue(out.hasCapability("hflush") && out.hasCapability("hsync"));
      out.write(content);
      out.hflush();
      assertShows(file, content);
      for (int count : new int[] {1, 511, GROUP, 3, GROUP + CELL}) {
        byte[] more = bytes(count);
        out.write(more);
        if (count % 2 == 0) {
          out.hsync();
        } else {
          out.hsync(EnumSet.of(HdfsDataOutputStream.SyncFlag.UPDATE_LENGTH));
        }
        content = join(content, more);
        assertEquals(content.length, out.getPos());
        assertShows(file, content);
        assertFalse(fs.isFileClosed(file));
      }
      assertEquals(List.of("file"), names(fs, folder));
      Await.until(
          "full tails are folded in", () -> stock.getFileStatus(file).getLen() >= 2 * GROUP);
    }
    assertSettled(file, content);
    assertEquals(byHelpers + 3, ReadCluster.count("writes.folded"));
    assertEquals(byStock, ReadCluster.count("writes.folded_by_stock"));
  }

  @Test
  void aLogTakesTheSpaceOfAStockFile() throws Exception {
    byte[] content = bytes(3 * GROUP + CELL + 7);
    try (var out = fs.create(file)) {
      for (int at = 0; at < content.length; at += CELL / 2) {
        out.write(content, at, Math.min(CELL / 2, content.length - at));
        out.hsync();
      }
    }
    assertSettled(file, content);
    Path plain = new Path(folder + "-plain");
    create(plain, content.length);
    assertEquals(
        stock.getContentSummary(plain).getSpaceConsumed(),
        stock.getContentSummary(folder).getSpaceConsumed());
  }

  @Test
  void aStreamThatNeverFlushesMakesNoCallOfItsOwn() throws Exception {
    byte[] content = bytes(2 * GROUP);
    long before = namespaceCalls();
    try (var out = fs.create(file)) {
      out.write(content);
    }
    assertEquals(before, namespaceCalls());
    assertEquals(List.of(), stock.listXAttrs(file));
    assertSettled(file, content);
  }

  private static long namespaceCalls() {
    var metrics = getMetrics("RpcDetailedActivityForPort" + cluster.hdfs.getNameNodePort());
    return Stream.of("GetXAttrsNumOps", "GetFileInfoNumOps", "MkdirsNumOps")
        .mapToLong(name -> getLongCounter(name, metrics))
        .sum();
  }

  @Test
  void outsideAWritableDirectoryItIsStock() throws Exception {
    assertEquals(0, tool("", "writable", folder, "--off").status());
    byte[] content = bytes(100);
    try (var out = fs.create(file)) {
      out.write(content, 0, 50);
      assertFalse(out.hasCapability("hsync"));
      out.hsync();
      ((DFSStripedOutputStream) out.getWrappedStream()).write(content, 50, 50);
      assertEquals(List.of("file"), names(stock, folder));
    }
    assertSettled(file, content);
    assertRefused("not supported", () -> fs.append(file));
    assertRefused("stripeline writable", () -> fs.openForOverwrite(file));
  }

  @Test
  void closingTheFileSystemClosesItsStreams() throws Exception {
    byte[] content = bytes(100);
    Path unflushed = new Path(folder + "-unflushed");
    try (FileSystem other = connect(conf())) {
      other.create(unflushed).write(content);
      var out = other.create(file);
      out.hflush();
      out.write(content);
    }
    assertSettled(file, content);
    assertArrayEquals(content, read(stock, unflushed));
  }

  @Test
  void manyAppendsDoNotUseUpTheGroups() throws Exception {
    byte[] content = create(file, GROUP + 11);
    int most = 0;
    for (int round = 0; round < 70; round++) {
      content = appended(content);
      most = Math.max(most, groups(file).size());
    }
    assertSettled(file, content);
    assertEquals(65, most);
    assertEquals(8, groups(file).size());
  }

  @Test
  void uncheckedFailureOfAMergeDoesNotFailAnAppend() throws Exception {
    byte[] content = create(file, GROUP + 11);
    try (var fault = failingAt(Step.LEASED, IllegalStateException::new)) {
      for (int round = 0; round < 64; round++) {
        content = appended(content);
      }
    }
    assertSettled(file, content);
    assertEquals(66, groups(file).size());
    assertSettled(file, appended(content));
    assertEquals(2, groups(file).size());
  }

  private byte[] appended(byte[] content) throws IOException {
    byte[] more = bytes(11);
    try (var out = fs.append(file)) {
      assertEquals(content.length, out.getPos());
      out.write(more);
    }
    return join(content, more);
  }

  @Test
  void withoutHelpersCloseStillGivesAWholeFile() throws Exception {
    long before = ReadCluster.count("writes.folded_by_stock");
    byte[] content = bytes(GROUP + 9);
    try (FileSystem alone = connect(withoutHelpers());
        var out = alone.create(file)) {
      out.write(content);
      out.hsync();
      assertShows(file, content);
    }
    assertSettled(file, content);
    assertEquals(before + 2, ReadCluster.count("writes.folded_by_stock"));
  }

  @Test
  void threadsFlushWhileTailsEnd() throws Exception {
    byte[] content = bytes(3 * GROUP);
    AtomicBoolean done = new AtomicBoolean();
    try (var out = fs.create(file)) {
      var flusher =
          new FutureTask<>(
              () -> {
                while (!done.get()) {
                  out.hflush();
                }
                return null;
              });
      new Thread(flusher).start();
      for (int at = 0; at < content.length; at += 4096) {
        out.write(content, at, 4096);
        out.hflush();
      }
      done.set(true);
      flusher.get();
    }
    assertSettled(file, content);
  }

  @Test
  void thereIsOneWriterAtATime() throws Exception {
    byte[] content = bytes(100);
    var out = fs.create(file);
    out.write(content);
    out.hsync();
    try (StripelineFileSystem other = connect(conf())) {
      assertThrows(AlreadyBeingCreatedException.class, () -> other.append(file));
      assertThrows(AlreadyBeingCreatedException.class, () -> fs.append(file));
      assertThrows(AlreadyBeingCreatedException.class, () -> other.openForOverwrite(file));
      assertTrue(
          tool("", "commit", file)
              .list("failed", "reason")
              .get(file.toString())
              .contains("--recover"));
      assertRefused("stripeline commit", () -> other.getFileChecksum(file));
      assertTrue(other.recoverLease(file));
    }
    assertSettled(file, content);
    assertThrows(
        IOException.class,
        () -> {
          out.write(1);
          out.hsync();
        });
    assertThrows(IOException.class, out::close);
    assertSettled(file, content);
  }

  @Test
  void theNextWriterFinishesWhatADeadOneLeft() throws Exception {
    byte[] content = bytes(100);
    var out = fs.create(file);
    out.write(content);
    out.hsync();
    cluster.hdfs.setLeasePeriod(0, TimeUnit.HOURS.toMillis(1));
    try (FileSystem other = connect(conf());
        var next = other.append(file)) {
      cluster.hdfs.setLeasePeriod(TimeUnit.MINUTES.toMillis(1), TimeUnit.HOURS.toMillis(1));
      next.write(content);
    }
    assertSettled(file, join(content, content));
  }

  @Test
  void aTailThatAStockAppendHasOvertakenIsKeptAndReported() throws Exception {
    byte[] flushed = bytes(100);
    byte[] theirs = bytes(100);
    var out = fs.create(file);
    out.write(flushed);
    out.hsync();
    var flags = EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK);
    try (var intruder = stock.append(file, flags, 4096, null)) {
      intruder.write(theirs);
    }
    assertRefused("no longer follow its end", () -> fs.open(file));
    assertEquals(100, fs.getFileStatus(file).getLen());
    assertRefused("_stripeline-tail-", out::close);
    assertArrayEquals(theirs, read(fs, file));
    assertEquals(2, stock.listStatus(folder).length);
    assertArrayEquals(flushed, read(stock, stock.listStatus(folder)[0].getPath()));
  }

  @Test
  void anOpenReaderGoesOnAfterItsTailIsFoldedIn() throws Exception {
    byte[] content = bytes(CELL);
    var out = fs.create(file);
    out.write(content);
    out.hflush();
    try (var in = fs.open(file)) {
      assertEquals(content.length, fs.getFileBlockLocations(file, 0, CELL)[0].getLength());
      assertEquals(
          content.length, fs.listLocatedStatus(folder).next().getBlockLocations()[0].getLength());
      out.close();
      cluster.carryOutDeletions();
      assertArrayEquals(content, in.readAllBytes());
      assertTrue(((HdfsDataInputStream) in).getWrappedStream() instanceof DFSStripedInputStream);
    }
  }

  @Test
  void underAQuotaNothingIsOvercharged() throws Exception {
    stock.setQuota(folder, HdfsConstants.QUOTA_DONT_SET, 100L * GROUP);
    byte[] content = create(file, GROUP);
    byte[] more = bytes(2 * GROUP + 5);
    long byStock = ReadCluster.count("writes.rewritten_by_stock");
    try (var out = fs.append(file)) {
      out.write(more);
      out.hsync();
      assertShows(file, join(content, more));
    }
    assertSettled(file, join(content, more));
    assertEquals(byStock, ReadCluster.count("writes.rewritten_by_stock"));
    long consumed = stock.getContentSummary(folder).getSpaceConsumed();
    assertEquals(consumed, stock.getQuotaUsage(folder).getSpaceConsumed());

    stock.setQuota(folder, HdfsConstants.QUOTA_DONT_SET, consumed + GROUP);
    assertRefused("under a quota", () -> fs.append(file));
    assertRefused("under a quota", () -> fs.openForOverwrite(file));
    assertSettled(file, join(content, more));
  }

  @Test
  void aStreamStopsWhileItsQuotaStillHasRoomToCloseIt() throws Exception {
    stock.setQuota(folder, HdfsConstants.QUOTA_DONT_SET, 25L * GROUP);
    var written = new ByteArrayOutputStream();
    try (var out = fs.create(file)) {
      out.hflush();
      assertRefused(
          "under a quota",
          () -> {
            for (int round = 0; round < 100; round++) {
              byte[] more = bytes(GROUP / 2);
              out.write(more);
              written.write(more);
            }
          });
    }
    assertTrue(written.size() >= 3 * GROUP);
    assertSettled(file, written.toByteArray());
  }

  @Test
  void aSnapshotKeepsWhatWasFlushed() throws Exception {
    stock.allowSnapshot(folder);
    byte[] content = bytes(100);
    try (var out = fs.create(file);
        AutoCloseable hook = Jobs.at("SEGMENT_PLACED", () -> stock.createSnapshot(folder, "s"))) {
      out.write(content);
      out.close();
      try (var more = fs.append(file)) {
        more.write(content);
      }
    }
    assertSettled(file, join(content, content));
    assertShows(new Path(folder, ".snapshot/s/file"), join(content, content));
  }

  @Test
  void whatIsNotSafeIsRefusedAndTheStreamStaysAsItWas() throws Exception {
    Path zone = new Path(folder, "zone");
    stock.mkdirs(zone);
    stock.createEncryptionZone(zone, "key");
    assertTrue(tool("", "writable", zone).err().contains("encryption zone"));
    assertFlushRefused(
        fs.create(new Path(zone, "file")), new Path(zone, "file"), "encryption zone");
    assertRefused("encryption zone", () -> fs.append(new Path(zone, "file")));
    assertFlushRefused(fs.createFile(file).blockSize(BLOCK + 512).build(), file, "cell size");

    Configuration limited = conf();
    limited.setInt("dfs.namenode.fs-limits.max-blocks-per-file", 2);
    byte[] content = create(file, GROUP);
    try (FileSystem other = connect(limited)) {
      try (var out = other.append(file)) {
        assertRefused("limit of 2 groups", () -> out.write(new byte[GROUP + 1]));
        out.write(content);
      }
      assertRefused("limit of 2 groups", () -> other.append(file));
    }
    assertArrayEquals(join(content, content), read(stock, file));
  }

  private void assertFlushRefused(FSDataOutputStream out, Path path, String words)
      throws Exception {
    byte[] content = bytes(100);
    try (out) {
      out.write(content);
      assertFalse(out.hasCapability("hflush"));
      assertRefused(words, out::hflush);
    }
    assertArrayEquals(content, read(stock, path));
  }

  @Test
  void noFlushSucceedsAfterHadoopsStreamHasFailed() throws Exception {
    stock.setQuota(folder, HdfsConstants.QUOTA_DONT_SET, 6 * BLOCK);
    var out = fs.create(file);
    assertThrows(IOException.class, () -> out.write(bytes(3 * GROUP)));
    stock.setQuota(folder, HdfsConstants.QUOTA_DONT_SET, HdfsConstants.QUOTA_RESET);
    assertRefused("failed write", out::hsync);
    assertRefused("failed write", () -> out.write(0));
    assertRefused("failed write", out::close);
    assertEquals(List.of("file"), names(stock, folder));
  }

  @Test
  void noFlushSucceedsAfterTheBytesHeldBackWereRefused() throws Exception {
    Configuration conf = conf();
    conf.setInt("dfs.namenode.fs-limits.max-blocks-per-file", 1);
    try (var limited = connect(conf)) {
      var out = limited.create(file);
      out.write(bytes(GROUP + 1));
      assertRefused("limit of 1 groups", out::hsync);
      assertRefused("limit of 1 groups", out::hsync);
      assertRefused("limit of 1 groups", out::close);
    }
  }

  @Test
  void uncheckedFailureOfHadoopsStreamBreaksEveryFlush() throws Exception {
    FSDataOutputStream out = fs.create(file);
    out.write(bytes((1 << 20) + 5));
    var open = (Map<?, ?>) FieldUtils.readField(fs.getClient(), "filesBeingWritten", true);
    for (Object stream : open.values()) {
      FieldUtils.writeField(stream, "encoder", null, true);
    }
    for (Executable call : List.<Executable>of(out::hflush, out::hsync, out::close)) {
      String message = assertThrows(IOException.class, call).getMessage();
      assertTrue(message.contains("NullPointerException"), message);
    }
  }

  @Test
  void uncheckedFailureToPassOnHeldBytesBreaksTheStream() throws Exception {
    FSDataOutputStream out = fs.create(file);
    out.write(bytes(5));
    var open = (Map<?, ?>) FieldUtils.readField(fs.getClient(), "filesBeingWritten", true);
    Object stream = open.values().iterator().next();
    Object buffer = FieldUtils.readField(stream, "buf", true);
    FieldUtils.writeField(stream, "buf", null, true);
    assertThrows(NullPointerException.class, () -> out.write(bytes(1 << 20)));
    FieldUtils.writeField(stream, "buf", buffer, true);
    for (Executable call : List.<Executable>of(() -> out.write(1), out::hsync, out::close)) {
      assertRefused("NullPointerException", call);
    }
  }
}
