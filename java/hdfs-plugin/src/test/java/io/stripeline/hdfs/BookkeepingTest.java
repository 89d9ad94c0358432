package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.wire.HeldGroupNames;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;

/** The small classes that need no DataNode. */
class BookkeepingTest {
  @Test
  void ledgerRepaysOnlyWhatIsKnownToHaveBeenAdded() {
    AtomicInteger repaid = new AtomicInteger();
    AtomicBoolean insideWorker = new AtomicBoolean(true);
    TransmitLedger ledger = new TransmitLedger(repaid::addAndGet, thread -> insideWorker.get());
    ledger.repay(ledger.expect(3));
    assertFalse(ledger.settle());
    assertEquals(0, repaid.get());

    TransmitLedger.Charge second = ledger.expect(5);
    assertEquals(3, repaid.get());
    insideWorker.set(false);
    assertTrue(ledger.settle());
    assertEquals(3, repaid.get());
    ledger.repay(second);
    ledger.repay(second);
    assertEquals(8, repaid.get());
  }

  @Test
  @SuppressWarnings("try") // The queue works by itself.
  void transmitsAreStillRepaidAfterAShortageOfMemory() throws Exception {
    AtomicInteger repaid = new AtomicInteger();
    AtomicBoolean hasFailed = new AtomicBoolean();
    TransmitLedger ledger =
        new TransmitLedger(
            repaid::addAndGet,
            thread -> {
              if (!hasFailed.getAndSet(true)) {
                throw new OutOfMemoryError();
              }
              return false;
            });
    ledger.repay(ledger.expect(3));
    PluginSettings settings = new PluginSettings(new Configuration(false));
    try (RepairQueue queue = new RepairQueue(settings, null, ledger, new Counters(() -> {}))) {
      Await.until("they are repaid", () -> repaid.get() == 3);
    }
  }

  @Test
  void tallyFitsInOnePacketWhateverReasonsTheHelperGives() {
    AtomicInteger changes = new AtomicInteger();
    Counters counters = new Counters(changes::incrementAndGet);
    for (int i = 0; i < 10_000; i++) {
      counters.fellBack("a_reason_of_nearly_the_greatest_size" + i, 2);
    }
    assertTrue(counters.tally().toByteArray().length < 64 * 1024);
    assertEquals(20_000, counters.counts().values().stream().mapToLong(n -> n).sum());
    assertEquals(10_000, changes.get());
  }

  @Test
  void fullListOfHeldGroupsDropsTheNameHeardLongestAgo() {
    HeldGroups held = new HeldGroups();
    for (int i = 0; i < HeldGroups.MAX_GROUPS; i++) {
      held.noteWithheld("pool:blk_" + i);
    }
    held.noteWithheld("pool:blk_0");
    held.noteWithheld("pool:blk_-16");
    assertEquals(HeldGroups.MAX_GROUPS, held.size());
    assertTrue(held.contains("pool:blk_0"));
    assertFalse(held.contains("pool:blk_1"));
  }

  @Test
  void rebuildingEndsAHoldUnlessTheHelperListsTheGroup() {
    HeldGroups held = new HeldGroups();
    held.apply(HeldGroupNames.newBuilder().addHeld("listed").build());
    for (String name : new String[] {"listed", "unlisted"}) {
      held.noteWithheld(name);
      held.noteRebuilt(name);
    }
    assertTrue(held.contains("listed"));
    assertFalse(held.contains("unlisted"));
  }

  @Test
  void probeRejectsAFieldThatIsMissingOrOfAnotherType() {
    assertThrows(
        NoSuchFieldException.class, () -> new PrivateField<>(Repair.class, "gone", Object.class));
    assertThrows(
        NoSuchFieldException.class, () -> new PrivateField<>(Repair.class, "xmits", String.class));
  }
}
