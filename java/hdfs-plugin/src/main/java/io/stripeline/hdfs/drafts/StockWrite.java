package io.stripeline.hdfs.drafts;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.hadoop.hdfs.DFSPacket;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.datatransfer.BlockConstructionStage;
import org.apache.hadoop.hdfs.protocol.datatransfer.DataTransferProtoUtil;
import org.apache.hadoop.hdfs.protocol.datatransfer.IOStreamPair;
import org.apache.hadoop.hdfs.protocol.datatransfer.PacketHeader;
import org.apache.hadoop.hdfs.protocol.datatransfer.PipelineAck;
import org.apache.hadoop.hdfs.protocol.datatransfer.Sender;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.BlockOpResponseProto;
import org.apache.hadoop.hdfs.protocolPB.PBHelperClient;
import org.apache.hadoop.hdfs.server.datanode.CachingStrategy;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.DataChecksum;

/** Writes one block to one DataNode as Hadoop's client would, and has it synced. */
final class StockWrite implements Closeable {
  private static final int PACKET_BYTES = 64 << 10;

  private static final long HEARTBEAT_SECONDS = 10;

  private final LocatedBlock block;
  private final DataChecksum checksum;
  private final IOStreamPair connection;
  private final DataOutputStream out;
  private final Lock sending = new ReentrantLock();
  private final ScheduledFuture<?> heartbeat;
  private long sentBytes;
  private long sentPackets;
  private long acknowledgedPackets;

  StockWrite(Hdfs hdfs, LocatedBlock block, DataChecksum checksum) throws IOException {
    this.block = block;
    this.checksum = checksum;
    connection = hdfs.dial(block.getLocations()[0], block);
    out = new DataOutputStream(new BufferedOutputStream(connection.out));
    try {
      new Sender(out)
          .writeBlock(
              block.getBlock(),
              block.getStorageTypes()[0],
              block.getBlockToken(),
              hdfs.getClientName(),
              block.getLocations(),
              block.getStorageTypes(),
              null,
              BlockConstructionStage.PIPELINE_SETUP_CREATE,
              1,
              0,
              0,
              0,
              checksum,
              CachingStrategy.newDropBehind(),
              false,
              false,
              null,
              block.getStorageIDs()[0],
              block.getStorageIDs());
      DataTransferProtoUtil.checkBlockOpStatus(
          BlockOpResponseProto.parseFrom(PBHelperClient.vintPrefixed(connection.in)),
          block.getBlock().toString());
    } catch (IOException e) {
      IOUtils.closeStreams(connection.out, connection.in);
      throw e;
    }
    heartbeat =
        hdfs.timer.scheduleWithFixedDelay(
            this::beat, HEARTBEAT_SECONDS, HEARTBEAT_SECONDS, TimeUnit.SECONDS);
  }

  /** The next bytes may wait long for their turn, and a DataNode drops a silent writer. */
  private void beat() {
    if (sending.tryLock()) {
      try {
        new PacketHeader(Integer.BYTES, 0, DFSPacket.HEART_BEAT_SEQNO, false, 0, false).write(out);
        out.flush();
      } catch (IOException e) {
        close();
      } finally {
        sending.unlock();
      }
    }
  }

  /** All but the last must be whole chunks. */
  void append(byte[] bytes) throws BadPlacement {
    try {
      awaitAcknowledgements();
      for (int at = 0; at < bytes.length; at += PACKET_BYTES) {
        send(bytes, at, Math.min(PACKET_BYTES, bytes.length - at));
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  void finish() throws BadPlacement {
    try {
      send(new byte[0], 0, 0);
      awaitAcknowledgements();
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /** An empty packet ends the block, and asks for the sync. */
  private void send(byte[] bytes, int at, int length) throws IOException {
    byte[] sums = new byte[length == 0 ? 0 : checksum.getChecksumSize(length)];
    checksum.calculateChunkedSums(bytes, at, length, sums, 0);
    boolean last = length == 0;
    sending.lock();
    try {
      new PacketHeader(
              Integer.BYTES + sums.length + length, sentBytes, sentPackets++, last, length, last)
          .write(out);
      out.write(sums);
      out.write(bytes, at, length);
      out.flush();
    } finally {
      sending.unlock();
    }
    sentBytes += length;
  }

  private void awaitAcknowledgements() throws IOException {
    for (; acknowledgedPackets < sentPackets; acknowledgedPackets++) {
      PipelineAck ack = new PipelineAck();
      do {
        ack.readFields(connection.in);
      } while (ack.getSeqno() == DFSPacket.HEART_BEAT_SEQNO && ack.isSuccess());
      if (!ack.isSuccess() || ack.getSeqno() != acknowledgedPackets) {
        throw new IOException("it answered " + ack);
      }
    }
  }

  private BadPlacement failure(IOException cause) {
    return new BadPlacement(block.getLocations()[0] + " cannot store a block", cause);
  }

  @Override
  public void close() {
    heartbeat.cancel(false);
    IOUtils.closeStreams(connection.out, connection.in);
  }
}
