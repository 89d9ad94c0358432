package io.stripeline.hdfs;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/**
 * The repairs that wait for their turn. Groups with the least redundancy left go first. Among
 * equals, those that were handed back go last, and otherwise the oldest go first. Not thread-safe.
 */
final class WaitingRepairs {
  /** A repair, with its share of the transmit count. */
  static final class Entry {
    final Repair repair;
    final TransmitLedger.Charge charge;
    private final long number;
    private boolean handedBack;

    private Entry(Repair repair, TransmitLedger.Charge charge, long number) {
      this.repair = repair;
      this.charge = charge;
      this.number = number;
    }
  }

  private final Map<String, Entry> byArrival = new LinkedHashMap<>();
  private final NavigableSet<Entry> byUrgency =
      new TreeSet<>(
          Comparator.<Entry>comparingInt(entry -> entry.repair.redundancyLeft)
              .thenComparing(entry -> entry.handedBack)
              .thenComparingLong(entry -> entry.number));
  private long arrivals;

  /** Returns the earlier order for the same blocks that this one replaces, if there is one. */
  Optional<Entry> add(Repair repair, TransmitLedger.Charge charge) {
    Optional<Entry> earlier = Optional.ofNullable(byArrival.get(repair.key()));
    earlier.ifPresent(this::remove);
    Entry entry = new Entry(repair, charge, arrivals++);
    byArrival.put(repair.key(), entry);
    byUrgency.add(entry);
    return earlier;
  }

  void remove(Entry entry) {
    byArrival.remove(entry.repair.key());
    byUrgency.remove(entry);
  }

  /** Returns false if it was handed back before. */
  boolean handBack(Entry entry) {
    if (entry.handedBack) {
      return false;
    }
    byUrgency.remove(entry);
    entry.handedBack = true;
    return byUrgency.add(entry);
  }

  List<Entry> arrivedBy(long timeMs) {
    List<Entry> old = new ArrayList<>();
    for (Entry entry : byArrival.values()) {
      if (entry.repair.arrivedMs > timeMs) {
        break;
      }
      old.add(entry);
    }
    return old;
  }

  Entry mostUrgent() {
    return byUrgency.first();
  }

  Entry leastUrgent() {
    return byUrgency.last();
  }

  int size() {
    return byUrgency.size();
  }
}
