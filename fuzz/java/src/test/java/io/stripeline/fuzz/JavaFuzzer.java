package io.stripeline.fuzz;

import io.stripeline.hdfs.PluginParsers;
import io.stripeline.hdfs.archive.ArchiveParsers;
import io.stripeline.hdfs.doctor.DoctorParsers;
import io.stripeline.hdfs.guard.GuardParsers;
import io.stripeline.hdfs.inplace.InPlaceParsers;
import io.stripeline.hdfs.writes.WriteParsers;
import io.stripeline.qfs.BridgeParsers;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What Jazzer calls. An input's first byte picks the parser. */
public final class JavaFuzzer {
  static final List<Parser> PARSERS =
      Stream.of(
              PluginParsers.all(),
              ArchiveParsers.all(),
              DoctorParsers.all(),
              GuardParsers.all(),
              InPlaceParsers.all(),
              WriteParsers.all(),
              BridgeParsers.all())
          .flatMap(List::stream)
          .toList();

  private static final long[] tried = new long[128];
  private static final long[] accepted = new long[128];

  private JavaFuzzer() {}

  /** Writes the seeds into the folder that the first argument names. */
  public static void fuzzerInitialize(String[] arguments) throws IOException {
    for (Parser parser : PARSERS) {
      for (int i = 0; i < parser.seeds().size(); i++) {
        try (OutputStream seed =
            Files.newOutputStream(Path.of(arguments[0], parser.name() + "-" + i))) {
          seed.write(parser.key());
          seed.write(parser.seeds().get(i));
        }
      }
    }
  }

  public static void fuzzerTestOneInput(byte[] input) {
    parserOf(input)
        .ifPresent(
            parser -> {
              tried[parser.key()]++;
              if (parser.accepts(Arrays.copyOfRange(input, 1, input.length))) {
                accepted[parser.key()]++;
              }
            });
  }

  public static void fuzzerTearDown() {
    for (Parser parser : PARSERS) {
      char key = parser.key();
      System.out.printf(
          "parser %c %-18s accepted %d of %d%n", key, parser.name(), accepted[key], tried[key]);
    }
  }

  static Optional<Parser> parserOf(byte[] input) {
    return PARSERS.stream().filter(each -> input.length > 0 && each.key() == input[0]).findFirst();
  }
}
