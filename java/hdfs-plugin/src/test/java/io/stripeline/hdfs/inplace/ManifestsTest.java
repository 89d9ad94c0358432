package io.stripeline.hdfs.inplace;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.wire.FileManifest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class ManifestsTest {
  /** RS-2-1 over one block of 5 bytes, with ids 7 and 8 and stamp 9, as version 1 stores it. */
  private static final byte[] VERSION_1 =
      HexFormat.of()
          .parseHex(
              "01"
                  + "0803"
                  + "1803"
                  + "2002"
                  + "2801"
                  + "4a1e"
                  + "0a16"
                  + "12024250"
                  + "4206080710091805"
                  + "4200"
                  + "4206080810091805"
                  + "120012001200");

  @Test
  void readsVersionOneAndWritesIt() throws IOException {
    FileManifest manifest = Manifests.parse(VERSION_1);
    assertEquals(
        List.of("BP:blk_7_9"),
        Manifests.dataBlocksOf(manifest).stream().map(Object::toString).toList());
    var out = new ByteArrayOutputStream();
    Manifests.write(manifest, out);
    assertArrayEquals(VERSION_1, out.toByteArray());
  }

  @Test
  void findsEveryCutMalformed() {
    for (int length = 0; length < VERSION_1.length; length++) {
      byte[] cut = Arrays.copyOf(VERSION_1, length);
      assertThrows(Manifests.Malformed.class, () -> Manifests.parse(cut));
    }
  }

  @Test
  void leavesALaterVersionAlone() {
    IOException refusal = assertThrows(IOException.class, () -> Manifests.parse(new byte[] {2, 0}));
    assertFalse(refusal instanceof Manifests.Malformed);
    assertTrue(refusal.getMessage().contains("upgrade"));
  }
}
