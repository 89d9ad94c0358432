package io.stripeline.hdfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.server.datanode.BlockMetadataHeader;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.io.erasurecode.CodecUtil;
import org.apache.hadoop.io.erasurecode.ErasureCoderOptions;
import org.apache.hadoop.util.DataChecksum;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code stripeline rebuild} must give back what Hadoop's own encoders and checksums wrote. */
class HadoopEncoderOracleTest {
  private static final int CELL_BYTES = 1024;
  private static final int CHUNK_BYTES = 512;

  @TempDir Path directory;

  @ParameterizedTest(name = "{0}-{1}-{2}")
  @CsvSource({
    "rs, 1, 1",
    "rs, 2, 1",
    "rs, 2, 5",
    "rs, 3, 2",
    "rs, 6, 3",
    "rs, 10, 4",
    "rs, 12, 4",
    "rs, 17, 3",
    "rs, 40, 12",
    "rs-legacy, 2, 1",
    "rs-legacy, 2, 5",
    "rs-legacy, 3, 2",
    "rs-legacy, 6, 3",
    "rs-legacy, 10, 4",
    "rs-legacy, 40, 12",
    "xor, 2, 1",
    "xor, 3, 1",
    "xor, 15, 1"
  })
  void rebuildsHadoopsBlocks(String codec, int k, int m) throws Exception {
    Random random = new Random(100L * k + m);
    int groupBytes = 2 * k * CELL_BYTES + 1 + random.nextInt(k * CELL_BYTES);
    byte[][] blocks = encode(codec, k, m, groupBytes, random);
    for (int i = 0; i < blocks.length; i++) {
      Files.write(directory.resolve("block-" + i), blocks[i]);
    }

    List<Integer> all = IntStream.range(0, k + m).boxed().toList();
    List<Integer> shuffled = new ArrayList<>(all);
    Collections.shuffle(shuffled, random);
    List<List<Integer>> losses =
        List.of(
            all.subList(k, k + m),
            all.subList(0, m),
            shuffled.subList(0, m),
            shuffled.subList(0, 1));
    for (List<Integer> lost : losses) {
      Path out = rebuild(codec + "-" + k + "-" + m, groupBytes, all, lost);
      for (int index : lost) {
        String what = "block " + index + " of " + lost;
        assertArrayEquals(blocks[index], Files.readAllBytes(out.resolve("" + index)), what);
        assertArrayEquals(
            metaFile(blocks[index]), Files.readAllBytes(out.resolve(index + ".meta")), what);
      }
    }
  }

  private static byte[][] encode(String codec, int k, int m, int groupBytes, Random random)
      throws IOException {
    byte[][] blocks = new byte[k + m][];
    byte[][] padded = new byte[k][];
    for (int i = 0; i < k + m; i++) {
      blocks[i] =
          new byte[(int) StripedBlockUtil.getInternalBlockLength(groupBytes, CELL_BYTES, k, i)];
      if (i < k) {
        random.nextBytes(blocks[i]);
        padded[i] = Arrays.copyOf(blocks[i], blocks[0].length);
      }
    }
    CodecUtil.createRawEncoder(new Configuration(false), codec, new ErasureCoderOptions(k, m))
        .encode(padded, Arrays.copyOfRange(blocks, k, k + m));
    return blocks;
  }

  private static byte[] metaFile(byte[] block) throws IOException {
    DataChecksum checksum = DataChecksum.newDataChecksum(DataChecksum.Type.CRC32C, CHUNK_BYTES);
    byte[] sums = new byte[checksum.getChecksumSize(block.length)];
    checksum.calculateChunkedSums(block, 0, block.length, sums, 0);
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    BlockMetadataHeader.writeHeader(new DataOutputStream(file), checksum);
    file.writeBytes(sums);
    return file.toByteArray();
  }

  private Path rebuild(String code, int groupBytes, List<Integer> all, List<Integer> lost)
      throws Exception {
    Path out = Files.createTempDirectory(directory, "out");
    List<String> command = new ArrayList<>(List.of(Programs.path("stripeline"), "rebuild"));
    command.addAll(List.of("--format", "hdfs", "--code", code, "--cell", "" + CELL_BYTES));
    command.addAll(List.of("--group-bytes", "" + groupBytes, "--out", out.toString()));
    all.stream()
        .filter(index -> !lost.contains(index))
        .forEach(index -> command.add(index + "=" + directory.resolve("block-" + index)));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), output);
    return out;
  }
}
