package io.stripeline.hdfs;

import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;

/**
 * Reads Stripeline's keys from Hadoop's configuration. A wrong value throws {@link
 * IllegalArgumentException}, naming the file, the key and the allowed values. Not for applications.
 */
public final class CheckedSettings {
  private CheckedSettings() {}

  public static int number(Configuration conf, String key, int standard, int least, int most) {
    String allowed = "a whole number from " + least + " to " + most;
    int value;
    try {
      value = conf.getInt(key, standard);
    } catch (NumberFormatException e) {
      throw bad(conf, key, allowed);
    }
    if (value < least || value > most) {
      throw bad(conf, key, allowed);
    }
    return value;
  }

  /** A time from 500 ms to {@code most}, which is written as in the file. */
  public static int timeoutMs(Configuration conf, String key, long defaultSeconds, String most) {
    String allowed = "a time from 500ms to " + most + ", such as " + defaultSeconds + "s";
    long valueMs;
    try {
      valueMs = conf.getTimeDuration(key, defaultSeconds, TimeUnit.SECONDS, TimeUnit.MILLISECONDS);
    } catch (NumberFormatException e) {
      throw bad(conf, key, allowed);
    }
    if (valueMs < 500 || valueMs > conf.getTimeDurationHelper(key, most, TimeUnit.MILLISECONDS)) {
      throw bad(conf, key, allowed);
    }
    return (int) valueMs;
  }

  public static IllegalArgumentException bad(Configuration conf, String key, String allowed) {
    String[] sources = conf.getPropertySources(key);
    String file = sources == null || sources.length == 0 ? "hdfs-site.xml" : sources[0];
    return new IllegalArgumentException(
        String.format("%s: %s is \"%s\", but must be %s", file, key, conf.get(key), allowed));
  }
}
