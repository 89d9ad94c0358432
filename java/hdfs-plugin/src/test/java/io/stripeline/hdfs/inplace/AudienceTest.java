package io.stripeline.hdfs.inplace;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.AclEntryType;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.junit.jupiter.api.Test;

class AudienceTest {
  private static final List<String> USERS = List.of("u0", "u1", "u2", "u3");
  private static final List<String> GROUPS = List.of("g0", "g1", "g2");

  /** An inode, with POSIX's rules written out. */
  private record Inode(
      String owner, String group, FsPermission mode, List<AclEntry> acl, FsAction needed) {
    boolean admits(String user, Set<String> groups) {
      if (user.equals(owner)) {
        return mode.getUserAction().implies(needed);
      }
      if (acl.isEmpty()) {
        return (groups.contains(group) ? mode.getGroupAction() : mode.getOtherAction())
            .implies(needed);
      }
      List<AclEntry> matches =
          acl.stream()
              .filter(e -> e.getType() == AclEntryType.USER && user.equals(e.getName()))
              .toList();
      if (matches.isEmpty()) {
        matches =
            acl.stream()
                .filter(
                    e ->
                        e.getType() == AclEntryType.GROUP
                            && groups.contains(e.getName() == null ? group : e.getName()))
                .toList();
      }
      return matches.isEmpty()
          ? mode.getOtherAction().implies(needed)
          : matches.stream()
              .anyMatch(e -> e.getPermission().and(mode.getGroupAction()).implies(needed));
    }

    Audience audience() {
      return Audience.of(owner, group, mode, acl, needed);
    }
  }

  private static Inode inode(String owner, String group, int mode, String acl, FsAction needed) {
    return new Inode(
        owner, group, new FsPermission((short) mode), AclEntry.parseAclSpec(acl, true), needed);
  }

  private static Inode sideFileOf(List<Inode> path) {
    Audience audience = path.stream().map(Inode::audience).reduce(Audience::and).orElseThrow();
    List<AclEntry> acl = audience.toAcl(FsAction.READ);
    FsAction other = audience.forOthers(FsAction.READ);
    return new Inode(
        "hdfs",
        "g0",
        new FsPermission(FsAction.READ_WRITE, FsAction.READ, other),
        acl,
        FsAction.READ);
  }

  @Test
  void admitsNobodyWhoCannotReadTheFile() {
    int admitted = 0;
    for (int seed = 0; seed < 5000; seed++) {
      Random random = new Random(seed);
      List<Inode> path = new ArrayList<>();
      for (int depth = random.nextInt(3); depth >= 0; depth--) {
        String acl =
            random.nextBoolean()
                ? ""
                : "group::%s,user:u%d:%s,group:g%d:%s"
                    .formatted(
                        action(random),
                        random.nextInt(3),
                        action(random),
                        random.nextInt(3),
                        action(random));
        path.add(
            inode(
                USERS.get(random.nextInt(3)),
                GROUPS.get(random.nextInt(3)),
                mostlyOnes(random, 512),
                acl,
                depth == 0 ? FsAction.READ : FsAction.EXECUTE));
      }
      Inode side = sideFileOf(path);
      for (String user : USERS) {
        for (int bits = 0; bits < 8; bits++) {
          Set<String> groups = groupsOf(bits);
          if (side.admits(user, groups)) {
            admitted++;
            assertTrue(path.stream().allMatch(each -> each.admits(user, groups)), "seed " + seed);
          }
        }
      }
    }
    assertTrue(admitted > 10_000);
  }

  @Test
  void admitsTheGroupOfAFileInThatGroupsDirectory() {
    Inode side =
        sideFileOf(
            List.of(
                inode("u0", "g1", 0750, "", FsAction.EXECUTE),
                inode("u1", "g1", 0644, "", FsAction.READ)));
    assertTrue(side.admits("u3", Set.of("g1")));
    assertTrue(side.admits("u0", Set.of()));
    assertFalse(side.admits("u1", Set.of("g2")));
  }

  private static String action(Random random) {
    return new FsPermission((short) mostlyOnes(random, 8)).getOtherAction().SYMBOL;
  }

  private static int mostlyOnes(Random random, int bound) {
    return random.ints(2, 0, bound).reduce(0, (a, b) -> a | b);
  }

  private static Set<String> groupsOf(int bits) {
    return IntStream.range(0, 3)
        .filter(i -> (bits >> i & 1) == 1)
        .mapToObj(GROUPS::get)
        .collect(Collectors.toSet());
  }
}
