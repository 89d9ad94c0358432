package io.stripeline.hdfs.tools;

import com.fasterxml.jackson.core.JsonGenerator;
import io.stripeline.hdfs.client.StripelineFileSystem;
import io.stripeline.hdfs.writes.Overwriter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.ToolRunner;

/** {@code stripeline write}. */
public final class Write extends PathTool {
  private static final int PIECE_BYTES = 16 << 20;

  public Write(Terminal terminal) {
    super(terminal);
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new Write(Terminal.standard()), arguments));
  }

  @Override
  boolean run(StripelineFileSystem fs, String path, JsonGenerator json) throws IOException {
    long offset = Units.bytes(valueOf("--offset"));
    if (offset < 0) {
      throw new WrongUsage(
          "--offset is \"" + valueOf("--offset") + "\", but must be a size such as 4096 or 3MiB");
    }
    long bytes;
    // The input is taken whole first, so that one which is too long changes nothing.
    try (Overwriter file = fs.writes().overwrite(path);
        FileChannel spool =
            FileChannel.open(
                Files.createTempFile("stripeline-write", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
      long room = file.length() - offset;
      bytes = spool.transferFrom(Channels.newChannel(terminal.in), 0, Math.max(0, room + 1));
      if (bytes > room) {
        throw new IOException(
            "the write passes the end of "
                + path
                + ", which has "
                + file.length()
                + " bytes; append to make it longer");
      }
      InputStream in = Channels.newInputStream(spool);
      byte[] piece = new byte[(int) Math.min(PIECE_BYTES, bytes)];
      for (long done = 0; done < bytes; done += piece.length) {
        int count = (int) Math.min(piece.length, bytes - done);
        IOUtils.readFully(in, piece, 0, count);
        file.write(offset + done, piece, 0, count);
      }
    }
    json.writeStringField("path", path);
    json.writeNumberField("offset", offset);
    json.writeNumberField("bytes", bytes);
    say("Wrote " + Units.format(bytes) + ". Stock clients see it after `stripeline commit`.");
    return true;
  }
}
