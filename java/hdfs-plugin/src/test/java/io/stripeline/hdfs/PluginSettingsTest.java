package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginSettingsTest {
  private final Configuration conf = new Configuration(false);

  @Test
  void defaults() {
    PluginSettings settings = new PluginSettings(conf);
    assertEquals("/run/stripeline/helper.sock", settings.socketPath);
    assertEquals(10_000, settings.silenceLimitMs);
    assertEquals(240_000, settings.repairTimeoutMs);
    assertEquals(1000, settings.queueSize);
    assertEquals(8, settings.concurrentRepairs);
  }

  @ParameterizedTest
  @CsvSource({"300, 240, 60, 600", "0, 240, 60, 600", "30, 24, 10, 60", "1000, 800, 200, 1300"})
  void deadlinesFollowTheNameNodesTimeout(String value, long due, long stall, long reissued) {
    conf.set(PluginSettings.PENDING_TIMEOUT, value);
    PluginSettings settings = new PluginSettings(conf);
    assertEquals(due * 1000, settings.dueMs);
    assertEquals(stall * 1000, settings.stallLimitMs);
    assertEquals(reissued * 1000, settings.reissuedMs);
  }

  @ParameterizedTest
  @CsvSource({"500ms, 500", "7, 7000", "2m, 120000", "24h, 86400000"})
  void timesTakeHadoopsUnits(String value, int expectedMs) {
    conf.set(PluginSettings.REPAIR_TIMEOUT, value);
    assertEquals(expectedMs, new PluginSettings(conf).repairTimeoutMs);
  }

  @ParameterizedTest
  @CsvSource({
    "socket, helper.sock, an absolute path",
    "helper.timeout, soon, a time from 500ms to 24h",
    "helper.timeout, 499ms, a time from 500ms to 24h",
    "repair.timeout, -1s, a time from 500ms to 24h",
    "repair.timeout, 25d, a time from 500ms to 24h",
    "queue.size, 0, a whole number from 1 to 100000",
    "queue.size, 4294967297, a whole number from 1 to 100000",
    "library.path, /no/such/place, the path of libstripeline.so"
  })
  void badValueNamesItsFileKeyAndAllowedValues(String suffix, String value, String allowed) {
    String key = "dfs.datanode.stripeline." + suffix;
    conf.set(key, value, "site.xml");
    String message =
        assertThrows(IllegalArgumentException.class, () -> new PluginSettings(conf)).getMessage();
    String expected = "site.xml: " + key + " is \"" + value + "\", but must be " + allowed;
    assertTrue(message.startsWith(expected), message);
  }

  @Test
  void socketPathMustFitASocketAddress() {
    conf.set(PluginSettings.SOCKET, "/" + "x".repeat(106));
    assertEquals(107, new PluginSettings(conf).socketPath.length());
    conf.set(PluginSettings.SOCKET, "/" + "x".repeat(107));
    assertThrows(IllegalArgumentException.class, () -> new PluginSettings(conf));
  }
}
