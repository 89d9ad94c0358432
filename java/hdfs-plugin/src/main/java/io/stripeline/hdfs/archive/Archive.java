package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline archive}: turns replicated files into striped or thinned ones. */
public final class Archive extends ConversionTool {
  public Archive() {
    this(Terminal.standard());
  }

  Archive(Terminal terminal) {
    super(Settings.Direction.ARCHIVE, terminal);
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Archive(), arguments));
  }

  @Override
  Goal openGoal(Hdfs hdfs, Settings settings, Deadline deadline) throws IOException {
    return settings.inPlace
        ? new InPlace(hdfs, settings, deadline)
        : new Copying(hdfs, settings, new StripedLayout(hdfs, settings, deadline));
  }
}
