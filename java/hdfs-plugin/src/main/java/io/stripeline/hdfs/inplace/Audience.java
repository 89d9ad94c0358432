package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.AclEntryScope;
import org.apache.hadoop.fs.permission.AclEntryType;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.AclException;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.thirdparty.com.google.common.cache.Cache;
import org.apache.hadoop.thirdparty.com.google.common.cache.CacheBuilder;

/**
 * Those who can surely read a file by its path. Nobody's groups are known here, so where the modes
 * of the file and its directories leave a doubt, the answer is no.
 */
public final class Audience {
  /** HDFS allows 32, with those for the owner, the mask and others. */
  private static final int MAX_EXTENDED_ENTRIES = 29;

  private static final long ROOT_ID = 16_385;

  /** Finds audiences, and remembers those of directories. So use one only briefly. */
  public static final class Finder {
    private final ClientProtocol namenode;
    private final Cache<Long, Audience> folders =
        CacheBuilder.newBuilder().maximumSize(100_000).build();

    public Finder(ClientProtocol namenode) {
      this.namenode = namenode;
    }

    public Audience of(HdfsFileStatus file) throws IOException {
      return alone(file, FsAction.READ).and(above(file));
    }

    private Audience above(HdfsFileStatus entry) throws IOException {
      HdfsFileStatus parent = Hdfs.status(namenode, Names.inode(entry.getFileId()) + "/..");
      if (parent == null) {
        return NOBODY;
      }
      Audience audience = folders.getIfPresent(parent.getFileId());
      if (audience == null) {
        audience = alone(parent, FsAction.EXECUTE);
        audience = parent.getFileId() == ROOT_ID ? audience : audience.and(above(parent));
        folders.put(parent.getFileId(), audience);
      }
      return audience;
    }

    private Audience alone(HdfsFileStatus inode, FsAction action) throws IOException {
      List<AclEntry> extended =
          ((FileStatus) inode).hasAcl()
              ? namenode.getAclStatus(Names.inode(inode.getFileId())).getEntries()
              : Collections.emptyList();
      return Audience.of(
          inode.getOwner(), inode.getGroup(), inode.getPermission(), extended, action);
    }
  }

  public static final Audience NOBODY = new Audience();

  /** Whether each is let in. A user who is not here goes by {@link #groups} and {@link #all}. */
  private final Map<String, Boolean> users = new TreeMap<>();

  private final Set<String> groups = new TreeSet<>();
  private boolean all;

  private Audience() {}

  static Audience of(
      String owner, String group, FsPermission mode, List<AclEntry> extended, FsAction action) {
    Audience audience = new Audience();
    audience.all = mode.getOtherAction().implies(action);
    List<AclEntry> entries = new ArrayList<>(extended);
    entries.removeIf(entry -> entry.getScope() != AclEntryScope.ACCESS);
    if (entries.isEmpty()) {
      entries.add(entry(AclEntryType.GROUP, null, FsAction.ALL));
    }
    for (AclEntry entry : entries) {
      // The mode's group bits are the ACL's mask.
      boolean allows = entry.getPermission().and(mode.getGroupAction()).implies(action);
      if (entry.getType() == AclEntryType.USER) {
        audience.users.put(entry.getName(), allows);
      } else if (allows) {
        audience.groups.add(entry.getName() == null ? group : entry.getName());
      } else {
        audience.all = false;
      }
    }
    audience.users.put(owner, mode.getUserAction().implies(action));
    return audience;
  }

  Audience and(Audience other) {
    Audience both = new Audience();
    both.all = all && other.all;
    for (Audience[] pair : new Audience[][] {{this, other}, {other, this}}) {
      Audience second = pair[1];
      pair[0].groups.stream()
          .filter(name -> second.all || second.groups.contains(name))
          .forEach(both.groups::add);
      pair[0].users.forEach(
          (name, allowed) -> {
            if (!allowed) {
              both.users.put(name, false);
            } else if (second.users.getOrDefault(name, second.all)) {
              both.users.put(name, true);
            }
          });
    }
    return both;
  }

  /** The extended ACL of an inode of the superuser's, on which the audience may do {@code use}. */
  List<AclEntry> toAcl(FsAction use) {
    List<AclEntry> entries = new ArrayList<>();
    users.forEach(
        (name, allowed) -> {
          if (allowed ? !all : all || !groups.isEmpty()) {
            entries.add(entry(AclEntryType.USER, name, allowed ? use : FsAction.NONE));
          }
        });
    if (!all) {
      groups.forEach(name -> entries.add(entry(AclEntryType.GROUP, name, use)));
    }
    entries.add(entry(AclEntryType.GROUP, null, forOthers(use)));
    return entries;
  }

  FsAction forOthers(FsAction use) {
    return all ? use : FsAction.NONE;
  }

  /**
   * Lets this audience read a side file, or pass through a folder. If HDFS cannot say that, only
   * the superuser can.
   */
  void admitTo(ClientProtocol namenode, HdfsFileStatus side) throws IOException {
    String inode = Names.inode(side.getFileId());
    FsAction use = side.isDirectory() ? FsAction.EXECUTE : FsAction.READ;
    FsAction owner = use.or(FsAction.READ_WRITE);
    FsAction others = forOthers(use);
    List<AclEntry> acl = toAcl(use);
    boolean hasAcl = ((FileStatus) side).hasAcl();
    if (acl.size() > MAX_EXTENDED_ENTRIES) {
      NOBODY.admitTo(namenode, side);
    } else if (acl.size() == 1 && !hasAcl) {
      FsPermission mode = new FsPermission(owner, others, others);
      if (!side.getPermission().equals(mode)) {
        namenode.setPermission(inode, mode);
      }
    } else if (!hasAcl
        || side.getPermission().getOtherAction() != others
        || !new HashSet<>(acl).equals(new HashSet<>(namenode.getAclStatus(inode).getEntries()))) {
      acl.add(entry(AclEntryType.USER, null, owner));
      acl.add(entry(AclEntryType.OTHER, null, others));
      try {
        namenode.setAcl(inode, acl);
      } catch (AclException e) {
        namenode.setPermission(inode, new FsPermission(owner, FsAction.NONE, FsAction.NONE));
      }
    }
  }

  private static AclEntry entry(AclEntryType type, String name, FsAction allowed) {
    return new AclEntry.Builder()
        .setScope(AclEntryScope.ACCESS)
        .setType(type)
        .setName(name)
        .setPermission(allowed)
        .build();
  }
}
