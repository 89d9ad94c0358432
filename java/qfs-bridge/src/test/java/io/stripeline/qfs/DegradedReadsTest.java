package io.stripeline.qfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;

class DegradedReadsTest {
  @Test
  void takesTheHelperTimeoutAsTheHdfsClientDoes() throws IOException {
    assertEquals(2000, timeoutMs("2"));
    assertEquals(750, timeoutMs("750ms"));
    assertThrows(IOException.class, () -> timeoutMs("2m"));
    assertThrows(IOException.class, () -> timeoutMs("soon"));
  }

  private static int timeoutMs(String text) throws IOException {
    Configuration conf = new Configuration(false);
    conf.set("stripeline.client.helper.timeout", text);
    return DegradedReads.helperTimeoutMs(conf);
  }
}
