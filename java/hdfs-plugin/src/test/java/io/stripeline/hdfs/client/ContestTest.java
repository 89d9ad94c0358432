package io.stripeline.hdfs.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.client.Contest.Way;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ContestTest {
  private final Contest contest = new Contest();
  private final Random random = new Random(1);

  /** Each read takes its way's time, give or take a tenth. Returns how many went to stock. */
  private int play(int reads, long pipelinedMicros, long stockMicros) {
    int toStock = 0;
    for (int i = 0; i < reads; i++) {
      Way way = contest.next();
      toStock += way == Way.STOCK ? 1 : 0;
      long micros = way == Way.STOCK ? stockMicros : pipelinedMicros;
      contest.note(way, micros * (900 + random.nextInt(200)));
    }
    return toStock;
  }

  @Test
  void helpersGetTheFirstReadsHoweverSlow() {
    assertEquals(0, play(128, 50_000, 1000));
    assertEquals(1000, play(1000, 50_000, 1000));
  }

  @Test
  void theSlowerWayGetsUnderOneReadInTwoHundred() {
    assertTrue(play(10_000, 5000, 20_000) < 50);
    play(5000, 5000, 3000);
    assertTrue(play(10_000, 5000, 3000) > 9950);
  }

  @Test
  void aTieGoesToHelpers() {
    assertTrue(play(10_000, 5000, 5000) < 100);
  }

  @Test
  void stockLosesItsLeadSoonAfterTheLinksFill() {
    play(500, 5000, 3000);
    assertEquals(Way.STOCK, contest.next());
    assertTrue(play(150, 6000, 30_000) < 40);
    assertEquals(Way.PIPELINED, contest.next());
  }
}
