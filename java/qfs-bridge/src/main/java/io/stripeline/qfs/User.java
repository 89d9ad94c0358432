package io.stripeline.qfs;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.StringTokenizer;

/** Whom the bridge acts as. */
final class User {
  final long id;
  final long group;
  private final Set<Long> otherGroups;

  User(long id, long group, Set<Long> otherGroups) {
    this.id = id;
    this.group = group;
    this.otherGroups = otherGroups;
  }

  static User ofThisProcess() throws IOException {
    Set<Long> groups = new HashSet<>();
    for (String line :
        Files.readAllLines(Paths.get("/proc/self/status"), StandardCharsets.ISO_8859_1)) {
      StringTokenizer words = new StringTokenizer(line);
      if (words.hasMoreTokens() && words.nextToken().equals("Groups:")) {
        while (words.hasMoreTokens()) {
          groups.add(Long.valueOf(words.nextToken()));
        }
      }
    }
    Map<String, Object> self = Files.readAttributes(Paths.get("/proc/self"), "unix:uid,gid");
    return new User(
        Integer.toUnsignedLong((Integer) self.get("uid")),
        Integer.toUnsignedLong((Integer) self.get("gid")),
        groups);
  }

  /** A metaserver leaves this to its clients by default. */
  boolean mayRead(long owner, long ownerGroup, long mode) {
    boolean isMember = ownerGroup == group || otherGroups.contains(ownerGroup);
    return id == 0 || (mode & (owner == id ? 0400 : isMember ? 040 : 04)) != 0;
  }
}
