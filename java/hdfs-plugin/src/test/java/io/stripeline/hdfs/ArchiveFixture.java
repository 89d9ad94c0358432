package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.archive.Jobs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/** A folder for each test, on the cluster that {@link ArchiveTest} starts. */
abstract class ArchiveFixture {
  static final int CELL = ReadCluster.CELL;
  static final int STRIPE = ReadCluster.STRIPE;
  static final int GROUP = ReadCluster.GROUP;

  static ReadCluster cluster;
  static DistributedFileSystem fs;
  private static int folders;

  final Path folder = new Path("/test-" + folders++);
  final Path file = new Path(folder, "file");

  static byte[] write(Path path, int bytes) throws IOException {
    return write(path, bytes, GROUP / 6);
  }

  static byte[] write(Path path, int bytes, int blockBytes) throws IOException {
    byte[] content = new byte[bytes];
    new Random(path.hashCode() + bytes).nextBytes(content);
    try (var out =
        fs.createFile(path)
            .replicate()
            .replication((short) 3)
            .blockSize(blockBytes)
            .overwrite(true)
            .recursive()
            .build()) {
      out.write(content);
    }
    return content;
  }

  static byte[] read(Path path) throws IOException {
    try (var in = fs.open(path)) {
      return in.readAllBytes();
    }
  }

  /** Every file, whatever its size and age, unless {@code more} says otherwise. */
  static Jobs.Outcome archive(Object... more) throws Exception {
    return run("", "archive --policy RS-6-3-64k --min-size 0 --older-than 0 --yes --json", more);
  }

  static Jobs.Outcome run(String input, String words, Object... more) throws Exception {
    List<String> all = new ArrayList<>(List.of(words.split(" ")));
    Arrays.stream(more).forEach(word -> all.add(word.toString()));
    return Jobs.run(cluster.conf(), input, all);
  }

  static void assertArchived(Jobs.Outcome outcome, Path... paths) throws IOException {
    assertEquals(0, outcome.status(), outcome::out);
    assertEquals(
        Arrays.stream(paths).map(Path::toString).collect(Collectors.toSet()),
        outcome.list("archived", "path").keySet(),
        outcome::out);
    for (Path path : paths) {
      assertTrue(fs.getFileStatus(path).isErasureCoded());
    }
  }

  void assertSkipped(Jobs.Outcome outcome, String code) throws IOException {
    assertEquals(Map.of(file.toString(), code), outcome.list("skipped", "code"), outcome::out);
    assertEquals(0, outcome.status(), outcome::out);
  }

  void assertFailed(Jobs.Outcome outcome, String words) throws IOException {
    assertTrue(
        outcome.list("failed", "reason").getOrDefault(file.toString(), "").contains(words),
        outcome::out);
    assertEquals(1, outcome.status());
  }

  /** It is closed and replicated, and nothing else is in its folder. */
  void assertLeftAs(byte[] content) throws IOException {
    assertFalse(fs.getFileStatus(file).isErasureCoded());
    assertTrue(fs.isFileClosed(file));
    assertArrayEquals(content, read(file));
    assertEquals(1, fs.listStatus(folder).length);
  }

  Path draft() throws IOException {
    return Path.getPathWithoutSchemeAndAuthority(fs.listStatus(folder)[0].getPath());
  }

  static String attributesOf(Path path) throws IOException {
    FileStatus status = fs.getFileStatus(path);
    Map<String, String> extended = new TreeMap<>();
    fs.getXAttrs(new Path("/.reserved/raw" + path))
        .forEach((name, value) -> extended.put(name, Arrays.toString(value)));
    return List.of(
            status.getPermission(),
            status.getModificationTime(),
            status.getAccessTime(),
            fs.getAclStatus(path),
            extended,
            fs.getStoragePolicy(path).getName())
        .toString();
  }
}
