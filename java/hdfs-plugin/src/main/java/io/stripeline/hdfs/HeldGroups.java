package io.stripeline.hdfs;

import io.stripeline.wire.HeldGroupNames;
import java.util.LinkedHashSet;
import java.util.Set;

/** The groups that failed a cross-check, and that stock must not repair. Thread-safe. */
final class HeldGroups {
  // Ten times what a helper keeps. Beyond it, the name heard longest ago goes.
  static final int MAX_GROUPS = 100_000;

  private final Set<String> names = new LinkedHashSet<>();

  synchronized void apply(HeldGroupNames change) {
    change.getReleasedList().forEach(names::remove);
    change.getHeldList().forEach(this::hold);
  }

  synchronized void hold(String name) {
    names.remove(name);
    names.add(name);
    if (names.size() > MAX_GROUPS) {
      names.remove(names.iterator().next());
    }
  }

  synchronized boolean contains(String name) {
    return names.contains(name);
  }

  synchronized int size() {
    return names.size();
  }
}
