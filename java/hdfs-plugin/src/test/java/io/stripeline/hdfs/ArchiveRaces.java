package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.stripeline.hdfs.archive.Jobs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What happens to a file, or to its copy, while the job is at it. {@link ArchiveTest} runs these.
 */
@SuppressWarnings("try") // A hook is only there to be closed.
abstract class ArchiveRaces extends ArchiveFixture {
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
}
