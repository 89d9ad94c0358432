package io.stripeline.hdfs.tools;

/**
 * Checks of a command line. Each throws {@link IllegalArgumentException}, naming what is allowed.
 */
public final class OptionValues {
  private OptionValues() {}

  public static int count(String name, String value, int most) {
    long number = value.matches("[0-9]{1,9}") ? Long.parseLong(value) : 0;
    return (int)
        atLeast(1, number <= most ? number : 0, name, value, "a whole number from 1 to " + most);
  }

  public static long atLeast(long least, long number, String name, String value, String allowed) {
    check(number >= least, name + " is \"" + value + "\", but must be " + allowed);
    return number;
  }

  public static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
