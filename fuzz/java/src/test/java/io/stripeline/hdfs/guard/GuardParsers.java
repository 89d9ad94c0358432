package io.stripeline.hdfs.guard;

import static io.stripeline.fuzz.Parser.require;

import io.stripeline.fuzz.Parser;
import java.util.List;

/** The guard's command line. */
public final class GuardParsers {
  /** No fuzzed host may reach the resolver. An option before them can take the first as a value. */
  private static final String NO_METRICS = " --metrics-listen=off --metrics-listen=off";

  private GuardParsers() {}

  public static List<Parser> all() {
    return List.of(
        Parser.ofText(
            'g',
            "guard-options",
            IllegalArgumentException.class,
            GuardParsers::checkOptions,
            "--interval 30s --safe-mode-wait=2m --passes 1 --jobs 2 --keytab k --principal p --json"));
  }

  private static boolean checkOptions(String line) {
    GuardSettings settings = new GuardSettings((line + NO_METRICS).split(" ", -1));
    require(settings.intervalMs > 0 && settings.jobs > 0, "options are in range");
    return true;
  }
}
