package io.stripeline.hdfs.archive;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** A list of texts in a nameless local file, so that memory does not grow with it. */
final class Spool implements Closeable {
  interface Reader {
    void take(String[] texts) throws IOException;
  }

  private final FileChannel file;
  private final DataOutputStream out;
  private long count;

  Spool() throws IOException {
    file =
        FileChannel.open(
            Files.createTempFile("stripeline", null),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
  }

  synchronized void add(String... texts) throws IOException {
    out.writeByte(texts.length);
    for (String text : texts) {
      byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
      out.writeInt(bytes.length);
      out.write(bytes);
    }
    count++;
  }

  synchronized long size() {
    return count;
  }

  /** Nothing may be added from now on. */
  void readAll(Reader reader) throws IOException {
    out.flush();
    DataInputStream in =
        new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0))));
    for (long left = size(); left > 0; left--) {
      String[] texts = new String[in.readByte()];
      for (int i = 0; i < texts.length; i++) {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        texts[i] = new String(bytes, StandardCharsets.UTF_8);
      }
      reader.take(texts);
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
