package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.archive.Jobs;
import io.stripeline.hdfs.client.StripelineFileSystem;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.writes.CommitReport;
import io.stripeline.hdfs.writes.Overwriter;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.zip.CRC32;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.AclStatus;
import org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.LocalReplica;
import org.apache.hadoop.io.IOUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Positional writes, and their commits. */
@SuppressWarnings("try") // Hooks are only closed, and some streams are closed early.
@Tag("thorough")
class OverwriteTest extends WriteFixture {
  @Test
  void seededWritesMatchAModelAndAFreshEncode() throws Exception {
    byte[] model = create(file, 3 * GROUP + CELL + 17);
    try (Overwriter writer = fs.openForOverwrite(file)) {
      for (int round = 0; round < 4; round++) {
        byte[] committed = model.clone();
        for (int write = 0; write < 1 + 5 * round; write++) {
          int count = 1 + random.nextInt(write % 4 == 3 ? 2 * BLOCK : 5000);
          overwrite(writer, model, random.nextInt(model.length - count), count);
        }
        overwrite(writer, model, model.length - 1 - round, 1);
        assertShows(file, model);
        assertArrayEquals(committed, read(stock, file));
        CommitReport report = writer.commit();
        assertEquals(0, report.copiedBytes());
        assertTrue(report.rewrittenBytes() > 0);
        assertArrayEquals(model, read(stock, file));
        assertThrows(AlreadyBeingCreatedException.class, () -> fs.append(file));
      }
    }
    assertSettled(file, model);
    Path fresh = new Path(folder + "-fresh");
    try (var out = stock.create(fresh)) {
      out.write(model);
    }
    assertEquals(blockChecksums(fresh), blockChecksums(file));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void uncheckedFailureOfAStripedReadBreaksTheWriterAndLeavesNoDraft(boolean hasHelpers)
      throws Exception {
    byte[] model = create(file, GROUP);
    Configuration conf = hasHelpers ? conf() : withoutHelpers();
    conf.set("io.erasurecode.codec.rs.rawcoders", "absent");
    try (StripelineFileSystem broken = connect(conf);
        Overwriter writer = broken.openForOverwrite(file)) {
      overwrite(writer, model, 7, 100);
      assertCommitBreaks(writer, "IllegalArgumentException");
    }
    assertNoStripedDraft();
    assertEquals(0, tool("", "commit", file, "--recover").status());
    assertSettled(file, model);
  }

  @ParameterizedTest
  @EnumSource(names = {"LEASED", "SWAPPED", "UNMARKED"})
  void uncheckedFailureLateInACommitBreaksTheWriterAndLosesNothing(Step step) throws Exception {
    byte[] model = create(file, GROUP);
    try (Overwriter writer = fs.openForOverwrite(file);
        var fault = failingAt(step, IllegalStateException::new)) {
      overwrite(writer, model, 7, 100);
      assertCommitBreaks(writer, "unforeseen");
    }
    assertShows(file, model);
    assertTrue(stock.isFileClosed(file));
    overwrite(file, model, 50, 100);
    assertEquals(0, tool("", "commit", folder).status());
    assertSettled(file, model);
  }

  @Test
  void errorWithinAWriteBreaksTheWriter() throws Exception {
    byte[] model = create(file, GROUP);
    overwrite(file, model, 7, 100);
    try (Overwriter writer = fs.openForOverwrite(file)) {
      try (var fault = failingAt(Step.LOG_CREATED, OutOfMemoryError::new)) {
        assertThrows(OutOfMemoryError.class, () -> writer.write(0, bytes(9), 0, 9));
      }
      assertCommitBreaks(writer, "unforeseen");
    }
    assertEquals(0, tool("", "commit", file).status());
    assertSettled(file, model);
  }

  private static void assertCommitBreaks(Overwriter writer, String cause) {
    for (Executable call :
        List.<Executable>of(writer::commit, () -> writer.write(0, new byte[1], 0, 1))) {
      String message = assertThrows(IOException.class, call).getMessage();
      assertTrue(message.contains(cause), message);
    }
  }

  private static List<String> blockChecksums(Path path) throws IOException {
    List<String> sums = new ArrayList<>();
    for (LocatedBlock group : groups(path)) {
      for (int index = 0; index < 5; index++) {
        ExtendedBlock block = new ExtendedBlock(group.getBlock());
        block.setBlockId(block.getBlockId() + index);
        for (DataNode node : cluster.datanodes()) {
          if (Blocks.replicaOf(node, block) instanceof LocalReplica replica) {
            CRC32 crc = new CRC32();
            crc.update(Files.readAllBytes(replica.getBlockFile().toPath()));
            crc.update(Files.readAllBytes(replica.getMetaFile().toPath()));
            sums.add(index + ":" + crc.getValue());
          }
        }
      }
    }
    return sums;
  }

  @Test
  void onlyChangedBlocksAreRewritten() throws Exception {
    byte[] model = create(file, 3 * GROUP);
    overwrite(file, model, GROUP + 100, 4096);
    CommitReport report = fs.commit(file, false);
    assertEquals(4096, report.overwrittenBytes());
    assertEquals(3 * BLOCK, report.rewrittenBytes());
    assertTrue(report.sentBytes() <= 3 * 4096);
    assertSettled(file, model);
    assertNull(fs.commit(file, false));
  }

  @Test
  void theCommandsWriteAndCommit() throws Exception {
    byte[] model = create(file, 5000);
    assertEquals(5, tool("hello", "write", file, "--offset=4KiB").json().get("bytes").asInt());
    assertEquals(0, tool("J", "write", file, "--offset=4096").status());
    System.arraycopy("Jello".getBytes(StandardCharsets.UTF_8), 0, model, 4096, 5);
    assertTrue(tool("hello", "write", file, "--offset=4996").err().contains("passes the end"));
    assertTrue(tool("", "write", file, "--offset=5001").err().contains("passes the end"));
    assertEquals(2, tool("x", "write", file, "--offset=soon").status());
    assertTrue(
        tool("x", "write", folder, "--offset=0").err().contains("not an erasure-coded file"));
    assertShows(file, model);
    assertEquals(
        Map.of(file.toString(), "5"),
        tool("", "commit", folder).list("committed", "overwritten_bytes"));
    assertSettled(file, model);
  }

  @Test
  void aFullLogIsCommittedUnasked() throws Exception {
    byte[] model = create(file, GROUP);
    byte[] atTheLimit;
    try (Overwriter writer = fs.openForOverwrite(file)) {
      assertThrows(EOFException.class, () -> writer.write(GROUP - 1, new byte[2], 0, 2));
      for (int write = 0; write < 4096; write++) {
        overwrite(writer, model, 100 * write, 3);
      }
      atTheLimit = model.clone();
      overwrite(writer, model, 0, 1000);
    }
    assertArrayEquals(atTheLimit, read(stock, file));
    assertShows(file, model);
  }

  @Test
  void withoutHelpersTheClientCommits() throws Exception {
    byte[] model = create(file, GROUP + 5);
    try (StripelineFileSystem alone = connect(withoutHelpers());
        Overwriter writer = alone.openForOverwrite(file)) {
      overwrite(writer, model, GROUP - 3, 6);
      assertEquals(model.length, writer.commit().copiedBytes());
    }
    assertSettled(file, model);
  }

  @Test
  void anAppendCommitsOverwritesFirst() throws Exception {
    byte[] model = create(file, 1000);
    overwrite(file, model, 10, 10);
    try (var out = fs.append(file)) {
      out.write(model);
    }
    assertSettled(file, join(model, model));
  }

  @Test
  void aCommitKeepsTheAttributesAndSnapshots() throws Exception {
    byte[] before = create(file, GROUP);
    stock.setOwner(file, "ann", "staff");
    stock.modifyAclEntries(file, AclEntry.parseAclSpec("user:bob:r--,other::---", true));
    stock.setXAttr(file, "user.colour", new byte[] {1});
    stock.setStoragePolicy(file, "HOT");
    AclStatus acl = stock.getAclStatus(file);
    stock.allowSnapshot(folder);
    stock.createSnapshot(folder, "before");
    byte[] model = before.clone();
    overwrite(file, model, 5, 5);
    stock.createSnapshot(folder, "pending");
    fs.commit(file, false);
    assertSettled(file, model);
    assertEquals(acl, stock.getAclStatus(file));
    assertEquals(List.of("user.colour"), fs.listXAttrs(file));
    assertEquals(Set.of("user.colour"), fs.getXAttrs(file).keySet());
    assertShows(new Path(folder, ".snapshot/before/file"), before);
    assertShows(new Path(folder, ".snapshot/pending/file"), model);
    assertRefused(
        "read-only", () -> fs.openForOverwrite(new Path(folder, ".snapshot/before/file")));
  }

  @Test
  void aReaderThatIsOpenAcrossACommitGoesOnInTheCopy() throws Exception {
    byte[] model = create(file, 2 * GROUP);
    for (int commit = 0; commit < 2; commit++) {
      try (var in = fs.open(file)) {
        overwrite(file, model, GROUP, 10);
        fs.commit(file, false);
        cluster.carryOutDeletions();
        assertArrayEquals(model, in.readAllBytes());
      }
    }
    try (var in = fs.open(file)) {
      create(file, model.length);
      cluster.carryOutDeletions();
      assertThrows(IOException.class, in::readAllBytes);
    }
  }

  @Test
  void aStockAppendDuringACommitIsNotLost() throws Exception {
    byte[] model = create(file, 1000);
    overwrite(file, model, 0, 10);
    Jobs.Action append =
        () -> {
          try (var out =
              stock.append(file, EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK), 4096, null)) {
            out.write(7);
          }
        };
    try (AutoCloseable hook = Jobs.at("COPY_CHECKED", append)) {
      assertRefused("commit again", () -> fs.commit(file, false));
    }
    fs.commit(file, false);
    assertSettled(file, join(model, new byte[] {7}));
  }

  @Test
  void aSweepDuringACommitLeavesTheNextFolderAlone() throws Exception {
    byte[] model = create(file, 1000);
    try (Overwriter writer = fs.openForOverwrite(file);
        AutoCloseable hook = Jobs.at("LEASED", () -> fs.writes().sweep(folder.toString(), false))) {
      overwrite(writer, model, 0, 10);
      writer.commit();
      overwrite(writer, model, 5, 10);
    }
    assertShows(file, model);
  }

  @Test
  void restoreLeavesAFileWithPendingWritesAlone() throws Exception {
    overwrite(file, create(file, GROUP), 0, 1);
    assertEquals(
        "pending_writes",
        tool("", "restore", file, "--yes").list("skipped", "code").get(file.toString()));
  }

  /** The writer stands still at a step while another takes over, and then goes on. */
  @ParameterizedTest
  @CsvSource({
    "append, LOCKED", "append, FOLDER_MARKED", "append, TAIL_CREATED", "append, TAIL_ENDED",
    "append, GROUP_MADE", "append, SEGMENT_MADE", "append, SEGMENT_PLACED", "append, FOLD_CHECKED",
    "append, FOLDED", "append, TAIL_REMOVED", "append, UNMARKED", "overwrite, LOG_CREATED",
    "overwrite, LOGGED", "overwrite, BATCH_WRITTEN", "overwrite, COPY_CHECKED", "overwrite, LEASED",
    "overwrite, LEASE_CHECKED", "overwrite, SWAPPED"
  })
  void aWriterThatIsPushedAsideHarmsNothing(String kind, String step) throws Exception {
    byte[] before = create(file, 1000);
    byte[] news = bytes(100);
    byte[] after =
        kind.equals("append")
            ? join(before, news)
            : join(news, Arrays.copyOfRange(before, 100, 1000));
    AtomicBoolean acknowledged = new AtomicBoolean();
    AtomicReference<byte[]> settled = new AtomicReference<>();
    Jobs.Action takeOver =
        () -> {
          assertEquals(0, tool("", "commit", folder, "--recover").status());
          byte[] found = read(stock, file);
          assertTrue(
              Arrays.equals(after, found) || (!acknowledged.get() && Arrays.equals(before, found)));
          try (FileSystem other = connect(conf());
              var out = other.append(file)) {
            out.write(7);
          }
          settled.set(join(found, new byte[] {7}));
        };
    try (AutoCloseable hook = Jobs.at(step, takeOver)) {
      boolean wasTold = tryToWrite(kind, news, acknowledged);
      assertTrue(!wasTold || Arrays.equals(join(after, new byte[] {7}), settled.get()));
    }
    assertEquals(0, tool("", "commit", folder, "--recover").status());
    assertSettled(file, settled.get());
  }

  /** Returns whether the write was acknowledged. */
  private boolean tryToWrite(String kind, byte[] news, AtomicBoolean acknowledged) {
    try {
      if (kind.equals("append")) {
        try (var out = fs.append(file)) {
          out.write(news);
          out.hsync();
          acknowledged.set(true);
        }
      } else {
        try (Overwriter writer = fs.openForOverwrite(file)) {
          writer.write(0, news, 0, news.length);
          acknowledged.set(true);
          writer.commit();
        }
      }
    } catch (IOException e) {
      System.out.println("The writer failed: " + e);
    }
    return acknowledged.get();
  }

  /** A file that is open when the stream is has only Hadoop's own stream beneath. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReadThatACommitCutsOffSkipsNoBytes(boolean isLeased) throws Exception {
    byte[] model = create(file, GROUP);
    overwrite(file, model, 0, 10);
    fs.commit(file, false);
    var lease =
        isLeased
            ? stock.append(file, EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK), 4096, null)
            : null;
    try (var in = fs.open(file)) {
      IOUtils.closeStream(lease);
      // Hadoop buffers the rest of this stripe, and has yet to open the group's other blocks.
      int start = 3 * CELL - 100;
      in.seek(start - 1);
      assertEquals(model[start - 1] & 0xff, in.read());
      overwrite(file, model, 0, 10);
      fs.commit(file, false);
      cluster.carryOutDeletions();
      byte[] found = new byte[4 * CELL];
      IOUtils.readFully(in, found, 0, found.length);
      assertArrayEquals(Arrays.copyOfRange(model, start, start + found.length), found);
    }
  }

  /** An open file that has never had a commit is read by Hadoop's stream alone. */
  @Test
  void aReadThatFailsForGoodLeavesThePositionWhereItWas() throws Exception {
    overwrite(file, create(file, GROUP), 0, 10);
    fs.commit(file, false);
    var lease = stock.append(file, EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK), 4096, null);
    try (var in = fs.open(file)) {
      IOUtils.closeStream(lease);
      in.seek(3 * CELL - 101);
      assertTrue(in.read() >= 0);
      stock.delete(file, false);
      cluster.carryOutDeletions();
      assertThrows(IOException.class, () -> in.read(ByteBuffer.allocate(4 * CELL)));
      try {
        assertEquals(GROUP - (3 * CELL - 100), in.available());
      } catch (IOException e) {
        assertTrue(e.getMessage().contains("closed"), e.getMessage()); // From Hadoop 3.4 on.
      }
    }
  }
}
