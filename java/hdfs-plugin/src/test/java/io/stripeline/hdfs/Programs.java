package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** Finds Stripeline's native programs. */
final class Programs {
  private Programs() {}

  static String path(String name) {
    Path program = Path.of(System.getProperty("stripeline.output.dir"), "bin", name);
    assertTrue(Files.isExecutable(program), program + " is missing; run scripts/build");
    return program.toString();
  }
}
