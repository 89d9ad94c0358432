package io.stripeline.hdfs.archive;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.stripeline.hdfs.drafts.Step;
import io.stripeline.hdfs.tools.Commit;
import io.stripeline.hdfs.tools.Terminal;
import io.stripeline.hdfs.tools.Writable;
import io.stripeline.hdfs.tools.Write;
import io.stripeline.hdfs.upkeep.Verify;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Runs the tools in this JVM, for tests in any package. */
public final class Jobs {
  public interface Action {
    void run() throws Exception;
  }

  public record Outcome(int status, String out, String err) {
    public JsonNode json() throws IOException {
      return new ObjectMapper().readTree(out);
    }

    /** From each path of one of the lists to its {@code field}. */
    public Map<String, String> list(String name, String field) throws IOException {
      Map<String, String> entries = new TreeMap<>();
      json()
          .get(name)
          .forEach(entry -> entries.put(entry.get("path").asText(), entry.path(field).asText()));
      return entries;
    }
  }

  private Jobs() {}

  /** The first word names the command. */
  public static Outcome run(Configuration conf, String input, List<String> words) throws Exception {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    var terminal =
        new Terminal(
            new ByteArrayInputStream(input.getBytes(StandardCharsets.UTF_8)), out, err, false);
    Tool tool =
        switch (words.get(0)) {
          case "archive" -> new Archive(terminal);
          case "restore" -> new Restore(terminal);
          case "writable" -> new Writable(terminal);
          case "write" -> new Write(terminal);
          case "verify" -> new Verify(terminal);
          default -> new Commit(terminal);
        };
    int status =
        ToolRunner.run(
            new Configuration(conf), tool, words.stream().skip(1).toArray(String[]::new));
    return new Outcome(
        status, out.toString(StandardCharsets.UTF_8), err.toString(StandardCharsets.UTF_8));
  }

  /** Does {@code action} when a job first reaches the step. Closing it proves that one did. */
  public static AutoCloseable at(String step, Action action) {
    Step.Listener before = Step.listener;
    AtomicBoolean fired = new AtomicBoolean();
    Step.listener =
        reached -> {
          try {
            if (reached == Step.valueOf(step) && !fired.getAndSet(true)) {
              action.run();
            }
          } catch (Exception e) {
            throw new IOException(e.getMessage(), e);
          }
        };
    return () -> {
      Step.listener = before;
      assertTrue(fired.get(), "no job reached " + step);
    };
  }
}
