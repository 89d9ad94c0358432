package io.stripeline.hdfs;

import static io.stripeline.hdfs.ReadCluster.CELL;
import static io.stripeline.hdfs.ReadCluster.GROUP;
import static io.stripeline.hdfs.ReadCluster.STRIPE;
import static io.stripeline.hdfs.ReadCluster.count;
import static io.stripeline.hdfs.ReadCluster.pipelined;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Our file system on real helpers, judged by the bytes that were written. */
class DegradedReadTest {
  private static ReadCluster cluster;
  private static FileSystem fs;
  private static int files;

  private Path path;
  private byte[] content;

  @BeforeAll
  static void startCluster() throws Exception {
    cluster = new ReadCluster();
    fs = cluster.connect(cluster.conf());
  }

  @AfterAll
  static void stopCluster() throws Exception {
    fs.close();
    cluster.close();
  }

  private void write(String folder, int bytes) throws Exception {
    path = new Path(folder, "file-" + files++);
    content = cluster.write(path, bytes);
  }

  private void assertRange(int offset, byte[] found) {
    assertArrayEquals(
        Arrays.copyOfRange(content, offset, offset + found.length), found, "at " + offset);
  }

  private void assertPositional(FSDataInputStream in, int offset, int length) throws IOException {
    byte[] found = new byte[length];
    in.readFully(offset, found);
    assertRange(offset, found);
  }

  /** One of the four ways to read, with lengths of every order of magnitude. */
  private void assertRandomRead(FSDataInputStream in, Random random) throws IOException {
    int offset = random.nextInt(3) == 0 ? (int) in.getPos() : random.nextInt(content.length);
    int length = Math.min(content.length - offset, 1 + random.nextInt(1 << random.nextInt(21)));
    ByteBuffer buffer =
        random.nextBoolean()
            ? ByteBuffer.allocateDirect(length + 7)
            : ByteBuffer.allocate(length + 7);
    buffer.position(3).limit(3 + length);
    byte[] found = new byte[length];
    long before = in.getPos();
    int way = random.nextInt(4);
    if (way >= 2) {
      in.seek(offset);
    }
    switch (way) {
      case 0 -> in.readFully(offset, found);
      case 1 -> in.readFully(offset, buffer);
      case 2 -> in.readFully(found);
      default -> {
        while (buffer.hasRemaining()) {
          assertTrue(in.read(buffer) > 0);
        }
      }
    }
    if (way % 2 == 1) {
      assertFalse(buffer.hasRemaining());
      buffer.get(3, found);
    }
    assertRange(offset, found);
    assertEquals(way < 2 ? before : offset + length, in.getPos());
  }

  @ParameterizedTest
  @CsvSource({"/,0", "/,1", "/,2", "/,3", "/zone,1", "/zone,2", "/zone,3"})
  void randomRangesAreExact(String folder, int losses) throws Exception {
    Random random = new Random(losses);
    write(folder, GROUP + 2 * STRIPE + 3 * CELL + 17);
    assertEquals(folder.equals(ReadCluster.ZONE), fs.getFileStatus(path).isEncrypted());
    List<Integer> lost = new ArrayList<>(IntStream.range(0, 9).boxed().toList());
    do {
      Collections.shuffle(lost, random);
    } while (lost.get(0) >= 6);
    cluster.lose(path, lost.stream().limit(losses).mapToInt(index -> index).toArray());
    long before = pipelined();
    long remembered = count("fell_back.remembered");
    try (var in = fs.open(path)) {
      for (int i = 0; i < 200; i++) {
        assertRandomRead(in, random);
      }
    }
    assertEquals(losses > 0, pipelined() > before + 10);
    assertEquals(remembered, count("fell_back.remembered"));
  }

  @Test
  void stockGetsATrialAtShortReadsOfALostBlock() throws Exception {
    write("/", STRIPE);
    cluster.lose(path, 0);
    Configuration conf = cluster.conf();
    conf.unset("stripeline.client.stock.below.bytes");
    long pipelined = pipelined();
    long cheaper = count("fell_back.cheaper");
    try (FileSystem racing = cluster.connect(conf);
        var in = racing.open(path)) {
      for (int i = 0; i < 131; i++) {
        assertPositional(in, i, 100);
        assertPositional(in, CELL + i, 100);
      }
    }
    assertEquals(pipelined + 128, pipelined());
    assertEquals(cheaper + 3, count("fell_back.cheaper"));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, CELL - 1, CELL + 1, STRIPE})
  void shortFilesAreRebuiltToo(int bytes) throws Exception {
    write("/", bytes);
    cluster.lose(path, 0, 7);
    long before = pipelined();
    try (var in = fs.open(path)) {
      assertPositional(in, 0, Math.min(bytes, CELL + 1));
      assertEquals(-1, in.read(bytes, new byte[1], 0, 1));
    }
    assertEquals(before + 1, pipelined());
  }

  @Test
  void onlyTheRangeIsReadAndProgramsStillFindHadoopsClasses() throws Exception {
    write("/", 4 * STRIPE);
    cluster.lose(path, 1);
    long before = pipelined();
    try (var in = (HdfsDataInputStream) fs.open(path)) {
      assertPositional(in, STRIPE + CELL - 100, 300);
      assertEquals(300, in.getReadStatistics().getTotalBytesRead());
      in.seek(3 * STRIPE + CELL);
      assertEquals(content[3 * STRIPE + CELL], (byte) in.read());
      assertEquals(300 + CELL, in.getReadStatistics().getTotalBytesRead());
      assertEquals(content.length, in.getVisibleLength());
      assertInstanceOf(DFSInputStream.class, in.getWrappedStream());
    }
    assertEquals(before + 2, pipelined());
  }

  @Test
  void aCorruptBlockIsReadAroundAndReported() throws Exception {
    write("/", 2 * STRIPE);
    cluster.rot(path, 2, 3);
    long before = pipelined();
    try (var in = fs.open(path)) {
      assertPositional(in, 2 * CELL, 1000);
    }
    assertEquals(before + 1, pipelined());
    assertFalse(cluster.isListed(path, 2));
  }

  @ParameterizedTest
  @CsvSource({"0,6", "1,4"})
  void hdfs16544ASecondBadBlockDoesNotFailAScan(int first, int second) throws Exception {
    write("/", 5 * STRIPE + 5);
    cluster.rot(path, first, second);
    try (var in = fs.open(path)) {
      assertArrayEquals(content, in.readAllBytes());
    }
    assertFalse(cluster.isListed(path, first) || cluster.isListed(path, second));
  }

  @Test
  void hdfs16422SixteenThreadsShareAStream() throws Exception {
    write("/", 8 * STRIPE);
    cluster.lose(path, 3);
    long before = pipelined();
    var threads = Executors.newFixedThreadPool(16);
    try (var in = fs.open(path)) {
      List<Callable<Void>> readers = new ArrayList<>();
      for (int seed = 0; seed < 16; seed++) {
        Random random = new Random(seed);
        readers.add(
            () -> {
              for (int i = 0; i < 25; i++) {
                assertPositional(in, random.nextInt(6 * STRIPE), 1 + random.nextInt(STRIPE + CELL));
              }
              return null;
            });
      }
      for (var reader : threads.invokeAll(readers)) {
        reader.get();
      }
    } finally {
      threads.shutdown();
    }
    assertTrue(pipelined() > before + 100);
  }

  @Test
  void blocksThatDisagreeAreNeverDecodedByStock() throws Exception {
    write("/", 2 * STRIPE);
    Path other = path;
    write("/", 2 * STRIPE);
    cluster.swapIn(path, other, 6);
    cluster.lose(path, 0, 8);
    try (var in = fs.open(path)) {
      var refusal = assertThrows(IOException.class, () -> in.readFully(0, new byte[100]));
      assertTrue(refusal.getMessage().contains("blocks disagree"), refusal::getMessage);
      assertThrows(IOException.class, () -> in.readFully(0, new byte[2 * STRIPE]));
      assertThrows(IOException.class, in::read);
      assertPositional(in, CELL, CELL);
    }
  }

  @Test
  void oneWrongBlockIsOutvoted() throws Exception {
    write("/", STRIPE);
    Path other = path;
    write("/", STRIPE);
    cluster.swapIn(path, other, 6);
    cluster.lose(path, 0);
    try (var in = fs.open(path)) {
      assertPositional(in, 0, CELL);
      assertArrayEquals(content, in.readAllBytes());
    }
    try (var in = cluster.stock.open(path)) {
      assertFalse(Arrays.equals(content, in.readAllBytes()));
    }
  }

  @Test
  void aStreamStaysWithItsFileWhenThePathIsGivenToAnother() throws Exception {
    write("/", 2 * STRIPE);
    Path other = path;
    write("/", 2 * STRIPE);
    cluster.rot(path, 0);
    long before = pipelined();
    try (var in = fs.open(path)) {
      assertTrue(fs.rename(path, path.suffix(".old")) && fs.rename(other, path));
      assertPositional(in, 0, 100);
      assertPositional(in, CELL, 100);
      in.seek(STRIPE + CELL);
      assertRange(STRIPE + CELL, in.readAllBytes());
    }
    assertEquals(before + 1, pipelined());
  }

  @Test
  void theEndAnInterruptAndAClosedFileSystemActAsInStock() throws Exception {
    write("/", STRIPE);
    cluster.lose(path, 0);
    FileSystem own = cluster.connect(cluster.conf());
    FSDataInputStream in = own.open(path);
    for (long beyond : new long[] {STRIPE, STRIPE + (3L << 30), Long.MAX_VALUE}) {
      assertEquals(-1, in.read(beyond, new byte[1], 0, 1));
    }
    Thread.currentThread().interrupt();
    assertThrows(InterruptedIOException.class, () -> assertPositional(in, 0, 1));
    assertTrue(Thread.interrupted());
    assertPositional(in, 0, 1);
    own.close();
    assertEquals(
        "Filesystem closed",
        assertThrows(IOException.class, () -> assertPositional(in, 0, 1)).getMessage());
  }

  @Test
  void tooManyLossesFailAsInStock() throws Exception {
    write("/", STRIPE);
    cluster.lose(path, 0, 1, 2, 3);
    try (var own = cluster.connect(cluster.conf());
        var in = own.open(path)) {
      var failure = assertThrows(IOException.class, () -> in.readFully(0, new byte[1]));
      assertTrue(failure.getMessage().contains("missing blocks"), failure::getMessage);
    }
  }

  @Test
  void silentHelpersAreWaitedForOnce() throws Exception {
    write("/", STRIPE);
    cluster.lose(path, 0);
    long before = pipelined();
    long remembered = count("fell_back.remembered");
    try (var silent = new ServerSocket(0, 100, InetAddress.getLoopbackAddress())) {
      Configuration conf = cluster.conf();
      conf.setInt("stripeline.client.helper.port.offset", 0);
      conf.setInt("stripeline.client.helper.port", silent.getLocalPort());
      conf.set("stripeline.client.helper.timeout", "500ms");
      try (var own = cluster.connect(conf);
          var in = own.open(path)) {
        for (int i = 0; i < 20; i++) {
          assertPositional(in, i, 100);
        }
      }
      silent.setSoTimeout(100);
      silent.accept().close();
      assertThrows(IOException.class, silent::accept);
    }
    assertEquals(before, pipelined());
    assertTrue(count("fell_back.remembered") > remembered);
  }

  @ParameterizedTest
  @CsvSource({"stripeline.client.tls.ca,/no/such/file", "stripeline.client.helper.port,many"})
  void aBadSettingLeavesReadsToStock(String key, String value) throws Exception {
    write("/", STRIPE);
    cluster.lose(path, 0);
    Configuration conf = cluster.conf();
    conf.set(key, value);
    long before = pipelined();
    try (var log = new CapturedLog();
        var own = cluster.connect(conf);
        var in = own.open(path)) {
      assertPositional(in, 5, 100);
      assertPositional(in, 50, 100);
      assertEquals(1, log.count(value));
    }
    assertEquals(before, pipelined());
  }
}
