package io.stripeline.hdfs.guard;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.util.Time;

/** What the guard has found and done, as log lines, metrics and JSON. Safe on any thread. */
final class GuardReport {
  /** Counted anew in each pass. */
  enum Finding {
    FILES("Files that have a record."),
    LOST_BLOCKS("Lost or corrupt blocks that the last pass could not rebuild."),
    UNRECOVERABLE_STRIPES("Stripes that have lost more blocks than they have parity."),
    CROWDED_STRIPES("Stripes left with two blocks on a node, or too many in a rack."),
    UNPROTECTED_FILES("Files that their parity no longer covers, and that still have one replica."),
    FAILURES("Files or stripes on which the last pass failed.");

    final String help;

    Finding(String help) {
      this.help = help;
    }
  }

  /** Counted since the start. */
  enum Work {
    REBUILT,
    MOVED,
    SETTLED,
    RESTORED,
    COLLECTED
  }

  private final Terminal terminal;
  private final Map<Work, Long> work = zeros(Work.class);
  private Map<Finding, Long> finding = zeros(Finding.class);
  private Map<Finding, Long> found = zeros(Finding.class);
  private long passes;
  private long passStartMs;
  private long passEndMs = Time.monotonicNow();
  private long passMs;
  private boolean isActive = true;
  private boolean reachesHelpers = true;
  private String lastFailure = "";

  GuardReport(Terminal terminal) {
    this.terminal = terminal;
  }

  private static <E extends Enum<E>> Map<E, Long> zeros(Class<E> type) {
    Map<E, Long> counts = new EnumMap<>(type);
    EnumSet.allOf(type).forEach(each -> counts.put(each, 0L));
    return counts;
  }

  void say(String line) {
    terminal.err.println(Instant.ofEpochMilli(Time.now()) + " " + Terminal.printable(line));
  }

  synchronized void setActive(boolean now) {
    if (now != isActive) {
      say(now ? "this guard takes over" : "an older guard runs, and this one stands by");
    }
    isActive = now;
  }

  /** {@code silence} is why none answers, or null. */
  synchronized void noteHelpers(String silence) {
    if (reachesHelpers != (silence == null)) {
      say(
          silence == null
              ? "a helper answers again"
              : "no helper answers, so nothing can be rebuilt: " + silence);
    }
    reachesHelpers = silence == null;
  }

  synchronized void beginPass() {
    passStartMs = Time.monotonicNow();
    finding = zeros(Finding.class);
  }

  synchronized void endPass() {
    passEndMs = Time.monotonicNow();
    passMs = passEndMs - passStartMs;
    passes++;
    found = finding;
    lastFailure = "";
  }

  synchronized void passFailed(Exception cause) {
    String failure = Terminal.describe(cause);
    if (!failure.equals(lastFailure)) {
      say("the pass failed, and will be tried again: " + failure);
    }
    lastFailure = failure;
  }

  synchronized void note(Finding what, long count) {
    finding.merge(what, count, Long::sum);
  }

  synchronized void did(Work what, long count, String line) {
    work.merge(what, count, Long::sum);
    say(line);
  }

  void failed(String subject, Exception cause) {
    note(Finding.FAILURES, 1);
    say("failed on " + subject + ": " + Terminal.describe(cause));
  }

  synchronized boolean isAllWell() {
    return found.get(Finding.LOST_BLOCKS) + found.get(Finding.FAILURES) == 0;
  }

  private static String nameOf(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  /** In Prometheus's text format. */
  synchronized String metrics() {
    StringBuilder text = new StringBuilder();
    addSeries(
        text,
        "last_pass_age_seconds",
        "Since a pass last ended, or the guard started.",
        (Time.monotonicNow() - passEndMs) / 1e3);
    addSeries(text, "last_pass_seconds", "How long the last pass took.", passMs / 1e3);
    addSeries(text, "passes_total", "Passes that ran to their end.", passes);
    addSeries(text, "active", "0 while an older guard does the work.", isActive ? 1 : 0);
    addSeries(
        text,
        "reaches_helpers",
        "0 if none of those that it asked has answered.",
        reachesHelpers ? 1 : 0);
    for (Finding each : Finding.values()) {
      addSeries(text, nameOf(each), each.help, found.get(each));
    }
    addHeader(
        text, "work_total", "Blocks rebuilt and moved, and files settled, restored and collected.");
    for (Work each : Work.values()) {
      text.append(
          "stripeline_guard_work_total{work=\"" + nameOf(each) + "\"} " + work.get(each) + "\n");
    }
    return text.toString();
  }

  private static void addSeries(StringBuilder text, String name, String help, Number value) {
    addHeader(text, name, help);
    text.append("stripeline_guard_" + name + " " + value + "\n");
  }

  private static void addHeader(StringBuilder text, String name, String help) {
    text.append("# HELP stripeline_guard_" + name + " " + help + "\n");
    text.append(
        "# TYPE stripeline_guard_" + name + (name.endsWith("_total") ? " counter\n" : " gauge\n"));
  }

  /** {@code error} is what stopped the guard, or null. */
  synchronized void finish(boolean asJson, String error) throws IOException {
    Map<String, Long> counts = new LinkedHashMap<>();
    if (error == null) {
      found.forEach((what, count) -> counts.put(nameOf(what), count));
      work.forEach((what, count) -> counts.put(nameOf(what), count));
    } else {
      terminal.err.println("stripeline: " + Terminal.printable(error));
    }
    if (!asJson) {
      counts.forEach((name, count) -> terminal.out.println(name.replace('_', ' ') + ": " + count));
      return;
    }
    JsonGenerator json = new JsonFactory().createGenerator((OutputStream) terminal.out);
    json.writeStartObject();
    if (error != null) {
      json.writeStringField("error", error);
    }
    for (Map.Entry<String, Long> count : counts.entrySet()) {
      json.writeNumberField(count.getKey(), count.getValue());
    }
    json.writeEndObject();
    json.writeRaw('\n');
    json.flush();
  }
}
