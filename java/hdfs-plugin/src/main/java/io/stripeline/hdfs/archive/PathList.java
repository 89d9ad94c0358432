package io.stripeline.hdfs.archive;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Paths;
import java.util.regex.Pattern;

/** Reads {@code --files-from}: a path on each line, taken literally. */
final class PathList {
  interface Reader {
    void take(String path) throws IOException;
  }

  static final String FORM =
      "write one path on each line, with no title, separator or other column";

  private static final int MAX_LINE_CHARS = 16_000;
  private static final Pattern PATH = Pattern.compile("(?is)(hdfs://[^/]*)?/.*");

  private static final Pattern SEPARATOR = Pattern.compile("[,;|\t]| /");

  private PathList() {}

  /** Whether it may be a row of a table. Only HDFS can tell, since a name may hold any of these. */
  static boolean mayHaveColumns(String line) {
    return SEPARATOR.matcher(line).find();
  }

  /**
   * Blank lines and those that start with # are passed over. Any other that is no path stops it.
   */
  static void read(String file, Reader reader) throws IOException {
    try (InputStream in = new BufferedInputStream(Files.newInputStream(Paths.get(file)))) {
      Charset charset = charsetOf(in);
      BufferedReader text = new BufferedReader(new InputStreamReader(in, charset.newDecoder()));
      int number = 1;
      for (String line = nextLine(text, file);
          line != null;
          line = nextLine(text, file), number++) {
        String path = unquote(line.replaceFirst("^\ufeff", "").trim());
        if (PATH.matcher(path).matches()) {
          reader.take(path);
        } else if (!path.isEmpty() && !path.startsWith("#")) {
          throw new IOException(
              file + ": line " + number + " is not an absolute path in UTF-8; " + FORM);
        }
      }
    } catch (NoSuchFileException e) {
      throw new IOException("--files-from: there is no local file " + file, e);
    } catch (CharacterCodingException e) {
      throw new IOException(file + " is not UTF-8; save it as that", e);
    }
  }

  private static Charset charsetOf(InputStream in) throws IOException {
    in.mark(2);
    int mark = in.read() << 8 | in.read();
    in.reset();
    return mark == 0xfeff || mark == 0xfffe ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8;
  }

  private static String nextLine(BufferedReader text, String file) throws IOException {
    StringBuilder line = new StringBuilder();
    int c = text.read();
    for (; c >= 0 && c != '\n' && c != '\r' && c != 0; c = text.read()) {
      if (line.append((char) c).length() > MAX_LINE_CHARS) {
        throw new IOException(file + " has a line of over " + MAX_LINE_CHARS + " characters");
      }
    }
    if (c == '\r') {
      text.mark(1);
      if (text.read() != '\n') {
        text.reset();
      }
    }
    return c < 0 && line.length() == 0 ? null : line.toString();
  }

  /** As a spreadsheet writes a cell. */
  private static String unquote(String cell) {
    boolean quoted = cell.length() >= 2 && cell.startsWith("\"") && cell.endsWith("\"");
    return quoted ? cell.substring(1, cell.length() - 1).replace("\"\"", "\"") : cell;
  }
}
