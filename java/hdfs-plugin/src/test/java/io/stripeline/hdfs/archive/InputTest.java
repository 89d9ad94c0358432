package io.stripeline.hdfs.archive;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.stripeline.hdfs.tools.Units;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What operators type and save. */
class InputTest {
  @TempDir private java.nio.file.Path folder;

  private List<String> read(byte[] bytes) throws IOException {
    List<String> paths = new ArrayList<>();
    PathList.read(Files.write(folder.resolve("list"), bytes).toString(), paths::add);
    return paths;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/a b\n/é,c\n",
        "\ufeff/a b\r\n\r\n/é,c",
        "# cold\n /a b \r\"/é,c\"\r",
        "/a b\0/é,c\0"
      })
  void aListReadsAlikeHoweverItWasSaved(String text) throws IOException {
    assertEquals(List.of("/a b", "/é,c"), read(text.getBytes(StandardCharsets.UTF_8)));
    assertEquals(List.of("/a b", "/é,c"), read(text.getBytes(StandardCharsets.UTF_16)));
  }

  @Test
  void aBadListIsRefusedByItsCause() {
    var title =
        assertThrows(IOException.class, () -> read("\npath\n/a".getBytes(StandardCharsets.UTF_8)));
    assertTrue(title.getMessage().contains("line 2 is not an absolute path"));
    var latin =
        assertThrows(IOException.class, () -> read("/é\n".getBytes(StandardCharsets.ISO_8859_1)));
    assertTrue(latin.getMessage().contains("not UTF-8"));
  }

  @ParameterizedTest
  @CsvSource({
    "0,0",
    "64MiB,67108864",
    "1.5 g,1610612736",
    "2kB,2000",
    "1.000,-1",
    "-1,-1",
    "9999999PiB,-1",
    "MiB,-1"
  })
  void sizes(String text, long bytes) {
    assertEquals(bytes, Units.bytes(text));
  }

  @ParameterizedTest
  @CsvSource({"0,0", "7d,604800000", "1.5 Hours,5400000", "30,-1", "1y,-1"})
  void times(String text, long millis) {
    assertEquals(millis, Units.millis(text));
  }

  @ParameterizedTest
  @CsvSource({
    "/a,give --policy",
    "--policy=x,name a PATH",
    "/a --policy,needs a value",
    "/a --policy x --older-than 30,an age such as",
    "/a --policy x --jobs 0,from 1 to 256",
    "/a --policy x --exclude [a,is no glob",
    "/a --policy x --keytab k,go together",
    "/a --policy x --force,no option --force"
  })
  void wrongUsageNamesTheRemedy(String words, String message) throws Exception {
    Jobs.Outcome outcome =
        Jobs.run(new Configuration(), "", List.of(("archive --json " + words).split(" ")));
    assertEquals(2, outcome.status());
    assertTrue(outcome.json().get("error").asText().contains(message), outcome::out);
  }
}
