package io.stripeline.hdfs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.drafts.Step;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A stream that meets an unchecked exception or an error. */
@SuppressWarnings("try") // Hooks are only closed, and some streams are closed early.
class StreamFailureTest extends WriteFixture {
  @ParameterizedTest
  @EnumSource(names = {"STRIPED_PART_ENDED", "TAIL_CREATED"})
  void errorInTheFirstFlushBreaksTheStreamAndFreesTheFile(Step step) throws Exception {
    FSDataOutputStream out = fs.create(file);
    out.write(bytes(5));
    try (var fault = failingAt(step, InternalError::new)) {
      assertThrows(InternalError.class, out::hsync);
    }
    assertBrokenWith(new byte[0], out);
  }

  @Test
  void errorWithinAWriteBreaksTheStreamAndLosesNoFlushedByte() throws Exception {
    byte[] content = bytes(GROUP + 1);
    FSDataOutputStream out = fs.create(file);
    out.hsync();
    try (var fault = failingAt(Step.TAIL_ENDED, InternalError::new)) {
      assertThrows(InternalError.class, () -> out.write(content));
    }
    assertBrokenWith(Arrays.copyOf(content, GROUP), out);
  }

  @Test
  void uncheckedFailureOfALaterFlushBreaksTheStream() throws Exception {
    byte[] content = bytes(5);
    FSDataOutputStream out = fs.create(file);
    out.write(content);
    out.hsync();
    Object appender = FieldUtils.readField(out.getWrappedStream(), "appender", true);
    Object tail = FieldUtils.readField(appender, "tail", true);
    Object buffer = FieldUtils.readField(tail, "buf", true);
    FieldUtils.writeField(tail, "buf", null, true);
    assertThrows(NullPointerException.class, out::hsync);
    FieldUtils.writeField(tail, "buf", buffer, true);
    assertRefused("NullPointerException", () -> out.write(1));
    assertRefused("NullPointerException", out::close);
    assertRecoversTo(content);
  }

  @Test
  void uncheckedFailureOfOneFoldDoesNotBlockTheNext() throws Exception {
    byte[] content = bytes(GROUP + 1);
    AtomicBoolean hasFired = new AtomicBoolean();
    Step.Listener before = Step.listener;
    Step.listener =
        step -> {
          if (step == Step.FOLD_CHECKED && !hasFired.getAndSet(true)) {
            throw new IllegalStateException();
          }
        };
    try (FSDataOutputStream out = fs.create(file)) {
      out.hsync();
      out.write(content);
    } finally {
      Step.listener = before;
    }
    assertTrue(hasFired.get());
    assertSettled(file, content);
  }

  @Test
  void errorWhileClosingFreesTheFile() throws Exception {
    byte[] content = bytes(5);
    FSDataOutputStream out = fs.create(file);
    out.write(content);
    out.hsync();
    try (var fault = failingAt(Step.TAIL_ENDED, InternalError::new)) {
      assertThrows(InternalError.class, out::close);
    }
    assertRecoversTo(content);
  }

  private void assertBrokenWith(byte[] content, FSDataOutputStream out) throws Exception {
    for (Executable call : List.<Executable>of(() -> out.write(1), out::hsync, out::close)) {
      assertRefused("unforeseen", call);
    }
    assertRecoversTo(content);
  }

  /** No live writer may hold the file. */
  private void assertRecoversTo(byte[] content) throws Exception {
    fs.append(file).close();
    assertSettled(file, content);
  }

  @Test
  void uncheckedFailureOfTheClientsOwnEncodingLosesNoFlushedByte() throws Exception {
    Configuration conf = withoutHelpers();
    conf.set("io.erasurecode.codec.rs.rawcoders", "absent");
    byte[] content = create(file, 5);
    byte[] more = bytes(CELL);
    try (FileSystem broken = connect(conf)) {
      FSDataOutputStream out = broken.append(file);
      out.write(more);
      out.hsync();
      String message = assertThrows(IOException.class, out::close).getMessage();
      assertTrue(message.contains("IllegalArgumentException"), message);
    }
    assertNoStripedDraft();
    assertEquals(0, tool("", "commit", file, "--recover").status());
    assertSettled(file, join(content, more));
  }
}
