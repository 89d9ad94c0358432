package io.stripeline.hdfs.drafts;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * The points between the steps of a conversion, and of writes. For tests, {@code
 * STRIPELINE_FAULTS=crash:NAME} ends the job at one, and {@code pause:NAME} waits there for a line
 * on standard input.
 */
public enum Step {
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
  RELEASED,

  // Of a writer.
  LOCKED,
  FOLDER_MARKED,
  STRIPED_PART_ENDED,
  TAIL_CREATED,
  TAIL_ENDED,
  LOG_CREATED,
  LOGGED,
  // Of a fold, which also passes ALLOCATED and GROUP_MADE.
  SEGMENT_MADE,
  SEGMENT_PLACED,
  FOLD_CHECKED,
  FOLDED,
  TAIL_REMOVED,
  // Of a copy on write, which ends with LEASED to SWAPPED.
  BATCH_WRITTEN,
  GROUP_PATCHED,
  COPY_CHECKED,
  UNMARKED,

  // Of archival in place.
  RECORDED,
  PARITY_ALLOCATED,
  PARITY_MADE,
  SURVIVORS_KEPT,
  PARITY_JOINED,
  MANIFEST_WRITTEN,
  THINNING_CHECKED,
  THINNED,
  RECORD_RELEASED,
  SURVIVOR_RETURNED,
  SETTLED;

  public interface Listener {
    void at(Step step) throws IOException;
  }

  private static final List<String> FAULTS =
      Arrays.asList(String.valueOf(System.getenv("STRIPELINE_FAULTS")).split(","));
  private static final int KILLED = 137;

  public static volatile Listener listener = Step::injectFault;

  public void reached() throws IOException {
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
