package io.stripeline.hdfs.writes;

import static io.stripeline.fuzz.Parser.require;

import io.stripeline.fuzz.Answering;
import io.stripeline.fuzz.Parser;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.FSInputStream;

/** What a writer keeps beside its file, and in the file's attributes. */
public final class WriteParsers {
  private static final long FILE_BYTES = 1L << 40;
  private static final String FOLDER = ".stripeline-v1-writes-16386-0123456789abcdef";

  private WriteParsers() {}

  public static List<Parser> all() {
    return List.of(
        new Parser('l', "range-log", IOException.class, WriteParsers::checkLog, List.of(log())),
        Parser.ofText(
            'n',
            "side-name",
            IOException.class,
            WriteParsers::checkName,
            FOLDER,
            SideNames.segmentPrefix(16386) + 16390,
            "tail-4096",
            "log-1"),
        Parser.ofText(
            'k',
            "marks",
            IOException.class,
            WriteParsers::checkMark,
            "stripeline.pending.16390=" + FOLDER,
            "stripeline.origin=1:16386:7"));
  }

  private static boolean checkLog(byte[] log) throws IOException {
    var again = new ByteArrayOutputStream();
    RangeLog.begin(again);
    RangeLog.scan(
        new BytesStream(log),
        log.length,
        FILE_BYTES,
        (offset, bytes, position) -> {
          require(offset >= 0 && offset + bytes <= FILE_BYTES, "a record lies in its file");
          RangeLog.append(again, offset, log, (int) position, bytes);
        });
    int whole = again.size();
    require(
        log.length == 0 || Arrays.equals(again.toByteArray(), Arrays.copyOf(log, whole)),
        "whole records read back");
    return whole > 1;
  }

  private static byte[] log() {
    var log = new ByteArrayOutputStream();
    try {
      RangeLog.begin(log);
      RangeLog.append(log, 4096, new byte[5], 0, 5);
      RangeLog.append(log, FILE_BYTES - 9, new byte[9], 0, 9);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return log.toByteArray();
  }

  private static boolean checkName(String name) throws IOException {
    boolean isHidden = SideNames.isHidden(name);
    require(SideNames.fileOf(name) == 0 || isHidden, "side folders are hidden");
    return new Contents(Answering.withNames(name), "/folder").hasWrites() || isHidden;
  }

  /** The text is NAME=VALUE. */
  private static boolean checkMark(String text) throws IOException {
    String[] parts = text.split("=", 2);
    Marks marks = new Marks(Answering.withAttribute(parts[0], parts[parts.length - 1]), "/file");
    require(
        marks.allFolders().stream().noneMatch(folder -> folder.name.contains("/")),
        "a mark leads to no other directory");
    return marks.hasFolders() || marks.stemsFrom(7);
  }

  private static final class BytesStream extends FSInputStream {
    private final byte[] bytes;
    private long position;

    BytesStream(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public int read() {
      return position < bytes.length ? bytes[(int) position++] & 0xff : -1;
    }

    @Override
    public int read(byte[] buffer, int from, int most) {
      int count = (int) Math.min(most, bytes.length - position);
      System.arraycopy(bytes, (int) position, buffer, from, count);
      position += count;
      return count == 0 ? -1 : count;
    }

    @Override
    public void seek(long target) {
      position = target;
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public boolean seekToNewSource(long target) {
      return false;
    }
  }
}
