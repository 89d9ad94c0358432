package io.stripeline.hdfs.tools;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.client.StripelineFileSystem;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.Tool;

/**
 * A command on one HDFS path, whose arguments the CLI has checked: PATH, {@code --flag} and {@code
 * --name=value}. Exits 0, 1 on a failure, or 2 on wrong usage.
 */
abstract class PathTool extends Configured implements Tool {
  /** A value that the CLI cannot judge. */
  static final class WrongUsage extends IOException {
    private static final long serialVersionUID = 1L;

    WrongUsage(String message) {
      super(message);
    }
  }

  final Terminal terminal;

  private final Map<String, String> options = new HashMap<>();

  PathTool(Terminal terminal) {
    super(new HdfsConfiguration());
    this.terminal = terminal;
  }

  /** Adds its fields to {@code json}. Returns whether all went well. */
  abstract boolean run(StripelineFileSystem fs, String path, JsonGenerator json) throws IOException;

  @Override
  public int run(String[] arguments) throws IOException {
    String path = "";
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      if (argument.startsWith("--")) {
        options.put(parts[0], parts.length == 2 ? parts[1] : "");
      } else {
        path = argument;
      }
    }
    OutputStream sink = has("--json") ? terminal.out : new IOUtils.NullOutputStream();
    JsonGenerator json = new JsonFactory().createGenerator(sink);
    json.writeStartObject();
    int status;
    try (StripelineFileSystem fs = connect(new Path(path))) {
      status = run(fs, fs.nameOf(new Path(path)), json) ? 0 : 1;
    } catch (IOException | IllegalArgumentException | UnsupportedOperationException e) {
      String error = e instanceof IOException ? Terminal.describe(e) : e.getMessage();
      terminal.err.println("stripeline: " + Terminal.printable(error));
      json.writeStringField("error", error);
      status = e instanceof WrongUsage ? 2 : 1;
    }
    json.writeEndObject();
    json.writeRaw('\n');
    json.flush();
    return status;
  }

  private StripelineFileSystem connect(Path path) throws IOException {
    URI uri =
        path.toUri().getAuthority() == null ? FileSystem.getDefaultUri(getConf()) : path.toUri();
    if (!"hdfs".equals(uri.getScheme())) {
      throw new IOException(
          uri + " is not HDFS; set fs.defaultFS, or write paths as hdfs://NAMENODE/PATH");
    }
    StripelineFileSystem fs = new StripelineFileSystem();
    fs.initialize(uri, getConf());
    return fs;
  }

  boolean has(String flag) {
    return options.containsKey(flag);
  }

  String valueOf(String option) {
    return options.getOrDefault(option, "");
  }

  void say(String line) {
    if (!has("--json")) {
      terminal.out.println(Terminal.printable(line));
    }
  }
}
