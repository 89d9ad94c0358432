package io.stripeline.hdfs.tools;

import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.client.StripelineFileSystem;
import io.stripeline.hdfs.writes.Admission;
import java.io.IOException;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline writable}. */
public final class Writable extends PathTool {
  public Writable(Terminal terminal) {
    super(terminal);
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Writable(Terminal.standard()), arguments));
  }

  @Override
  boolean run(StripelineFileSystem fs, String path, JsonGenerator json) throws IOException {
    boolean on = !has("--off");
    Admission.setWritable(fs.writes().namenode, path, on);
    json.writeStringField("path", path);
    json.writeBooleanField("writable", on);
    say(
        "Coded files under "
            + path
            + (on ? " now take" : " no longer take")
            + " flush, append and overwrite.");
    return true;
  }
}
