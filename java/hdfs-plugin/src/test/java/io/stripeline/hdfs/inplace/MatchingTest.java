package io.stripeline.hdfs.inplace;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.hdfs.DFSTestUtil;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.junit.jupiter.api.Test;

class MatchingTest {
  @Test
  void leavesAsManyBlocksInPlaceAsAnyChoiceDoes() {
    for (int seed = 0; seed < 2000; seed++) {
      Random random = new Random(seed);
      List<DatanodeInfo> nodes = new ArrayList<>();
      for (int port = 1; port <= 8; port++) {
        nodes.add(DFSTestUtil.getLocalDatanodeInfo(port));
        nodes.get(port - 1).setNetworkLocation("/rack-" + random.nextInt(4));
      }
      List<List<DatanodeInfo>> candidates = new ArrayList<>();
      for (int block = 0; block < 6; block++) {
        Collections.shuffle(nodes, random);
        candidates.add(List.copyOf(nodes.subList(0, random.nextInt(4))));
      }
      int perRack = 1 + random.nextInt(3);

      List<DatanodeInfo> chosen = Matching.of(candidates, perRack);

      List<DatanodeInfo> kept = new ArrayList<>();
      for (int block = 0; block < 6; block++) {
        DatanodeInfo node = chosen.get(block);
        if (node != null) {
          assertTrue(
              candidates.get(block).contains(node) && fits(node, kept, perRack), "seed " + seed);
          kept.add(node);
        }
      }
      assertEquals(most(candidates, new ArrayList<>(), perRack), kept.size(), "seed " + seed);
    }
  }

  private static boolean fits(DatanodeInfo node, List<DatanodeInfo> kept, int perRack) {
    return !kept.contains(node)
        && kept.stream()
                .filter(each -> each.getNetworkLocation().equals(node.getNetworkLocation()))
                .count()
            < perRack;
  }

  private static int most(List<List<DatanodeInfo>> blocks, List<DatanodeInfo> kept, int perRack) {
    if (blocks.isEmpty()) {
      return kept.size();
    }
    List<List<DatanodeInfo>> rest = blocks.subList(1, blocks.size());
    int best = most(rest, kept, perRack);
    for (DatanodeInfo node : blocks.get(0)) {
      if (fits(node, kept, perRack)) {
        kept.add(node);
        best = Math.max(best, most(rest, kept, perRack));
        kept.remove(node);
      }
    }
    return best;
  }
}
