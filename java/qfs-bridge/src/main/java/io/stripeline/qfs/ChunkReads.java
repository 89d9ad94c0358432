package io.stripeline.qfs;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Reads the chunks of one open file, from their servers or else from helpers. Safe on any thread.
 */
final class ChunkReads {
  private static final long LAYOUT_LIFE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Connections connections;
  private final Metaserver metaserver;
  private final DegradedReads degraded;
  private final Inode file;
  private final long length;
  private final Map<Long, Chunk[]> groups = new ConcurrentHashMap<>();
  private final Set<String> silentServers = ConcurrentHashMap.newKeySet();
  private volatile long forgottenNanos = System.nanoTime();

  ChunkReads(
      Connections connections,
      Metaserver metaserver,
      DegradedReads degraded,
      Inode file,
      long length) {
    this.connections = connections;
    this.metaserver = metaserver;
    this.degraded = degraded;
    this.file = file;
    this.length = length;
  }

  /** At most 1 MiB, of a data chunk. Holes read as zeros. */
  byte[] read(long group, int index, long offset, int bytes) throws IOException {
    byte[] out = new byte[bytes];
    IOException trouble;
    try {
      readDirectly(group, index, offset, out, false);
      return out;
    } catch (IOException e) {
      trouble = e;
    }
    // The chunk may have moved, or have a new version.
    groups.remove(group);
    try {
      readDirectly(group, index, offset, out, false);
      return out;
    } catch (EOFException | InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      trouble.addSuppressed(e);
    }
    if (file.striping.parityUnits > 0) {
      try {
        degraded.read(file, group, index, offset, out, silentServers);
        return out;
      } catch (IOException e) {
        trouble =
            new IOException(trouble.getMessage() + ", and cannot be rebuilt: " + e.getMessage(), e);
      }
    }
    try {
      readDirectly(group, index, offset, out, true);
      return out;
    } catch (IOException e) {
      trouble.addSuppressed(e);
      throw trouble;
    }
  }

  private void readDirectly(long group, int index, long offset, byte[] out, boolean evenFromSilent)
      throws IOException {
    // A server that is cut off from the metaserver still serves a version that has been replaced.
    if (System.nanoTime() - forgottenNanos > LAYOUT_LIFE_NANOS) {
      groups.clear();
      forgottenNanos = System.nanoTime();
    }
    Chunk[] chunks = groups.get(group);
    if (chunks == null) {
      chunks = metaserver.group(file, group);
      groups.put(group, chunks);
    }
    int count = chunks[index] == null ? 0 : readReplica(chunks[index], offset, out, evenFromSilent);
    if (count < out.length && metaserver.lengthOf(file.id) < length) {
      throw new EOFException("the file was truncated after it was opened");
    }
    Arrays.fill(out, count, out.length, (byte) 0);
  }

  private int readReplica(Chunk chunk, long offset, byte[] out, boolean evenFromSilent)
      throws IOException {
    IOException failure = new IOException("chunk " + chunk.id + " is on no live chunkserver");
    List<Server> servers = new ArrayList<>(chunk.servers);
    Collections.shuffle(servers);
    for (Server server : servers) {
      if (!evenFromSilent && silentServers.contains(server.toString())) {
        continue;
      }
      try {
        int count = chunk.read(connections, server, offset, out);
        silentServers.remove(server.toString());
        return count;
      } catch (Refusal e) {
        failure = e;
      } catch (IOException e) {
        silentServers.add(server.toString());
        failure = e;
      }
    }
    throw failure;
  }
}
