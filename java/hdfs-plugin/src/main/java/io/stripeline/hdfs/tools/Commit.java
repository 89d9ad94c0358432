package io.stripeline.hdfs.tools;

import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.client.StripelineFileSystem;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.writes.CommitReport;
import io.stripeline.hdfs.writes.Marks;
import io.stripeline.hdfs.writes.SideNames;
import io.stripeline.hdfs.writes.Writes;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline commit}. One file's failure does not stop the others. */
public final class Commit extends PathTool {
  private final Map<String, String> failures = new LinkedHashMap<>();
  private long committed;
  private long orphans;

  public Commit(Terminal terminal) {
    super(terminal);
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Commit(Terminal.standard()), arguments));
  }

  @Override
  boolean run(StripelineFileSystem fs, String path, JsonGenerator json) throws IOException {
    Writes writes = fs.writes();
    HdfsFileStatus top = Hdfs.status(writes.namenode, path);
    if (top == null) {
      throw new FileNotFoundException(path + " does not exist");
    }
    json.writeArrayFieldStart("committed");
    visit(writes, path, top, json);
    if (!top.isDirectory()) {
      sweepBeside(writes, path);
    }
    json.writeEndArray();
    json.writeArrayFieldStart("failed");
    for (Map.Entry<String, String> failure : failures.entrySet()) {
      json.writeStartObject();
      json.writeStringField("path", failure.getKey());
      json.writeStringField("reason", failure.getValue());
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeNumberField("orphans_removed", orphans);
    say(
        "In all, committed "
            + committed
            + ", failed "
            + failures.size()
            + ", and removed "
            + orphans
            + " orphans.");
    return failures.isEmpty();
  }

  private void sweepBeside(Writes writes, String file) throws IOException {
    try {
      orphans += writes.sweep(Names.parent(file), false);
    } catch (AccessControlException ignored) {
      // The directory cannot be listed.
    }
  }

  private void visit(Writes writes, String path, HdfsFileStatus entry, JsonGenerator json)
      throws IOException {
    CommitReport report = null;
    try {
      if (entry.isDirectory()) {
        visitChildren(writes, path, json);
      } else if (entry.getErasureCodingPolicy() != null
          && new Marks(writes.namenode, path).hasFolders()) {
        report = writes.commit(path, has("--recover"));
      }
    } catch (IOException e) {
      if (!(e instanceof FileNotFoundException) || Hdfs.status(writes.namenode, path) != null) {
        failures.put(path, Terminal.describe(e));
        terminal.err.println(
            Terminal.printable("stripeline: " + path + ": " + Terminal.describe(e)));
      }
    }
    if (report != null) {
      committed++;
      say("committed " + path);
      write(path, report, json);
    }
  }

  private void visitChildren(Writes writes, String directory, JsonGenerator json)
      throws IOException {
    Hdfs.list(
        writes.namenode,
        directory,
        "",
        child -> {
          if (!child.getLocalName().startsWith(SideNames.PREFIX)) {
            visit(writes, Names.child(directory, child.getLocalName()), child, json);
          }
          return true;
        });
    orphans += writes.sweep(directory, has("--recover"));
  }

  private static void write(String path, CommitReport report, JsonGenerator json)
      throws IOException {
    json.writeStartObject();
    json.writeStringField("path", path);
    json.writeNumberField("appended_bytes", report.appendedBytes());
    json.writeNumberField("overwritten_bytes", report.overwrittenBytes());
    json.writeNumberField("copied_bytes", report.copiedBytes());
    json.writeNumberField("sent_bytes", report.sentBytes());
    json.writeNumberField("cross_rack_bytes", report.crossRackBytes());
    json.writeNumberField("planned_cross_rack_bytes", report.plannedCrossRackBytes());
    json.writeNumberField("rewritten_bytes", report.rewrittenBytes());
    json.writeEndObject();
  }
}
