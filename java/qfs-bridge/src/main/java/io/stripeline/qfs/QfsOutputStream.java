package io.stripeline.qfs;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.fs.FSExceptionMessages;

/**
 * Writes a new replicated file. Its bytes are durable once {@link #close} returns, and no sooner.
 */
final class QfsOutputStream extends OutputStream {
  private static final int ATTEMPTS = 3;

  private final Connections connections;
  private final Metaserver metaserver;
  private final long file;
  private final byte[] buffer = new byte[Chunk.MAX_CALL_BYTES];
  private int buffered;
  private long sent;
  private Chunk chunk;
  private String writeIds;
  private boolean closed;
  private boolean broken;

  QfsOutputStream(Connections connections, Metaserver metaserver, long file) {
    this.connections = connections;
    this.metaserver = metaserver;
    this.file = file;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int start, int length) throws IOException {
    if (closed || broken) {
      throw new IOException(
          closed ? FSExceptionMessages.STREAM_IS_CLOSED : "an earlier write failed");
    }
    for (int done = 0; done < length; ) {
      int count = Math.min(length - done, buffer.length - buffered);
      System.arraycopy(bytes, start + done, buffer, buffered, count);
      buffered += count;
      done += count;
      if (buffered == buffer.length) {
        sendBuffer();
      }
    }
  }

  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    if (broken) {
      throw new IOException("an earlier write failed, so the file is incomplete");
    }
    sendBuffer();
    finishChunk();
  }

  private void sendBuffer() throws IOException {
    broken = true;
    // A call takes whole checksum blocks, or a part of one.
    int whole = buffered - buffered % Chunk.CHECKSUM_BLOCK_BYTES;
    send(0, whole);
    send(whole, buffered - whole);
    buffered = 0;
    if (sent % Striping.CHUNK_BYTES == 0) {
      finishChunk();
    }
    broken = false;
  }

  private void send(int start, int length) throws IOException {
    if (length == 0) {
      return;
    }
    for (int attempt = 1; ; attempt++) {
      try {
        // A new version leaves out the replicas that have failed, and renews a lease that ran out.
        if (chunk == null || attempt > 1) {
          openChunk();
        }
        Request request =
            about("WRITE_PREPARE")
                .add("Offset", sent % Striping.CHUNK_BYTES)
                .add("Num-bytes", length)
                .add("Checksum", Chunk.checksum(buffer, start, length))
                .add("Reply", 1);
        connections.call(chunk.servers.get(0), request, buffer, start, length);
        sent += length;
        return;
      } catch (IOException e) {
        if (attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private void openChunk() throws IOException {
    chunk = metaserver.allocate(file, sent / Striping.CHUNK_BYTES);
    StringBuilder servers = new StringBuilder();
    chunk.servers.forEach(
        server -> servers.append(server.host).append(' ').append(server.port).append(' '));
    writeIds = servers.toString().trim();
    Reply reply =
        connections.call(
            chunk.servers.get(0), about("WRITE_ID_ALLOC").add("Offset", 0).add("Num-bytes", 0));
    writeIds = reply.text("Write-id", "");
  }

  private void finishChunk() throws IOException {
    if (chunk != null) {
      connections.call(
          chunk.servers.get(0), about("CLOSE").add("Has-write-id", 1).add("Need-ack", 1));
      metaserver.awaitStable(chunk);
      chunk = null;
    }
  }

  private Request about(String call) throws IOException {
    return chunk.request(call).add("Num-servers", chunk.servers.size()).add("Servers", writeIds);
  }
}
