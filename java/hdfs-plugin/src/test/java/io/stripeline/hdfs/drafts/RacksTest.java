package io.stripeline.hdfs.drafts;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.List;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RacksTest {
  private int count;

  /** A node for each letter, in the rack of that name. */
  private List<DatanodeInfo> nodes(String racks) {
    return racks
        .chars()
        .mapToObj(
            rack ->
                new DatanodeInfo.DatanodeInfoBuilder()
                    .setIpAddr("10.0.0." + ++count)
                    .setDatanodeUuid("n" + count)
                    .setNetworkLocation("/" + (char) rack)
                    .build())
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "aaaabbbbcccc,aaabbbccc,true",
    "aaaabbbbcccc,aaaabbbcc,false",
    "aaaabbbbcccc,aabc,true",
    "aaaabbbbcccc,aabb,false",
    "aaaaaaaaaabc,aaaaaaaaa,true",
    "abcdefghi,aabcdefgh,false"
  })
  void aGroupMustSurviveAsManyRackFailuresAsTheClusterAllows(
      String cluster, String group, boolean sound) {
    Racks racks = new Racks(Long.MAX_VALUE);
    nodes(cluster).forEach(racks::learn);
    assertEquals(sound, racks.flawOf(nodes(group), 3) == null);
  }

  @Test
  void aRackThatHasGoneIsForgotten() throws InterruptedException {
    Racks racks = new Racks(1000);
    List<DatanodeInfo> staying = nodes("aaaaabbbb");
    nodes("cccc").forEach(racks::learn);
    staying.forEach(racks::learn);
    assertNotNull(racks.flawOf(staying, 3));
    Thread.sleep(1100);
    staying.forEach(racks::learn);
    assertNull(racks.flawOf(staying, 3));
  }
}
