package io.stripeline.hdfs.client;

import java.io.IOException;
import java.io.OutputStream;
import java.util.EnumSet;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;

/** Lets programs that expect HDFS's own output stream go on finding it. */
final class FlushableStream extends HdfsDataOutputStream {
  private final StripedSink sink;
  private final FSDataOutputStream counting;

  FlushableStream(StripedSink sink, FileSystem.Statistics statistics, long position)
      throws IOException {
    super((DFSOutputStream) null, null, position);
    this.sink = sink;
    counting = new FSDataOutputStream(sink, statistics, position);
    out = counting;
  }

  @Override
  public long getPos() {
    return counting.getPos();
  }

  @Override
  public OutputStream getWrappedStream() {
    return sink.unwrapped();
  }

  @Override
  public boolean hasCapability(String capability) {
    return sink.hasCapability(capability);
  }

  @Override
  public void hflush() throws IOException {
    sink.hflush();
  }

  @Override
  public void hsync() throws IOException {
    sink.hsync();
  }

  @Override
  public void hsync(EnumSet<SyncFlag> flags) throws IOException {
    sink.sync(flags);
  }

  @Override
  public void setDropBehind(Boolean dropBehind) throws IOException {
    sink.setDropBehind(dropBehind);
  }

  @Override
  public synchronized int getCurrentBlockReplication() throws IOException {
    return sink.replication();
  }
}
