package io.stripeline.hdfs.archive;

import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.drafts.Footprint;
import io.stripeline.hdfs.tools.Units;
import java.io.IOException;
import java.util.Locale;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;

/** The sum over some files of what converting them changes. Safe on any thread. */
final class Totals {
  private long files;
  private long dataBytes;
  private Footprint before = Footprint.NONE;
  private Footprint after = Footprint.NONE;

  /** If {@code keepsSource}, the copy only adds to it. */
  static Totals of(HdfsLocatedFileStatus source, Goal goal, boolean keepsSource)
      throws IOException {
    Totals one = new Totals();
    one.files = 1;
    one.dataBytes = source.getLen();
    one.before = goal.presentFootprintOf(source);
    one.after = goal.footprintOf(source).plus(keepsSource ? one.before : Footprint.NONE);
    return one;
  }

  synchronized void add(Totals other) {
    files += other.files;
    dataBytes += other.dataBytes;
    before = before.plus(other.before);
    after = after.plus(other.after);
  }

  synchronized long dataBytes() {
    return dataBytes;
  }

  synchronized String describe() {
    long saved = before.bytes - after.bytes;
    return String.format(
        Locale.ROOT,
        "%d %s of %s. On the disks: %s to %s (%s %s), and %d blocks to %d.",
        files,
        files == 1 ? "file" : "files",
        Units.format(dataBytes),
        Units.format(before.bytes),
        Units.format(after.bytes),
        Units.format(Math.abs(saved)),
        saved < 0 ? "more" : "less",
        before.blocks,
        after.blocks);
  }

  synchronized void write(JsonGenerator json) throws IOException {
    json.writeNumberField("files", files);
    json.writeNumberField("data_bytes", dataBytes);
    json.writeNumberField("bytes_before", before.bytes);
    json.writeNumberField("bytes_after", after.bytes);
    json.writeNumberField("saved_bytes", before.bytes - after.bytes);
    json.writeNumberField("blocks_before", before.blocks);
    json.writeNumberField("blocks_after", after.blocks);
  }
}
