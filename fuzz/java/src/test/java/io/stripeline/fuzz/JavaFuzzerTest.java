package io.stripeline.fuzz;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class JavaFuzzerTest {
  @Test
  void eachKeyLeadsToAParserThatAcceptsItsSeeds() {
    for (Parser parser : JavaFuzzer.PARSERS) {
      assertSame(parser, JavaFuzzer.parserOf(new byte[] {(byte) parser.key()}).orElseThrow());
      assertFalse(parser.seeds().isEmpty(), parser.name());
      assertTrue(parser.seeds().stream().allMatch(parser::accepts), parser.name());
    }
  }

  @Test
  void cutSeedsBreakNoPromise() {
    for (Parser parser : JavaFuzzer.PARSERS) {
      for (byte[] seed : parser.seeds()) {
        for (int length = 0; length < seed.length; length += 1 + seed.length / 200) {
          byte[] cut = Arrays.copyOf(seed, length);
          assertDoesNotThrow(() -> parser.accepts(cut), parser.name() + " at " + length);
        }
      }
    }
  }

  @Test
  void inputsThatOnceFailedBreakNoPromise() throws IOException {
    try (DirectoryStream<Path> kept = Files.newDirectoryStream(Path.of("../kept/java"))) {
      for (Path file : kept) {
        byte[] input = Files.readAllBytes(file);
        assertTrue(JavaFuzzer.parserOf(input).isPresent(), file.toString());
        assertDoesNotThrow(() -> JavaFuzzer.fuzzerTestOneInput(input), file.toString());
      }
    }
  }
}
