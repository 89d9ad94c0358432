package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.stripeline.hdfs.archive.Jobs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.DataChecksum;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Archival on real helpers, judged by Hadoop's own writer and reader. */
@SuppressWarnings("try") // A hook is only there to be closed.
@Tag("thorough")
class ArchiveTest extends ArchiveFixture {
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

  private static String attributesOf(Path path) throws IOException {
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

  @ParameterizedTest
  @ValueSource(strings = {"CREATED", "GROUP_MADE", "VERIFIED", "MARKED"})
  void anAppendBeforeTheLeaseWins(String step) throws Exception {
    byte[] content = Arrays.copyOf(write(file, STRIPE), STRIPE + 1);
    Jobs.Action append =
        () -> {
          try (var out = fs.append(file)) {
            out.write(0);
          }
        };
    try (var hook = Jobs.at(step, append)) {
      assertSkipped(archive(file), "changed");
    }
    assertLeftAs(content);
    assertArchived(archive(file), file);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"ALLOCATED", "VERIFIED", "MARKED", "LEASED", "ATTRIBUTES_COPIED", "LEASE_CHECKED"})
  void aReplacementWinsAtAnyStep(String step) throws Exception {
    write(file, STRIPE);
    List<byte[]> newer = new ArrayList<>();
    try (var hook = Jobs.at(step, () -> newer.add(write(file, STRIPE + 1)))) {
      assertSkipped(archive(file), "changed");
    }
    assertLeftAs(newer.get(0));
  }

  @Test
  void aSnapshotJustBeforeTheLeaseStopsTheSwapAndTheTimesStay() throws Exception {
    byte[] content = write(file, STRIPE);
    fs.setTimes(file, 1_000_000, 2_000_000);
    String before = attributesOf(file);
    fs.allowSnapshot(folder);
    try (var hook = Jobs.at("MARKED", () -> fs.createSnapshot(folder))) {
      assertSkipped(archive(file), "in_snapshot");
    }
    assertEquals(before, attributesOf(file));
    assertLeftAs(content);
  }

  @Test
  void aCopyCutShortNeverReplacesTheSource() throws Exception {
    byte[] content = write(file, STRIPE);
    Jobs.Action cut = () -> cluster.setRecordedLength(draft(), STRIPE - 1);
    try (var hook = Jobs.at("COMPLETED", cut)) {
      assertFailed(archive(file), "bytes and not");
    }
    assertLeftAs(content);
  }

  @Test
  void hdfs13056OneOtherBlockStopsTheSwap() throws Exception {
    Path other = new Path("/other" + folder.getName());
    cluster.write(other, STRIPE);
    byte[] content = write(file, STRIPE);
    try (var hook = Jobs.at("COMPLETED", () -> cluster.swapIn(draft(), other, 3))) {
      assertFailed(archive(file), "COMPOSITE_CRC");
    }
    assertLeftAs(content);
  }

  @Test
  void aMovedFolderKeepsNoDraft() throws Exception {
    byte[] content = write(file, STRIPE);
    try (var hook = Jobs.at("GROUP_MADE", () -> fs.rename(folder, folder.suffix("-moved")))) {
      assertSkipped(archive(file), "changed");
    }
    fs.rename(folder.suffix("-moved"), folder);
    assertLeftAs(content);
  }

  @Test
  void aSecondJobLeavesALiveOneAlone() throws Exception {
    write(file, STRIPE);
    try (var hook = Jobs.at("VERIFIED", () -> assertSkipped(archive(file), "busy"))) {
      assertArchived(archive(file), file);
    }
  }

  @Test
  void qfs241EachSkippedFileHasItsReason() throws Exception {
    Map<String, String> expected = new TreeMap<>();
    Map<String, Integer> sizes =
        Map.of(
            "would_not_shrink-0",
            0,
            "would_not_shrink-1",
            CELL,
            "too_small",
            2 * CELL,
            "too_recent-changed",
            STRIPE,
            "too_recent-read",
            STRIPE,
            "open",
            STRIPE,
            "hbase/hbase.version",
            0,
            "hbase/t/hbase",
            STRIPE,
            "in_snapshot/in_snapshot",
            STRIPE,
            "excluded-me",
            STRIPE);
    for (var entry : sizes.entrySet()) {
      Path path = new Path(folder, entry.getKey());
      write(path, entry.getValue());
      fs.setTimes(
          path,
          path.getName().endsWith("changed") ? -1 : 1000,
          path.getName().endsWith("read") ? -1 : 1000);
      expected.put(
          path.toString(),
          entry.getValue() == 0 ? "would_not_shrink" : path.getName().split("-", 2)[0]);
    }
    fs.allowSnapshot(new Path(folder, "in_snapshot"));
    fs.createSnapshot(new Path(folder, "in_snapshot"));
    cluster.write(new Path(folder, "coded"), STRIPE);
    expected.put(folder + "/coded", "already_coded");
    write(new Path(folder, ".stripeline-v9-later"), STRIPE);
    expected.put(folder + "/.stripeline-v9-later", "own");
    write(file, STRIPE);
    fs.setTimes(file, 1000, 1000);
    try (var open = fs.append(new Path(folder, "open"))) {
      Jobs.Outcome outcome =
          archive(folder, file, "--min-size=200k", "--older-than=1d", "--exclude=*-me");
      assertArchived(outcome, file);
      assertEquals(expected, outcome.list("skipped", "code"));
    }
  }

  @Test
  void oddNamesGlobsAndListsWork(@TempDir java.nio.file.Path local) throws Exception {
    Path[] paths =
        Stream.of("a b", "x*[1]", "two\nlines", "файл\"", "g1", "g2")
            .map(name -> new Path(folder + "/" + name))
            .toArray(Path[]::new);
    for (Path path : paths) {
      write(path, STRIPE);
    }
    write(new Path(folder, "xx1"), STRIPE);
    var list = Files.writeString(local.resolve("list"), paths[0] + "\r\n" + paths[3]);
    assertArchived(archive("--files-from", list, paths[1], paths[2], folder + "/g?"), paths);
  }

  @Test
  void aRowOfATableIsNamedAsSuchUnlessAFileHasThatName(@TempDir java.nio.file.Path local)
      throws Exception {
    Path odd = new Path(folder, "a,b");
    write(file, STRIPE);
    write(odd, STRIPE);
    Set<String> rows = Set.of(file + ",", file + ";cold", file + "\t7", file + " /other");
    var list = Files.writeString(local.resolve("list"), odd + "\n" + String.join("\n", rows));
    Jobs.Outcome outcome = archive("--files-from", list);
    assertEquals(1, outcome.status());
    assertEquals(rows, outcome.list("failed", "reason").keySet());
    for (String reason : outcome.list("failed", "reason").values()) {
      assertTrue(reason.contains("one path on each line"), reason);
    }
    assertTrue(fs.getFileStatus(odd).isErasureCoded());
    assertFalse(fs.getFileStatus(file).isErasureCoded());
  }

  @Test
  void oneBadPathFailsTheJobButNotTheOthers() throws Exception {
    write(file, STRIPE);
    Jobs.Outcome outcome = archive(file, folder + "/absent", folder + "/no*match");
    assertEquals(1, outcome.status());
    assertEquals(2, outcome.list("failed", "reason").size());
    assertTrue(fs.getFileStatus(file).isErasureCoded());
  }

  @ParameterizedTest
  @CsvSource({"RS-9-9,has no policy", "RS-10-4-1024k,is disabled", "rs-10-4,needs 14 DataNodes"})
  void aPolicyThatCannotServeIsRefused(String policy, String words) throws Exception {
    byte[] content = write(file, STRIPE);
    if (policy.equals("rs-10-4")) {
      fs.enableErasureCodingPolicy("RS-10-4-1024k");
    }
    Jobs.Outcome outcome = archive(file, "--policy", policy);
    fs.disableErasureCodingPolicy("RS-10-4-1024k");
    assertEquals(1, outcome.status());
    assertTrue(outcome.err().contains(words), outcome::err);
    assertLeftAs(content);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void aFullQuotaIsFoundBeforeDataMoves(int groups) throws Exception {
    byte[] content = write(file, groups * GROUP);
    fs.setQuota(folder, HdfsConstants.QUOTA_DONT_SET, 9L * groups * GROUP / 2 - 100_000);
    long written = cluster.blocksWritten();
    assertFailed(archive(file), "quota");
    assertEquals(written, cluster.blocksWritten());
    assertLeftAs(content);
  }

  @Test
  @SuppressWarnings("deprecation") // Only later releases have its successor.
  void aRollingUpgradeIsRefusedToAnyUser() throws Exception {
    byte[] content = write(file, STRIPE);
    fs.setOwner(folder, "ada", "staff");
    fs.setOwner(file, "ada", "staff");
    fs.setSafeMode(HdfsConstants.SafeModeAction.SAFEMODE_ENTER);
    assertTrue(archive(file).err().contains("safe mode"));
    fs.rollingUpgrade(HdfsConstants.RollingUpgradeAction.PREPARE);
    try {
      cluster.triggerHeartbeats();
      assertTrue(archive(file).err().contains("finalize it first"));
      assertFailed(asAda(() -> archive(file)), "finalize it first");
    } finally {
      fs.rollingUpgrade(HdfsConstants.RollingUpgradeAction.FINALIZE);
      cluster.triggerHeartbeats();
    }
    assertLeftAs(content);
  }

  private static Jobs.Outcome asAda(PrivilegedExceptionAction<Jobs.Outcome> job) throws Exception {
    return UserGroupInformation.createUserForTesting("ada", new String[] {"staff"}).doAs(job);
  }

  @Test
  void anOrdinaryUserArchivesOnlyWhatItCanKeepAsItIs() throws Exception {
    Path own = new Path(folder, "own");
    Path shared = new Path(folder, "shared");
    for (Path path : List.of(file, own, shared)) {
      write(path, STRIPE);
    }
    fs.setOwner(folder, "ada", "staff");
    fs.setOwner(own, "ada", "staff");
    fs.setPermission(shared, new FsPermission("666"));
    Jobs.Outcome outcome = asAda(() -> archive(folder));
    assertEquals(Set.of(own.toString()), outcome.list("archived", "path").keySet(), outcome::out);
    assertFailed(outcome, "no permission to read and write");
    assertTrue(outcome.list("failed", "reason").get(shared.toString()).contains("keep its owner"));
    assertEquals(3, fs.listStatus(folder).length);
  }

  @Test
  void nothingIsSwappedInADryRunWithoutAYesOrPastTheDeadline() throws Exception {
    byte[] content = write(file, GROUP);
    String command = "archive --policy RS-6-3-64k --min-size 0 --older-than 0";
    Jobs.Outcome dry = run("", command + " --dry-run", file);
    assertTrue(
        dry.out().contains("18.0 MiB to 9.0 MiB (9.0 MiB less), and 18 blocks to 9"), dry::out);
    Jobs.Outcome refused = run("n\n", command, file);
    assertEquals(1, refused.status());
    assertTrue(refused.err().contains("wrong bytes"));
    assertSkipped(archive(file, "--bandwidth=100kB", "--deadline=2s"), "deadline");
    assertLeftAs(content);
    assertEquals(0, run("Yes\n", command, file).status());
    assertTrue(fs.getFileStatus(file).isErasureCoded());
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

  @ParameterizedTest
  @ValueSource(strings = {"", ReadCluster.ZONE})
  void ourClientSurvivesTheSwap(String root) throws Exception {
    Path path = new Path(root + file);
    byte[] content = write(path, 3 * GROUP);
    Configuration conf = cluster.conf();
    conf.setLong("dfs.client.read.prefetch.size", GROUP / 6);
    try (FileSystem ours = cluster.connect(conf);
        var scanning = ours.open(path);
        var probing = ours.open(path)) {
      byte[] found = new byte[content.length];
      scanning.readFully(found, 0, 1000);
      assertArchived(archive(path), path);
      scanning.readFully(found, 1000, found.length - 1000);
      assertArrayEquals(content, found);
      Arrays.fill(found, (byte) 0);
      probing.readFully(GROUP + STRIPE, found, 0, STRIPE);
      assertArrayEquals(
          Arrays.copyOfRange(content, GROUP + STRIPE, GROUP + 2 * STRIPE),
          Arrays.copyOf(found, STRIPE));
    }
  }

  @Test
  void ourClientFollowsNoCopyThatHasAnotherKey() throws Exception {
    Path path = new Path(ReadCluster.ZONE + file);
    Path byHand = path.suffix("-copy");
    write(path, 2 * GROUP);
    cluster.write(byHand, 2 * GROUP);
    fs.setTimes(byHand, fs.getFileStatus(path).getModificationTime(), -1);
    Configuration conf = cluster.conf();
    conf.setLong("dfs.client.read.prefetch.size", GROUP / 6);
    try (FileSystem ours = cluster.connect(conf);
        var in = ours.open(path)) {
      fs.rename(byHand, path, Options.Rename.OVERWRITE);
      assertThrows(IOException.class, () -> in.readFully(GROUP + CELL, new byte[10]));
    }
  }

  @Test
  void ourClientTakesNoOtherStripedFileForTheCopy() throws Exception {
    Path other = new Path(folder, "other");
    cluster.write(other, 2 * GROUP);
    write(file, 2 * GROUP);
    Configuration conf = cluster.conf();
    conf.setLong("dfs.client.read.prefetch.size", GROUP / 6);
    try (FileSystem ours = cluster.connect(conf);
        var in = ours.open(file)) {
      fs.rename(other, file, Options.Rename.OVERWRITE);
      var refusal = assertThrows(IOException.class, () -> in.readFully(GROUP + CELL, new byte[10]));
      assertTrue(refusal.getMessage().contains("has been replaced"), refusal::getMessage);
    }
  }
}
