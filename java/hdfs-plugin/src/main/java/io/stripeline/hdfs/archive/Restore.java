package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline restore}: turns striped and thinned files into replicated ones. */
public final class Restore extends ConversionTool {
  public Restore() {
    this(Terminal.standard());
  }

  Restore(Terminal terminal) {
    super(Settings.Direction.RESTORE, terminal);
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Restore(), arguments));
  }

  @Override
  Goal openGoal(Hdfs hdfs, Settings settings, Deadline deadline) throws IOException {
    return new Replication(hdfs, settings, deadline);
  }
}
