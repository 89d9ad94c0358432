package io.stripeline.hdfs.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import io.stripeline.hdfs.NameNodeJmx;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.drafts.Walk;
import io.stripeline.hdfs.inplace.Records;
import io.stripeline.hdfs.tools.Connection;
import io.stripeline.hdfs.tools.Terminal;
import io.stripeline.hdfs.writes.SideNames;
import java.io.IOException;
import java.net.URI;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSUtil;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;

/** Finds the settings and the files in HDFS that still depend on Stripeline. */
public final class UninstallCheck {
  private static final int MAX_NAMED = 20;

  private final Configuration conf = new HdfsConfiguration();
  private final Report report = new Report(/* mustCheckAll= */ true);

  private UninstallCheck() {}

  public static void main(String[] arguments) {
    new UninstallCheck().run();
    System.exit(0);
  }

  private void run() {
    conf.forEach(
        setting -> {
          if (setting.getValue().contains("io.stripeline.")) {
            report.problem(
                "settings",
                "",
                setting.getKey() + " names a class of ours in this host's settings",
                "Take it out on every host before the jar goes, or programs and DataNodes will not start.");
          }
        });
    try (NameNodeJmx web = new NameNodeJmx(conf)) {
      Plugins.visitAll(web, conf, report, this::checkHasNoPlugin);
      for (URI service : DFSUtil.getInternalNsRpcUris(conf)) {
        search(service);
      }
    } catch (IOException | IllegalArgumentException e) {
      report.problem(
          "namenode",
          "",
          "HDFS cannot be searched: " + Terminal.describe(e),
          "Start the NameNode, and run this as HDFS's superuser.");
    }
    report.print();
  }

  private void search(URI service) throws IOException {
    try (DistributedFileSystem fs = Connection.to(service, conf);
        Hdfs hdfs = Hdfs.impatient(fs, 10_000)) {
      checkNoneIsThinned(hdfs);
      checkNoWritesPend(hdfs);
    }
  }

  private void checkHasNoPlugin(String datanode, JsonNode bean) {
    if (!bean.isMissingNode()) {
      report.problem(
          "settings",
          datanode,
          "the DataNode still runs the plugin",
          "Take it out of dfs.datanode.plugins, and restart the DataNode.");
    }
  }

  private void checkNoneIsThinned(Hdfs hdfs) throws IOException {
    long files = Records.count(hdfs.paced);
    if (files > 0) {
      report.problem(
          "thinned_files",
          "",
          files
              + " files of "
              + hdfs.fs.getUri()
              + " are archived in place, and have one replica without us",
          "Run `stripeline restore` on them, delete snapshots and trash that hold them, and let the guard remove their records.");
    }
  }

  private void checkNoWritesPend(Hdfs hdfs) throws IOException {
    Set<String> folders = new TreeSet<>();
    Walk.from(
        hdfs.paced,
        "/",
        (path, entry) -> {
          if (SideNames.isFolderOfAnyVersion(Names.last(path))) {
            folders.add(Names.parent(path));
          }
          return folders.size() < MAX_NAMED;
        });
    if (!folders.isEmpty()) {
      report.problem(
          "pending_writes",
          "",
          "stock clients cannot see the pending writes of files on "
              + hdfs.fs.getUri()
              + " in "
              + String.join(", ", folders)
              + (folders.size() == MAX_NAMED ? ", and perhaps more" : ""),
          "Stop their writers, and run `stripeline commit / --recover`.");
    }
  }
}
