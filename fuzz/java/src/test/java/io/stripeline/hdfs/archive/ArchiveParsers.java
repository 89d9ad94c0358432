package io.stripeline.hdfs.archive;

import static io.stripeline.fuzz.Parser.require;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.stripeline.fuzz.Parser;
import io.stripeline.hdfs.tools.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The command line of archive and restore, their lists of paths, and their drafts' names. */
public final class ArchiveParsers {
  private static final String PATHS = "# A comment\r\n/a b\n\n\"hdfs://host/c\"\"\"\r/d";

  private ArchiveParsers() {}

  public static List<Parser> all() {
    return List.of(
        Parser.ofText(
            'a',
            "archive-options",
            IllegalArgumentException.class,
            ArchiveParsers::checkOptions,
            "/a --policy RS-6-3 --in-place --few-nodes --min-size=1.5MiB --older-than 30d --json",
            "--files-from f --policy=p --exclude hdfs://h/{a,b}/[c-d]*/ --to /t --deadline 6h"
                + " --bandwidth 50MiB/s --jobs 3 --namenode-calls 9 --keytab k --principal p",
            "/a --replication 2 --dry-run --yes --quiet"),
        new Parser(
            'p',
            "path-list",
            IOException.class,
            ArchiveParsers::checkPathList,
            List.of(PATHS.getBytes(UTF_8), PATHS.getBytes(UTF_16))),
        Parser.ofText(
            'u', "units", IOException.class, ArchiveParsers::checkUnits, "1.5 GiB", "2 weeks"),
        Parser.ofText(
            'd',
            "draft-name",
            IOException.class,
            ArchiveParsers::checkDraftName,
            ".stripeline-v1-swap-16386-1048576-1001-1700000000000"));
  }

  private static boolean checkOptions(String line) {
    var direction =
        line.contains("--policy") ? Settings.Direction.ARCHIVE : Settings.Direction.RESTORE;
    Settings settings = new Settings(direction, line.split(" ", -1));
    require(
        settings.jobs > 0 && settings.minBytes >= 0 && settings.olderThanMs >= 0,
        "options are in range");
    try {
      new Exclusions(settings.excludes).cover("/a/b");
    } catch (RuntimeException e) {
      throw new AssertionError("a glob that was accepted cannot be used", e);
    }
    return true;
  }

  private static boolean checkPathList(byte[] content) throws IOException {
    List<String> paths = new ArrayList<>();
    Path file = Files.write(Files.createTempFile("paths", ""), content);
    try {
      PathList.read(file.toString(), paths::add);
    } finally {
      Files.delete(file);
    }
    require(
        paths.stream().allMatch(path -> path.matches("(?i)(/|hdfs://)[^\r\n\0]*")),
        "each path is absolute, and one line");
    return !paths.isEmpty();
  }

  private static boolean checkUnits(String text) {
    long bytes = Units.bytes(text);
    long millis = Units.millis(text);
    require(bytes < 0 || Units.bytes(bytes + " B") == bytes, "a size reads back");
    require(millis < 0 || Units.millis(millis + "ms") == millis, "a time reads back");
    return bytes >= 0 || millis >= 0;
  }

  private static boolean checkDraftName(String name) {
    DraftName draft = DraftName.parse(name);
    require(
        draft == null || (name.startsWith(DraftName.PREFIX) && draft.sourceId >= 0),
        "a draft has our prefix, and a source");
    return draft != null;
  }
}
