package io.stripeline.hdfs.archive;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.drafts.Skip;
import io.stripeline.hdfs.tools.Terminal;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.io.IOUtils;

/**
 * What became of each file: as lines while the job runs, or as one JSON object at its end. Safe on
 * any thread.
 */
final class Report implements Closeable {
  private static final String[] KEYS = {"path", "reason", "code"};

  final Progress progress;

  private final Settings settings;
  private final Terminal terminal;
  private final Totals totals = new Totals();
  private final Spool done = new Spool();
  private final Spool skipped = new Spool();
  private final Spool failed = new Spool();

  Report(Settings settings, Terminal terminal) throws IOException {
    this.settings = settings;
    this.terminal = terminal;
    progress = new Progress(terminal, settings.quiet);
  }

  void converted(String path, Totals change) throws IOException {
    totals.add(change);
    done.add(path);
    say(
        (settings.dryRun ? "would " + settings.direction.verb : settings.direction.done)
            + " "
            + path,
        false);
  }

  /** A {@link Skip} is no failure. */
  void leftAlone(String path, Exception cause) throws IOException {
    String reason = Terminal.describe(cause);
    if (cause instanceof Skip) {
      skipped.add(path, reason, ((Skip) cause).code);
      say("skipped " + path + ": " + reason, false);
    } else {
      failed.add(path, reason);
      say("failed " + path + ": " + reason, true);
    }
  }

  boolean hasFailures() {
    return failed.size() > 0;
  }

  private void say(String line, boolean evenIfQuiet) {
    if (!settings.json && (evenIfQuiet || !settings.quiet)) {
      progress.interject(Terminal.printable(line));
    }
  }

  /** {@code error} is what stopped the whole job, or null. */
  void finish(String error) throws IOException {
    progress.erase();
    if (settings.json) {
      writeJson(error);
    } else if (error == null || done.size() > 0) {
      String verb = settings.dryRun ? "would " + settings.direction.verb : settings.direction.done;
      terminal.out.println(
          "In all, "
              + verb
              + " "
              + totals.describe()
              + " Skipped "
              + skipped.size()
              + ", failed "
              + failed.size()
              + ".");
    }
  }

  /** The JSON of a job that never began. */
  static void writeError(Terminal terminal, String error) throws IOException {
    JsonGenerator json = new JsonFactory().createGenerator((OutputStream) terminal.out);
    json.writeStartObject();
    json.writeStringField("error", error);
    json.writeEndObject();
    json.flush();
    terminal.out.println();
  }

  private void writeJson(String error) throws IOException {
    JsonGenerator json = new JsonFactory().createGenerator((OutputStream) terminal.out);
    json.writeStartObject();
    if (error != null) {
      json.writeStringField("error", error);
    }
    json.writeBooleanField("dry_run", settings.dryRun);
    writeList(json, settings.direction.done, done);
    writeList(json, "skipped", skipped);
    writeList(json, "failed", failed);
    json.writeObjectFieldStart("summary");
    totals.write(json);
    json.writeEndObject();
    json.writeEndObject();
    json.flush();
    terminal.out.println();
  }

  private static void writeList(JsonGenerator json, String name, Spool entries) throws IOException {
    json.writeArrayFieldStart(name);
    entries.readAll(
        texts -> {
          json.writeStartObject();
          for (int i = 0; i < texts.length; i++) {
            json.writeStringField(KEYS[i], texts[i]);
          }
          json.writeEndObject();
        });
    json.writeEndArray();
  }

  @Override
  public void close() {
    IOUtils.closeStreams(done, skipped, failed);
  }
}
