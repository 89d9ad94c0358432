package io.stripeline.hdfs;

import io.stripeline.wire.HeldGroupNames;
import java.util.LinkedHashMap;
import java.util.Map;

/** The groups that failed a cross-check, and that stock must not repair. Thread-safe. */
final class HeldGroups {
  // Ten times what a helper keeps. Beyond it, the name heard longest ago goes.
  static final int MAX_GROUPS = 100_000;

  private enum Ground {
    /** The helper lists the group, and will say when it is released. */
    LISTED,
    /** The helper withheld a repair, and may never list the group. */
    WITHHELD
  }

  private final Map<String, Ground> groups = new LinkedHashMap<>();

  synchronized void apply(HeldGroupNames change) {
    change.getReleasedList().forEach(groups::remove);
    change.getHeldList().forEach(name -> hold(name, Ground.LISTED));
  }

  /** Holds the group until it is released or, if the helper does not list it, rebuilt. */
  synchronized void noteWithheld(String name) {
    hold(name, groups.getOrDefault(name, Ground.WITHHELD));
  }

  synchronized void noteRebuilt(String name) {
    groups.remove(name, Ground.WITHHELD);
  }

  private void hold(String name, Ground ground) {
    groups.remove(name);
    groups.put(name, ground);
    if (groups.size() > MAX_GROUPS) {
      groups.remove(groups.keySet().iterator().next());
    }
  }

  synchronized boolean contains(String name) {
    return groups.containsKey(name);
  }

  synchronized int size() {
    return groups.size();
  }
}
