package io.stripeline.hdfs.archive;

import static io.stripeline.hdfs.tools.OptionValues.atLeast;
import static io.stripeline.hdfs.tools.OptionValues.check;
import static io.stripeline.hdfs.tools.OptionValues.count;

import io.stripeline.hdfs.tools.Units;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A job's command line, checked. docs/archive.md describes each option. */
final class Settings {
  enum Direction {
    ARCHIVE("archive", "archived", "--policy NAME [--in-place [--few-nodes]]\n "),
    RESTORE("restore", "restored", "[--replication N]");

    final String verb;
    final String done;
    final String usage;

    Direction(String verb, String done, String own) {
      this.verb = verb;
      this.done = done;
      usage =
          "usage: "
              + verb
              + " PATH... "
              + own
              + " [--min-size SIZE] [--older-than AGE]\n"
              + "  [--files-from FILE] [--exclude GLOB]... [--to DIR] [--deadline TIME] [--bandwidth SIZE]\n"
              + "  [--namenode-calls N] [--jobs N] [--keytab FILE --principal NAME]\n"
              + "  [--dry-run] [--yes] [--quiet] [--json]";
    }
  }

  static final long LEAST_BANDWIDTH = 100_000;
  private static final int MAX_JOBS = 256;

  final Direction direction;
  final List<String> paths = new ArrayList<>();
  final List<String> excludes = new ArrayList<>();
  String filesFrom;
  String policy;
  String to;
  String keytab;
  String principal;
  long minBytes;
  long olderThanMs;
  long deadlineMs;
  long bytesPerSecond;
  int callsPerSecond = 1000;
  int jobs = 12;
  int replication;
  boolean inPlace;
  boolean fewNodes;
  boolean dryRun;
  boolean yes;
  boolean quiet;
  boolean json;

  /** Throws {@link IllegalArgumentException}, naming the option and what it takes. */
  Settings(Direction direction, String[] arguments) {
    this.direction = direction;
    if (direction == Direction.ARCHIVE) {
      minBytes = 64L << 20;
      olderThanMs = TimeUnit.DAYS.toMillis(7);
    }
    for (Deque<String> words = new ArrayDeque<>(Arrays.asList(arguments)); !words.isEmpty(); ) {
      String word = words.remove();
      check(word.indexOf('\ufffd') < 0, "this locale has garbled " + word + "; set LC_ALL=C.UTF-8");
      if (!word.startsWith("-")) {
        check(!word.isEmpty(), "a path is empty");
        paths.add(word);
      } else if (!setFlag(word)) {
        String[] parts = word.split("=", 2);
        String value = parts.length == 2 ? parts[1] : words.poll();
        setValue(parts[0], value == null ? "" : value);
      }
    }
    check(!paths.isEmpty() || filesFrom != null, "name a PATH, or give --files-from");
    check(policy != null || direction != Direction.ARCHIVE, "give --policy, such as RS-6-3-1024k");
    check(!inPlace || direction == Direction.ARCHIVE, "only archive takes --in-place");
    check(!inPlace || to == null, "--in-place makes no copies; leave out --to");
    check(inPlace || !fewNodes, "--few-nodes goes with --in-place");
    check((keytab == null) == (principal == null), "--keytab and --principal go together");
  }

  private boolean setFlag(String name) {
    switch (name) {
      case "--in-place":
        inPlace = true;
        return true;
      case "--few-nodes":
        fewNodes = true;
        return true;
      case "--dry-run":
        dryRun = true;
        return true;
      case "--yes":
        yes = true;
        return true;
      case "--quiet":
        quiet = true;
        return true;
      case "--json":
        json = true;
        return true;
      default:
        return false;
    }
  }

  private void setValue(String name, String value) {
    switch (name) {
      case "--policy":
        check(direction == Direction.ARCHIVE, "only archive takes --policy");
        policy = value;
        break;
      case "--replication":
        check(direction == Direction.RESTORE, "only restore takes --replication");
        replication = count(name, value, 512);
        break;
      case "--files-from":
        filesFrom = value;
        break;
      case "--exclude":
        Exclusions.check(value);
        excludes.add(value);
        break;
      case "--to":
        to = value;
        break;
      case "--keytab":
        keytab = value;
        break;
      case "--principal":
        principal = value;
        break;
      case "--min-size":
        minBytes = atLeast(0, Units.bytes(value), name, value, "a size such as 64MiB");
        break;
      case "--bandwidth":
        bytesPerSecond =
            atLeast(
                LEAST_BANDWIDTH,
                Units.bytes(value.replaceFirst("/s$", "")),
                name,
                value,
                "a size of 100kB or more, such as 50MiB");
        break;
      case "--older-than":
        olderThanMs =
            atLeast(0, Units.millis(value), name, value, "0, or an age such as 30d or 12h");
        break;
      case "--deadline":
        deadlineMs = atLeast(1, Units.millis(value), name, value, "a time from now, such as 6h");
        break;
      case "--namenode-calls":
        callsPerSecond = count(name, value, 1_000_000);
        break;
      case "--jobs":
        jobs = count(name, value, MAX_JOBS);
        break;
      default:
        throw new IllegalArgumentException("there is no option " + name);
    }
    check(!value.isEmpty(), name + " needs a value");
  }
}
