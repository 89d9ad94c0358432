package io.stripeline.hdfs.inplace;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.drafts.Hdfs;
import java.io.File;
import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodesTest {
  private final Configuration conf = new HdfsConfiguration();

  @Test
  void withPermissionsOffAUserWhoSeesNoSnapshotsIsStillRefused(@TempDir File directory)
      throws Exception {
    conf.setBoolean(DFSConfigKeys.DFS_PERMISSIONS_ENABLED_KEY, false);
    var user = UserGroupInformation.createUserForTesting("ordinary", new String[] {"users"});
    try (MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, directory).build();
        Hdfs superuser = new Hdfs(cluster.getFileSystem(), 1000);
        Hdfs ordinary =
            user.doAs(
                (PrivilegedExceptionAction<Hdfs>) () -> new Hdfs(cluster.getFileSystem(), 1000))) {
      superuser.fs.allowSnapshot(new Path("/"));
      assertEquals(1, superuser.paced.getSnapshottableDirListing().length);
      assertEquals(0, ordinary.paced.getSnapshottableDirListing().length);

      assertEquals(1, new Nodes(superuser.paced).live().size());
      Exception refusal =
          assertThrows(AccessControlException.class, new Nodes(ordinary.paced)::live);
      assertTrue(refusal.getMessage().contains("superuser"), refusal.getMessage());
    }
  }

  @Test
  void theSuperuserNeedsNoExtendedAttributes(@TempDir File directory) throws Exception {
    conf.setBoolean(DFSConfigKeys.DFS_NAMENODE_XATTRS_ENABLED_KEY, false);
    try (MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, directory).build();
        Hdfs superuser = new Hdfs(cluster.getFileSystem(), 1000)) {
      assertEquals(1, new Nodes(superuser.paced).live().size());
    }
  }
}
