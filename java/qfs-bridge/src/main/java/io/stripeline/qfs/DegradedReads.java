package io.stripeline.qfs;

import io.stripeline.client.BlockReads;
import io.stripeline.client.CallException;
import io.stripeline.wire.Group;
import io.stripeline.wire.ReadCall;
import io.stripeline.wire.ReadReply;
import io.stripeline.wire.ReadSource;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;

/** Has helpers rebuild ranges of chunks. Safe on any thread. */
final class DegradedReads implements Closeable {
  private static final String PREFIX = "stripeline.client.";
  private static final int PROTOCOL_VERSION = 1;
  private static final int MAX_HELPERS_ASKED = 3;

  private final Metaserver metaserver;
  private final Configuration conf;
  private final int helperPort;
  private final int helperPortOffset;
  private BlockReads reads;

  DegradedReads(Metaserver metaserver, Configuration conf) {
    this.metaserver = metaserver;
    this.conf = conf;
    helperPort = conf.getInt(PREFIX + "helper.port", 9893);
    helperPortOffset = conf.getInt(PREFIX + "helper.port.offset", 0);
  }

  /** Fills {@code out}. Helpers of chunkservers in {@code suspects} are asked last. */
  void read(Inode file, long group, int index, long offset, byte[] out, Set<String> suspects)
      throws IOException {
    // In this order, no version in the list can belong to a write that is half done.
    Chunk[] chunks = metaserver.group(file, group);
    if (metaserver.find("/.stripeline-writes/" + file.id + "." + group) != null) {
      throw new IOException(
          "its group is being overwritten; if the writer has died, run `stripeline commit`");
    }
    ReadCall.Builder call =
        ReadCall.newBuilder()
            .setProtocolVersion(PROTOCOL_VERSION)
            .setGroup(describe(file, group, chunks))
            .setIndex(index)
            .setOffset(offset)
            .setBytes(out.length);
    List<Server> holders = new ArrayList<>();
    for (int source = 0; source < chunks.length; source++) {
      if (source != index && chunks[source] != null) {
        for (Server server : chunks[source].servers) {
          call.addSources(ReadSource.newBuilder().setIndex(source).setNode(server.toString()));
          holders.add(server);
        }
      }
    }
    Collections.shuffle(holders);
    holders.sort(
        (a, b) ->
            Boolean.compare(suspects.contains(a.toString()), suspects.contains(b.toString())));
    IOException failure = new IOException("no other chunk of its group is left");
    for (Server holder : holders.subList(0, Math.min(MAX_HELPERS_ASKED, holders.size()))) {
      String helper =
          new Server(
                  holder.host, helperPortOffset == 0 ? helperPort : holder.port + helperPortOffset)
              .toString();
      try {
        ReadReply reply = library().read(helper, call.build(), out);
        if (!reply.hasError()) {
          return;
        }
        failure = new IOException(reply.getError().getMessage());
        if (reply.getDisputed()) {
          break;
        }
      } catch (CallException e) {
        failure =
            new IOException("the helper at " + helper + " does not answer: " + e.getMessage(), e);
      }
    }
    throw failure;
  }

  private Group describe(Inode file, long group, Chunk[] chunks) throws IOException {
    Striping striping = file.striping;
    long bytes =
        Math.min(
            striping.groupBytes(), metaserver.lengthOf(file.id) - group * striping.groupBytes());
    Group.Builder described =
        Group.newBuilder()
            .setStore("qfs")
            .setPool(Long.toString(file.id))
            .setCode(striping.code())
            .setCellBytes(striping.cellBytes)
            .setDataBytes(bytes);
    for (int index = 0; index < chunks.length; index++) {
      long chunkBytes = striping.chunkBytes(index, bytes);
      if (bytes <= 0 || (chunks[index] == null) != (chunkBytes == 0)) {
        throw new IOException("its group is sparse or unfinished; read it with QFS's own client");
      }
      Group.Member.Builder member = Group.Member.newBuilder().setBytes(chunkBytes);
      described.addMembers(
          chunkBytes == 0
              ? member
              : member.setId(chunks[index].id).setGeneration(chunks[index].version));
    }
    return described.setId(chunks[0].id).build();
  }

  /** Loaded on first use, so that whole files need no native code. */
  private synchronized BlockReads library() throws IOException {
    if (reads == null) {
      reads =
          BlockReads.open(
              conf.getTrimmed(PREFIX + "library.path", ""),
              conf.getTrimmed(PREFIX + "tls.ca", ""),
              helperTimeoutMs(conf));
    }
    return reads;
  }

  /** As the HDFS client reads it: a bare number is seconds. */
  static int helperTimeoutMs(Configuration conf) throws IOException {
    String key = PREFIX + "helper.timeout";
    String remedy = key + " is \"" + conf.get(key) + "\", but must be a time from 500ms to 60s";
    try {
      long millis = conf.getTimeDuration(key, 1, TimeUnit.SECONDS, TimeUnit.MILLISECONDS);
      if (millis < 500 || millis > 60_000) {
        throw new IOException(remedy);
      }
      return (int) millis;
    } catch (NumberFormatException e) {
      throw new IOException(remedy, e);
    }
  }

  @Override
  public synchronized void close() {
    if (reads != null) {
      reads.close();
    }
  }
}
