package io.stripeline.hdfs.guard;

import io.stripeline.hdfs.tools.OptionValues;
import io.stripeline.hdfs.tools.Units;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.net.NetUtils;

/** The guard's command line, checked. docs/in-place.md describes each option. */
final class GuardSettings {
  long intervalMs = TimeUnit.SECONDS.toMillis(30);
  long safeModeWaitMs = TimeUnit.MINUTES.toMillis(2);

  /** 0 is for ever. */
  int passes;

  int callsPerSecond = 1000;
  int jobs = 12;

  /** Null for none. */
  InetSocketAddress metricsAddress;

  String keytab;
  String principal;

  /** Throws {@link IllegalArgumentException}, naming the option and what it takes. */
  GuardSettings(String[] arguments) {
    String metrics = null;
    for (Deque<String> words = new ArrayDeque<>(Arrays.asList(arguments)); !words.isEmpty(); ) {
      String[] parts = words.remove().split("=", 2);
      String name = parts[0];
      if (name.equals("--json")) {
        continue; // The guard looks for it first, to report wrong usage in that form.
      }
      String value = parts.length == 2 ? parts[1] : Objects.toString(words.poll(), "");
      switch (name) {
        case "--interval":
          intervalMs =
              OptionValues.atLeast(1, Units.millis(value), name, value, "a time such as 30s");
          break;
        case "--safe-mode-wait":
          safeModeWaitMs =
              OptionValues.atLeast(0, Units.millis(value), name, value, "a time such as 2m");
          break;
        case "--passes":
          passes = OptionValues.count(name, value, 1_000_000);
          break;
        case "--namenode-calls":
          callsPerSecond = OptionValues.count(name, value, 1_000_000);
          break;
        case "--jobs":
          jobs = OptionValues.count(name, value, 256);
          break;
        case "--metrics-listen":
          metrics = value;
          break;
        case "--keytab":
          keytab = value;
          break;
        case "--principal":
          principal = value;
          break;
        default:
          throw new IllegalArgumentException("there is no option " + name);
      }
    }
    OptionValues.check(
        (keytab == null) == (principal == null), "--keytab and --principal go together");
    metricsAddress = addressOf(metrics != null ? metrics : passes == 0 ? "127.0.0.1:9895" : "off");
  }

  private static InetSocketAddress addressOf(String text) {
    if (text.equalsIgnoreCase("off")) {
      return null;
    }
    OptionValues.check(
        text.matches(".+:[0-9]{1,5}"),
        "--metrics-listen is \"" + text + "\", but must be HOST:PORT or off");
    return NetUtils.createSocketAddr(text);
  }
}
