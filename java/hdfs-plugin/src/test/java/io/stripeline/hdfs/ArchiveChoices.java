package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.archive.Jobs;
import java.nio.file.Files;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which files a job takes, and when it refuses. {@link ArchiveTest} runs these. */
@SuppressWarnings("try") // A stream is only there to keep its file open.
abstract class ArchiveChoices extends ArchiveFixture {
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

  @Test
  void anOrdinaryUserArchivesOnlyWhatItCanKeepAsItIs() throws Exception {
    Path own = new Path(folder, "own");
    Path shared = new Path(folder, "shared");
    Path secret = new Path(folder, "secret");
    for (Path path : List.of(file, own, shared, secret)) {
      write(path, STRIPE);
    }
    fs.setOwner(folder, "ada", "staff");
    fs.setOwner(own, "ada", "staff");
    fs.setPermission(shared, new FsPermission("666"));
    fs.setPermission(secret, new FsPermission("600"));
    Jobs.Outcome outcome = asAda(() -> archive(folder));
    assertEquals(Set.of(own.toString()), outcome.list("archived", "path").keySet(), outcome::out);
    assertFailed(outcome, "no permission to read and write");
    assertTrue(outcome.list("failed", "reason").get(shared.toString()).contains("keep its owner"));
    assertTrue(outcome.list("failed", "reason").get(secret.toString()).contains("to read it"));
    assertEquals(4, fs.listStatus(folder).length);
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

  private static Jobs.Outcome asAda(PrivilegedExceptionAction<Jobs.Outcome> job) throws Exception {
    return UserGroupInformation.createUserForTesting("ada", new String[] {"staff"}).doAs(job);
  }
}
