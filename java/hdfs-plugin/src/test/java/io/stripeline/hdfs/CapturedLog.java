package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.StringWriter;
import org.apache.log4j.Logger;
import org.apache.log4j.PatternLayout;
import org.apache.log4j.WriterAppender;

/** Everything that is logged while it is open. */
final class CapturedLog implements AutoCloseable {
  private final StringWriter text = new StringWriter();
  private final WriterAppender appender = new WriterAppender(new PatternLayout("%m%n"), text);

  CapturedLog() {
    Logger.getRootLogger().addAppender(appender);
  }

  long count(String part) {
    return text.toString().lines().filter(line -> line.contains(part)).count();
  }

  void assertHas(String part) {
    assertTrue(count(part) > 0, () -> "no \"" + part + "\" in:\n" + text);
  }

  @Override
  public void close() {
    Logger.getRootLogger().removeAppender(appender);
  }
}
