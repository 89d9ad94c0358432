package io.stripeline.hdfs.archive;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * The points between the steps of a conversion. For tests, {@code STRIPELINE_FAULTS=crash:NAME}
 * ends the job at one, and {@code pause:NAME} waits there for a line on standard input.
 */
enum Step {
  CREATED,
  ALLOCATED,
  GROUP_MADE,
  COMPLETED,
  VERIFIED,
  MARKED,
  LEASED,
  ATTRIBUTES_COPIED,
  LEASE_CHECKED,
  SWAPPED,
  /** Only when a swap is given up: the source is closed, and its time not yet restored. */
  RELEASED;

  interface Listener {
    void at(Step step) throws IOException;
  }

  private static final List<String> FAULTS =
      Arrays.asList(String.valueOf(System.getenv("STRIPELINE_FAULTS")).split(","));
  private static final int KILLED = 137;

  static volatile Listener listener = Step::injectFault;

  void reached() throws IOException {
    listener.at(this);
  }

  private static void injectFault(Step step) throws IOException {
    String name = step.name().toLowerCase(Locale.ROOT);
    if (FAULTS.contains("crash:" + name)) {
      System.err.println("fault fired: crash:" + name);
      Runtime.getRuntime().halt(KILLED);
    }
    if (FAULTS.contains("pause:" + name)) {
      System.err.println("fault fired: pause:" + name);
      int c;
      do {
        c = System.in.read();
      } while (c >= 0 && c != '\n');
    }
  }
}
