package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our client's streams that are open across a swap. {@link ArchiveTest} runs these. */
abstract class ArchiveReaders extends ArchiveFixture {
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
