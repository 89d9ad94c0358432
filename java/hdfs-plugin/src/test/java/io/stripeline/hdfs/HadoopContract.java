package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.apache.hadoop.fs.contract.ContractOptions;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** What HDFS promises. Hadoop's test jars leave out the file that says so. */
final class HadoopContract extends AbstractFSContract implements ContractOptions {
  private static FileSystem fs;
  private static Path root;

  HadoopContract(Configuration conf) {
    super(conf);
    for (String promise :
        List.of(
            IS_CASE_SENSITIVE,
            SUPPORTS_SEEK,
            REJECTS_SEEK_PAST_EOF,
            SUPPORTS_STRICT_EXCEPTIONS,
            SUPPORTS_POSITIONED_READABLE,
            SUPPORTS_UNBUFFER,
            SUPPORTS_APPEND,
            SUPPORTS_ATOMIC_RENAME,
            SUPPORTS_ATOMIC_DIRECTORY_DELETE,
            RENAME_RETURNS_FALSE_IF_DEST_EXISTS,
            RENAME_RETURNS_FALSE_IF_SOURCE_MISSING,
            SUPPORTS_HFLUSH,
            SUPPORTS_HSYNC)) {
      conf.setBoolean(getConfKey(promise), true);
    }
  }

  /** Runs Hadoop's {@code tests} under {@code directory}. None may fail or be skipped. */
  static void assertKept(FileSystem tested, Path directory, int atLeast, Class<?>... tests) {
    fs = tested;
    root = directory;
    var listener = new SummaryGeneratingListener();
    var request =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(Stream.of(tests).map(DiscoverySelectors::selectClass).toList());
    LauncherFactory.create().execute(request.build(), listener);
    var report = new StringWriter();
    listener.getSummary().printTo(new PrintWriter(report));
    listener.getSummary().printFailuresTo(new PrintWriter(report), 30);
    System.out.println(report);
    assertEquals(0, listener.getSummary().getTotalFailureCount(), report::toString);
    assertEquals(0, listener.getSummary().getTestsAbortedCount(), report::toString);
    assertTrue(listener.getSummary().getTestsSucceededCount() >= atLeast, report::toString);
  }

  @Override
  public String getScheme() {
    return "hdfs";
  }

  @Override
  public Path getTestPath() {
    return root;
  }

  @Override
  public FileSystem getTestFileSystem() {
    return fs;
  }
}
