package io.stripeline.hdfs.tools;

import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.client.ChainedPlacement;
import io.stripeline.hdfs.client.StripelineFileSystem;
import io.stripeline.hdfs.inplace.Shape;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline chained}. */
public final class Chained extends PathTool {
  public Chained(Terminal terminal) {
    super(terminal);
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Chained(Terminal.standard()), arguments));
  }

  @Override
  boolean run(StripelineFileSystem fs, String path, JsonGenerator json) throws IOException {
    boolean on = has("--policy");
    if (on == has("--off")) {
      throw new WrongUsage("give either --policy, such as RS-6-3, or --off");
    }
    Path directory = new Path(null, null, path);
    if (!fs.exists(directory) || !fs.getFileStatus(directory).isDirectory()) {
      throw new IOException(path + " is not a directory; make it with `hdfs dfs -mkdir`");
    }
    if (on) {
      String mark = ChainedPlacement.VERSION + Shape.ofPolicy(valueOf("--policy")).dataUnits;
      fs.setXAttr(directory, ChainedPlacement.MARK, mark.getBytes(StandardCharsets.UTF_8));
    } else if (fs.listXAttrs(directory).contains(ChainedPlacement.MARK)) {
      fs.removeXAttr(directory, ChainedPlacement.MARK);
    }
    json.writeStringField("path", path);
    json.writeBooleanField("chained", on);
    say(
        on
            ? "Our client now chains the replicas of new files under " + path + "."
            : path + " no longer asks for chained replicas.");
    return true;
  }
}
