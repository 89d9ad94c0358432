package io.stripeline.hdfs.client;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.server.datanode.CachingStrategy;

/**
 * Hadoop's own stream, with its protected view of the file. Sharing its locations costs the
 * NameNode nothing, and keeps both of us on the same blocks if the path is given to another file.
 */
final class StockStream {
  private static final class Members {
    final Method blockAt = method("getBlockAt", long.class);
    final Method fetchBlockAt = method("fetchBlockAt", long.class);
    final Method locatedBlocks = method("getLocatedBlocks");
    final Method path = method("getSrc");
    final Field verifiesChecksums = DFSInputStream.class.getDeclaredField("verifyChecksum");

    Members() throws ReflectiveOperationException {
      verifiesChecksums.setAccessible(true);
    }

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

  /** Null for a replicated file. */
  final ErasureCodingPolicy policy;

  /** What DataNodes are asked to do with their page cache. */
  volatile CachingStrategy caching;

  /** Must succeed before any other use of this class. */
  static void probe() throws ReflectiveOperationException {
    members = new Members();
  }

  StockStream(DFSInputStream in, CachingStrategy caching) throws IOException {
    this.in = in;
    this.caching = caching;
    path = (String) call(members.path);
    policy = ((LocatedBlocks) call(members.locatedBlocks)).getErasureCodingPolicy();
    try {
      verifiesChecksums = members.verifiesChecksums.getBoolean(in);
    } catch (IllegalAccessException e) {
      throw new IOException(e);
    }
  }

  long stripeBytes() {
    return (long) policy.getCellSize() * policy.getNumDataUnits();
  }

  /** {@code position} is within the file. */
  LocatedStripedBlock groupAt(long position) throws IOException {
    return (LocatedStripedBlock) call(members.blockAt, position);
  }

  /** Asks the NameNode again, for locations and tokens. */
  LocatedStripedBlock refetchGroupAt(long position) throws IOException {
    return (LocatedStripedBlock) call(members.fetchBlockAt, position);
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
