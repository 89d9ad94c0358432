package io.stripeline.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeLibraryTest {
  @TempDir Path directory;

  @Test
  void prefersTheSettingAsFileOrDirectory() throws IOException {
    File library = Files.createFile(directory.resolve("libstripeline.so")).toFile();
    assertEquals(library, NativeLibrary.installedCopies(library.getPath()).get(0));
    assertEquals(library, NativeLibrary.installedCopies(directory.toString()).get(0));
  }

  @Test
  void loadsAnInstalledCopyWithoutExtracting() throws IOException {
    File library = Files.createFile(directory.resolve("libstripeline.so")).toFile();
    File absent = directory.resolve("absent").toFile();
    List<String> linked = new ArrayList<>();
    NativeLibrary.loadFirst(List.of(absent, library), absent, linked::add);
    assertEquals(List.of(library.getPath()), linked);
  }

  @Test
  void extractsItsOwnCopyWhenTheInstalledOneIsBroken() throws IOException {
    // The header of an empty 32-bit ELF file, which a JVM rejects without a warning.
    byte[] header = new byte[64];
    System.arraycopy(new byte[] {0x7f, 'E', 'L', 'F', 1}, 0, header, 0, 5);
    File broken = Files.write(directory.resolve("libstripeline.so"), header).toFile();
    File scratch = Files.createDirectory(directory.resolve("scratch")).toFile();
    assertEquals("the jar", NativeLibrary.loadFirst(List.of(broken), scratch, System::load));
    assertEquals(0, scratch.list().length);
  }

  @Test
  void namesNoexecAndTheRemedyWhenNoCopyLoads() {
    IOException failure =
        assertThrows(
            IOException.class,
            () ->
                NativeLibrary.loadFirst(
                    List.of(),
                    directory.toFile(),
                    path -> {
                      throw new UnsatisfiedLinkError("failed to map segment");
                    }));
    for (String part : List.of("noexec", "failed to map segment", "java.library.path")) {
      assertTrue(failure.getMessage().contains(part), failure.getMessage());
    }
    assertEquals(0, directory.toFile().list().length);
  }
}
