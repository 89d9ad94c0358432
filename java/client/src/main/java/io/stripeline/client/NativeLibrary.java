package io.stripeline.client;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Finds and loads libstripeline.so. Installed copies come first, since /tmp is often noexec. */
public final class NativeLibrary {
  /** The system property that names the library or its directory. */
  public static final String PATH_PROPERTY = "stripeline.library.path";

  private static final String FILE_NAME = "libstripeline.so";
  private static final Pattern PATH_SEPARATOR = Pattern.compile(File.pathSeparator);

  private static String loadedFrom;

  private NativeLibrary() {}

  /**
   * Loads the library unless it is loaded already, and returns where it came from.
   *
   * @param configuredPath the library or its directory, tried first; may be empty
   * @throws IOException with the reason why each copy failed
   */
  public static synchronized String load(String configuredPath) throws IOException {
    if (loadedFrom == null) {
      File scratch = new File(System.getProperty("java.io.tmpdir"));
      loadedFrom = loadFirst(installedCopies(configuredPath), scratch, System::load);
    }
    return loadedFrom;
  }

  /** The places where the library may be installed, in order of preference. */
  static List<File> installedCopies(String configuredPath) {
    List<String> places = new ArrayList<>();
    places.add(configuredPath);
    places.add(System.getProperty(PATH_PROPERTY, ""));
    PATH_SEPARATOR.splitAsStream(System.getProperty("java.library.path", "")).forEach(places::add);
    places.add(jarDirectory());

    List<File> copies = new ArrayList<>();
    for (String place : places) {
      if (!place.isEmpty()) {
        File file = new File(place).getAbsoluteFile();
        copies.add(file.isFile() ? file : new File(file, FILE_NAME));
      }
    }
    return copies;
  }

  static String loadFirst(List<File> installed, File scratch, Consumer<String> linker)
      throws IOException {
    List<String> failures = new ArrayList<>();
    for (File copy : installed) {
      try {
        if (copy.isFile()) {
          linker.accept(copy.getPath());
          return copy.getPath();
        }
      } catch (UnsatisfiedLinkError e) {
        failures.add(e.getMessage());
      }
    }
    try {
      loadCarriedCopy(scratch, linker);
      return "the jar";
    } catch (IOException | UnsatisfiedLinkError e) {
      failures.add(
          "the jar's copy cannot run from " + scratch + ", which may be mounted noexec: " + e);
    }
    throw new IOException(
        String.format(
            "cannot load %s; install it beside the jar or on java.library.path (%s)",
            FILE_NAME, String.join("; ", failures)));
  }

  private static void loadCarriedCopy(File scratch, Consumer<String> linker) throws IOException {
    String resource = "linux-" + System.getProperty("os.arch") + "/" + FILE_NAME;
    try (InputStream carried = NativeLibrary.class.getResourceAsStream(resource)) {
      if (carried == null) {
        throw new IOException("the jar has no " + resource);
      }
      // The directory is private, so nobody can swap the file before it is loaded.
      Path directory = Files.createTempDirectory(scratch.toPath(), "stripeline");
      Path copy = directory.resolve(FILE_NAME).toAbsolutePath();
      try {
        Files.copy(carried, copy, StandardCopyOption.REPLACE_EXISTING);
        linker.accept(copy.toString());
      } finally {
        Files.deleteIfExists(copy);
        Files.delete(directory);
      }
    }
  }

  /** Empty if these classes do not come from a local file. */
  private static String jarDirectory() {
    CodeSource source = NativeLibrary.class.getProtectionDomain().getCodeSource();
    if (source == null || source.getLocation() == null) {
      return "";
    }
    try {
      String directory = new File(source.getLocation().toURI()).getParent();
      return directory == null ? "" : directory;
    } catch (URISyntaxException | IllegalArgumentException e) {
      return "";
    }
  }
}
