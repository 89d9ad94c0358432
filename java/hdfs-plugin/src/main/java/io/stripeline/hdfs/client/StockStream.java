package io.stripeline.hdfs.client;

import io.stripeline.hdfs.PrivateField;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.server.datanode.CachingStrategy;

/** Hadoop's own stream, with its protected view of the file, whose locations we share. */
final class StockStream {
  private static final class Members {
    final Method blockAt = method("getBlockAt", long.class);
    final Method locatedBlocks = method("getLocatedBlocks");
    final Method path = method("getSrc");
    final PrivateField<Boolean> verifiesChecksums =
        new PrivateField<>(DFSInputStream.class, "verifyChecksum", Boolean.class);

    Members() throws ReflectiveOperationException {}

    private static Method method(String name, Class<?>... parameters) throws NoSuchMethodException {
      Method method = DFSInputStream.class.getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      return method;
    }
  }

  private static volatile Members members;

  final DFSInputStream in;
  final String path;
  final boolean verifiesChecksums;
  final ErasureCodingPolicy openedPolicy;
  final OpenedFile opened;

  /** It may be open, as under an archival job's lease, but no block is being written. */
  final boolean isReplicatedAndAtRest;

  /** Null for a file that is replicated, or still being written. */
  final ErasureCodingPolicy policy;

  /** What DataNodes are asked to do with their page cache. */
  volatile CachingStrategy caching;

  private final DFSClient client;
  private final Map<ExtendedBlock, LocatedStripedBlock> refetched = new ConcurrentHashMap<>();

  /** Must succeed before any other use of this class. */
  static void probe() throws ReflectiveOperationException {
    members = new Members();
  }

  StockStream(DFSClient client, DFSInputStream in) throws IOException {
    this.in = in;
    this.client = client;
    caching = client.getDefaultReadCachingStrategy();
    path = (String) call(members.path);
    LocatedBlocks blocks = (LocatedBlocks) call(members.locatedBlocks);
    opened = new OpenedFile(blocks);
    openedPolicy = blocks.getErasureCodingPolicy();
    isReplicatedAndAtRest = openedPolicy == null && blocks.isLastBlockComplete();
    policy = blocks.isUnderConstruction() ? null : blocks.getErasureCodingPolicy();
    verifiesChecksums = members.verifiesChecksums.get(in);
  }

  /** Hadoop 3.5 closes its stream when too many blocks fail, and then tries again on it. */
  static IOException failureAt(long position, NullPointerException symptom) {
    return new IOException("cannot read the stripe at byte " + position, symptom);
  }

  long stripeBytes() {
    return (long) policy.getCellSize() * policy.getNumDataUnits();
  }

  boolean isClientOpen() {
    return client.isClientRunning();
  }

  /** Whether a block, of those that the NameNode has told of, has at most one replica. */
  boolean hasLoneBlock() throws IOException {
    return ((LocatedBlocks) call(members.locatedBlocks))
        .getLocatedBlocks().stream().anyMatch(block -> block.getLocations().length <= 1);
  }

  /** {@code position} is within the file. */
  LocatedBlock blockAt(long position) throws IOException {
    return (LocatedBlock) call(members.blockAt, position);
  }

  LocatedStripedBlock groupAt(long position) throws IOException {
    LocatedBlock group = blockAt(position);
    if (!group.isStriped()) {
      throw new IOException(path + " has been replaced since it was opened");
    }
    return refetched.getOrDefault(group.getBlock(), (LocatedStripedBlock) group);
  }

  /**
   * Asks the NameNode again for a group's locations and tokens. Returns null if it has none, as
   * when the path now leads to another file. Hadoop's stream would go on in that file, so it is not
   * told.
   */
  LocatedStripedBlock refetch(LocatedStripedBlock group) throws IOException {
    LocatedBlocks found = client.getLocatedBlocks(path, group.getStartOffset(), 1);
    if (found == null
        || found.locatedBlockCount() == 0
        || !found.get(0).getBlock().equals(group.getBlock())) {
      return null;
    }
    LocatedStripedBlock fresh = (LocatedStripedBlock) found.get(0);
    refetched.put(group.getBlock(), fresh);
    return fresh;
  }

  private Object call(Method method, Object... arguments) throws IOException {
    try {
      return method.invoke(in, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof IOException
          ? (IOException) e.getCause()
          : new IOException(e.getCause());
    } catch (IllegalAccessException e) {
      throw new IOException(e);
    }
  }
}
