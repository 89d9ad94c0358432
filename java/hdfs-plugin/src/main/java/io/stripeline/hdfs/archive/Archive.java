package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.drafts.Deadline;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline archive}: turns replicated files into striped ones. */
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
  Layout openLayout(Hdfs hdfs, Settings settings, Deadline deadline) throws IOException {
    return new StripedLayout(hdfs, settings, deadline);
  }
}
