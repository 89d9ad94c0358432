package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.stripeline.hdfs.archive.Jobs;
import java.io.ByteArrayOutputStream;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.util.DataChecksum;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the copy holds. {@link ArchiveTest} runs these. */
abstract class ArchiveCopies extends ArchiveFixture {
  @ParameterizedTest
  @CsvSource({
    "98305,1048576",
    "393216,1048576",
    "6291456,1048576",
    "20000003,1048576",
    "9000001,1100288"
  })
  void blockFilesEqualTheStockWriters(int bytes, int blockBytes) throws Exception {
    byte[] content = write(file, bytes, blockBytes);
    Jobs.Outcome outcome = archive(file);
    assertArchived(outcome, file);
    Path stock = new Path(folder, "stock");
    try (var out = fs.createFile(stock).blockSize(fs.getFileStatus(file).getBlockSize()).build()) {
      out.write(content);
    }
    List<byte[]> ours = cluster.blockFiles(file);
    assertArrayEquals(cluster.blockFiles(stock).toArray(), ours.toArray());
    JsonNode summary = outcome.json().get("summary");
    assertEquals(3L * bytes, summary.get("bytes_before").asLong());
    assertEquals(
        fs.getContentSummary(file).getSpaceConsumed(), summary.get("bytes_after").asLong());
    assertEquals(ours.size() / 2, summary.get("blocks_after").asInt());
    cluster.lose(file, 0, 1, 7);
    assertArrayEquals(content, read(file));
  }

  @Test
  void blocksOfAnyLengthAndTheOtherChecksumAreEncoded() throws Exception {
    var whole = new ByteArrayOutputStream();
    Random random = new Random(1);
    var crc32 = new Options.ChecksumOpt(DataChecksum.Type.CRC32, 512);
    fs.createFile(file)
        .replicate()
        .replication((short) 3)
        .checksumOpt(crc32)
        .recursive()
        .build()
        .close();
    Configuration conf = new Configuration(fs.getConf());
    conf.set("dfs.checksum.type", "CRC32");
    try (var appender = (DistributedFileSystem) FileSystem.newInstance(fs.getUri(), conf)) {
      for (int length : new int[] {1, 70_001, 900_000, 513, 400_000}) {
        byte[] part = new byte[length];
        random.nextBytes(part);
        whole.write(part);
        try (var out =
            appender.append(
                file, EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK), 4096, null)) {
          out.write(part);
        }
      }
    }
    assertArchived(archive(file), file);
    cluster.lose(file, 0, 2, 4);
    assertArrayEquals(whole.toByteArray(), read(file));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ReadCluster.ZONE})
  void ssm2181AttributesSurviveArchivalAndRestoring(String root) throws Exception {
    Path plain = new Path(root + folder, "plain");
    Path rich = new Path(root + folder, "rich");
    write(plain, STRIPE);
    byte[] content = write(rich, GROUP + 1);
    fs.modifyAclEntries(rich.getParent(), AclEntry.parseAclSpec("default:user:eve:rwx", true));
    fs.setOwner(rich, "ada", "staff");
    fs.setAcl(
        rich, AclEntry.parseAclSpec("user::r--,user:bo:rw-,group::--x,mask::rw-,other::---", true));
    fs.setXAttr(rich, "user.colour", new byte[] {1, 2});
    fs.setXAttr(rich, "trusted.empty", null);
    fs.setStoragePolicy(rich, "ALL_SSD");
    fs.setTimes(rich, 1_000_000, 2_000_000);
    List<String> before = List.of(attributesOf(plain), attributesOf(rich));

    assertArchived(archive(rich.getParent()), plain, rich);
    assertEquals(before, List.of(attributesOf(plain), attributesOf(rich)));
    Jobs.Outcome restored = run("", "restore --yes --json", rich.getParent());
    assertEquals(2, restored.list("restored", "path").size(), restored::out);
    assertEquals(before, List.of(attributesOf(plain), attributesOf(rich)));
    assertFalse(fs.getFileStatus(rich).isErasureCoded());
    assertEquals(!root.isEmpty(), fs.getFileStatus(rich).isEncrypted());
    assertArrayEquals(content, read(rich));
  }

  @Test
  void toLeavesTheSourceAlone() throws Exception {
    byte[] content = write(file, GROUP + 1);
    fs.setTimes(file, 1_000_000, 2_000_000);
    String before = attributesOf(file);
    assertEquals(0, archive(folder, "--to=/copies").status());
    Path copy = new Path("/copies" + file);
    assertEquals(List.of(before, before), List.of(attributesOf(file), attributesOf(copy)));
    assertTrue(fs.getFileStatus(copy).isErasureCoded());
    assertArrayEquals(content, read(copy));
    assertSkipped(archive(folder, "--to=/copies"), "exists");
    fs.setTimes(file, 3_000_000, -1);
    assertFailed(archive(folder, "--to=/copies"), "outdated copy");
    assertFailed(archive(folder, "--to=" + ReadCluster.ZONE), "encryption zone");
    assertLeftAs(content);
  }
}
