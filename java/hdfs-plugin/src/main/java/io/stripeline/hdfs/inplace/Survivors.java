package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.wire.FileManifest;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/**
 * Makes the chosen replicas of a thinned file the ones that stay. The NameNode deletes those it
 * likes. Where it has deleted the chosen one, that is linked back from its second name, with the
 * hint that the other should go. Each step depends only on what HDFS lists, so anyone may take it.
 */
public final class Survivors {
  private Survivors() {}

  /** Returns whether all are in place, so that their second names can go. */
  public static boolean settle(
      Hdfs hdfs,
      StripeCalls calls,
      RecordFolder record,
      FileManifest manifest,
      BlockMap blocks,
      StorageType storage)
      throws IOException {
    String folder = record.pathOf(Records.KEPT);
    Map<String, HdfsLocatedFileStatus> kept = new HashMap<>();
    Hdfs.listLocated(
        hdfs.paced,
        folder,
        entry -> {
          kept.put(entry.getLocalName(), (HdfsLocatedFileStatus) entry);
          return true;
        });
    IOException failure = null;
    boolean isSettled = true;
    for (FileManifest.Stripe stripe : manifest.getStripesList()) {
      for (Map.Entry<Integer, LocatedBlock> member : blocks.membersOf(stripe).entrySet()) {
        HdfsLocatedFileStatus name =
            kept.get(Long.toString(member.getValue().getBlock().getBlockId()));
        try {
          isSettled &=
              name == null
                  || settle(
                      calls,
                      new StripeCalls.Subject(manifest, stripe, storage),
                      member.getKey(),
                      member.getValue(),
                      name.getLocatedBlocks().get(0));
        } catch (IOException e) {
          failure = e;
        }
      }
    }
    if (failure != null) {
      throw failure;
    }
    return isSettled;
  }

  private static boolean settle(
      StripeCalls calls,
      StripeCalls.Subject subject,
      int index,
      LocatedBlock block,
      LocatedBlock kept)
      throws IOException {
    if (BlockMap.isLost(kept) || kept.getStorageTypes()[0] != subject.storage) {
      return true;
    }
    DatanodeInfo chosen = kept.getLocations()[0];
    List<DatanodeInfo> holders = Arrays.asList(block.getLocations());
    if (holders.contains(chosen)) {
      return block.isCorrupt() || holders.size() == 1;
    }
    if (block.isCorrupt() || holders.size() <= 1) {
      calls.copy(
          subject,
          index,
          kept,
          block.getBlock(),
          chosen,
          BlockMap.isLost(block) ? null : holders.get(0));
      Step.SURVIVOR_RETURNED.reached();
    }
    return false;
  }
}
