package io.stripeline.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.File;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What can go wrong with no listener. The plugin's tests cover a live connection. */
class PacketSocketTest {
  @TempDir Path directory;

  @BeforeAll
  static void loadLibrary() throws IOException {
    NativeLibrary.load("");
  }

  @Test
  void failedConnectionsLeakNoDescriptor() {
    String absent = directory.resolve("absent.sock").toString();
    assertThrows(IOException.class, () -> PacketSocket.connect(absent, 100));
    int before = new File("/proc/self/fd").list().length;
    int attempts = 500;
    for (int i = 0; i < attempts; i++) {
      assertThrows(IOException.class, () -> PacketSocket.connect(absent, 100));
    }
    int leaked = new File("/proc/self/fd").list().length - before;
    assertEquals(0, leaked / 10, "the JVM itself may open a few");
  }

  @Test
  void badArgumentsThrowInsteadOfCrashing() {
    assertThrows(IOException.class, () -> PacketSocket.connect("", 100));
    assertThrows(IOException.class, () -> PacketSocket.connect(directory + "/x".repeat(99), 100));
    assertThrows(
        IOException.class, () -> NativeSocket.send(-1, new byte[1], new FileDescriptor[9], 100));
    assertThrows(
        IOException.class, () -> NativeSocket.send(-1, new byte[1], new FileDescriptor[2], 100));
    assertThrows(IOException.class, () -> NativeSocket.receive(-1, ByteBuffer.allocate(8), 100));
  }
}
