package io.stripeline.hdfs.writes;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShortGroupsTest {
  private static final long GROUP = 768L << 20;

  @ParameterizedTest
  @ValueSource(longs = {1, 4096, 1 << 20, 90 << 20})
  void aHundredThousandAppendsLeaveFewGroupsAndCopyEachByteSeldom(long largest) {
    Random random = new Random(largest);
    long[] sizes = {};
    long appended = 0;
    long copied = 0;
    for (int append = 0; append < (largest < GROUP / 100 ? 100_000 : 5000); append++) {
      sizes = Arrays.copyOf(sizes, sizes.length + 1);
      sizes[sizes.length - 1] = 1 + random.nextLong(largest);
      appended += sizes[sizes.length - 1];
      BitSet merged = ShortGroups.toMerge(sizes, GROUP);
      if (!merged.isEmpty()) {
        long[] old = sizes;
        copied += merged.stream().mapToLong(number -> old[number]).sum();
        sizes = rewrite(sizes, merged);
      }
      assertTrue(sizes.length <= 9 * appended / GROUP + 2 * ShortGroups.WORTH_A_MERGE);
    }
    assertEquals(appended, LongStream.of(sizes).sum());
    assertTrue(copied <= 12 * appended, copied + " of " + appended);
  }

  private static long[] rewrite(long[] sizes, BitSet merged) {
    LongStream.Builder after = LongStream.builder();
    long run = 0;
    for (int number = 0; number <= sizes.length; number++) {
      if (merged.get(number)) {
        run += sizes[number];
        continue;
      }
      for (; run > 0; run -= Math.min(run, GROUP)) {
        after.add(Math.min(run, GROUP));
      }
      if (number < sizes.length) {
        after.add(sizes[number]);
      }
    }
    return after.build().toArray();
  }
}
