package io.stripeline.hdfs.inplace;

import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Skip;
import java.io.File;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordFolderTest {
  @Test
  void whoeverWakesLateCannotRemoveALaterRecord(@TempDir File directory) throws Exception {
    var builder = new MiniDFSCluster.Builder(new HdfsConfiguration(), directory);
    try (MiniDFSCluster cluster = builder.build();
        Hdfs hdfs = new Hdfs(cluster.getFileSystem(), 1000)) {
      RecordFolder dead = RecordFolder.create(hdfs, 7);
      dead.removeMarker();
      assertThrows(Skip.class, () -> RecordFolder.create(hdfs, 7));
      assertNull(RecordFolder.of(hdfs.paced, 7).marker());

      assertTrue(dead.removeIf(() -> true));
      RecordFolder.create(hdfs, 7);
      assertTrue(dead.isGone());
      dead.removeIf(() -> true);
      assertNotNull(RecordFolder.of(hdfs.paced, 7).marker());
    }
  }
}
