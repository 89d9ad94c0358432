package io.stripeline.hdfs.tools;

import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and times as operators write them. */
public final class Units {
  private static final Pattern AMOUNT =
      Pattern.compile("([0-9]{1,19}(?:\\.[0-9]{1,9})?) ?([a-z]*)");
  private static final String[] BINARY = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  private static final Map<String, Long> BYTES = new HashMap<>();
  private static final Map<String, Long> MILLIS = new HashMap<>();

  static {
    add(BYTES, 1, "", "b", "byte", "bytes");
    long decimal = 1;
    for (int power = 1; power < BINARY.length; power++) {
      String letter = BINARY[power].substring(0, 1).toLowerCase(Locale.ROOT);
      decimal *= 1000;
      add(BYTES, 1L << (10 * power), letter, letter + "i", letter + "ib");
      add(BYTES, decimal, letter + "b");
    }
    add(MILLIS, 1, "ms");
    add(MILLIS, 1000, "s", "sec", "second", "seconds");
    add(MILLIS, TimeUnit.MINUTES.toMillis(1), "m", "min", "minute", "minutes");
    add(MILLIS, TimeUnit.HOURS.toMillis(1), "h", "hour", "hours");
    add(MILLIS, TimeUnit.DAYS.toMillis(1), "d", "day", "days");
    add(MILLIS, TimeUnit.DAYS.toMillis(7), "w", "week", "weeks");
  }

  private Units() {}

  private static void add(Map<String, Long> units, long factor, String... names) {
    for (String name : names) {
      units.put(name, factor);
    }
  }

  /** Negative if {@code text} is no size. */
  public static long bytes(String text) {
    return parse(text, BYTES);
  }

  /** Negative if {@code text} is no time. Only 0 needs no unit. */
  public static long millis(String text) {
    return text.trim().equals("0") ? 0 : parse(text, MILLIS);
  }

  private static long parse(String text, Map<String, Long> units) {
    Matcher amount = AMOUNT.matcher(text.trim().toLowerCase(Locale.ROOT));
    Long factor = amount.matches() ? units.get(amount.group(2)) : null;
    if (factor == null || (factor == 1 && amount.group(1).contains("."))) {
      return -1;
    }
    BigDecimal value = new BigDecimal(amount.group(1)).multiply(BigDecimal.valueOf(factor));
    return value.compareTo(BigDecimal.valueOf(1L << 62)) > 0 ? -1 : value.longValue();
  }

  public static String format(long bytes) {
    int power =
        Math.min((63 - Long.numberOfLeadingZeros(Math.abs(bytes) | 1)) / 10, BINARY.length - 1);
    return power == 0
        ? bytes + " B"
        : String.format(
            Locale.ROOT, "%.1f %s", bytes / (double) (1L << (10 * power)), BINARY[power]);
  }
}
