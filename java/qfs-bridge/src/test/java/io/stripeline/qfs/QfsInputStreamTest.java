package io.stripeline.qfs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Random;
import org.apache.hadoop.fs.FileSystem;
import org.junit.jupiter.api.Test;

class QfsInputStreamTest {
  private static final long GROUPS = 3;

  private static byte byteAt(long position) {
    return (byte) ((position * 0x9E3779B97F4A7C15L) >>> 56);
  }

  @Test
  void anyRangeComesFromTheChunksThatQfsDealsItTo() throws IOException {
    Random random = new Random(9);
    for (int k : new int[] {1, 3, 6}) {
      for (long cell : new long[] {4096, 65536, Striping.CHUNK_BYTES}) {
        long groupBytes = k * Striping.CHUNK_BYTES;
        long length = GROUPS * groupBytes - random.nextInt(100_000);
        QfsInputStream.Chunks dealt =
            (group, index, offset, count) -> {
              assertTrue(count <= Chunk.MAX_CALL_BYTES && offset + count <= Striping.CHUNK_BYTES);
              byte[] bytes = new byte[count];
              for (int i = 0; i < count; i++) {
                long stride = (offset + i) / cell;
                bytes[i] =
                    byteAt(
                        group * groupBytes
                            + stride * k * cell
                            + index * cell
                            + (offset + i) % cell);
              }
              return bytes;
            };
        try (QfsInputStream in =
            new QfsInputStream(
                new Striping(2, k, 3, cell), length, dealt, new FileSystem.Statistics("qfs"))) {
          for (long end :
              new long[] {groupBytes + 70_000, Striping.CHUNK_BYTES + 1, length, 3_000_000}) {
            byte[] found = new byte[1 + random.nextInt(2_500_000)];
            in.readFully(end - found.length, found);
            byte[] expected = new byte[found.length];
            for (int i = 0; i < expected.length; i++) {
              expected[i] = byteAt(end - found.length + i);
            }
            assertArrayEquals(expected, found, "k " + k + ", cell " + cell + ", up to " + end);
          }
          assertEquals(-1, in.read(length, new byte[1], 0, 1));
        }
      }
    }
  }

  @Test
  void aNameCannotAddALineToACall() {
    for (String name : new String[] {"a\r\nUserId: 0", "a\n", " a"}) {
      assertThrows(IOException.class, () -> new Request("LOOKUP").add("Filename", name));
    }
  }
}
