package io.stripeline.hdfs.client;

import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.writes.Admission;
import io.stripeline.hdfs.writes.Appender;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.EnumSet;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileEncryptionInfo;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.DFSStripedOutputStream;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsKMSUtil;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.thirdparty.com.google.common.collect.MapMaker;
import org.apache.hadoop.util.Progressable;

/** Puts our streams over Hadoop's: beneath any decryption for reads, and above it for writes. */
final class StripelineClient extends NamespaceClient {
  private static final Pattern BELOW_A_CELL =
      Pattern.compile("less than the cell size \\((\\d{1,9})\\)");

  private final Configuration configuration;
  private final Sources sources;
  private final ChainedPlacement chains;
  private final StripedSink.Members members;

  /**
   * Keys are compared by identity, and so name streams: each asks with its own copy of the path.
   */
  private final Map<String, OpenedFile> opened = new MapMaker().weakKeys().makeMap();

  StripelineClient(
      DistributedFileSystem fs,
      URI uri,
      Configuration conf,
      FileSystem.Statistics statistics,
      ClientSettings settings,
      StripedSink.Members members)
      throws IOException {
    super(fs, uri, conf, statistics, settings);
    this.configuration = conf;
    this.members = members;
    sources = new Sources(this, conf, statistics, settings);
    chains = ChainedPlacement.install(this);
  }

  @Override
  public DFSInputStream open(String path, int bufferBytes, boolean verifyChecksum)
      throws IOException {
    return super.open(new String(path.toCharArray()), bufferBytes, verifyChecksum);
  }

  StockStream guard(DFSInputStream in) throws IOException {
    StockStream stock = new StockStream(this, in);
    opened.putIfAbsent(stock.path, stock.opened);
    return stock;
  }

  /** Hadoop's stream would mix the new blocks with the old, and return wrong bytes. */
  @Override
  public LocatedBlocks getLocatedBlocks(String path, long start, long length) throws IOException {
    LocatedBlocks found = locate(path, start, length);
    OpenedFile file = opened.get(path);
    if (found != null
        && file != null
        && file.isReplacedBy(
            found, () -> OpenedFile.firstIdOf(super.getLocatedBlocks(path, 0, 1)))) {
      throw new IOException(path + " has been replaced since it was opened");
    }
    return found;
  }

  private LocatedBlocks locate(String path, long start, long length) throws IOException {
    try {
      return super.getLocatedBlocks(path, start, length);
    } catch (RemoteException e) {
      LocatedBlocks found = ThinnedFiles.locateInSafeMode(writes.namenode, path, start, length, e);
      if (found == null) {
        throw e;
      }
      return found;
    }
  }

  @Override
  public ClientProtocol getNamenode() {
    return chains == null ? super.getNamenode() : chains.namenode;
  }

  @Override
  public HdfsDataInputStream createWrappedInputStream(DFSInputStream in) throws IOException {
    Source source;
    try {
      source = sources.of(guard(in));
    } catch (IOException e) {
      in.close();
      throw e;
    }
    if (source == null) {
      return super.createWrappedInputStream(in);
    }
    FollowingStream following = new FollowingStream(source);
    FileEncryptionInfo encryption = source.stock.getFileEncryptionInfo();
    if (encryption == null) {
      return new StockLikeStream(following::source, following, false);
    }
    InputStream plain =
        HdfsKMSUtil.createWrappedInputStream(
            following, getKeyProvider(), encryption, configuration);
    return new StockLikeStream(following::source, plain, true);
  }

  /** Under a writable directory, a block size that would do for a replicated file is raised. */
  @Override
  public DFSOutputStream create(
      String path,
      FsPermission permission,
      EnumSet<CreateFlag> flags,
      boolean createsParent,
      short replication,
      long blockBytes,
      Progressable progress,
      int bufferBytes,
      Options.ChecksumOpt checksums,
      InetSocketAddress[] favoured,
      String policy,
      String storagePolicy)
      throws IOException {
    try {
      return super.create(
          path,
          permission,
          flags,
          createsParent,
          replication,
          blockBytes,
          progress,
          bufferBytes,
          checksums,
          favoured,
          policy,
          storagePolicy);
    } catch (RemoteException e) {
      Matcher cell = BELOW_A_CELL.matcher(String.valueOf(e.getMessage()));
      if (!takesWrites
          || !cell.find()
          || !Admission.isWritable(writes.namenode, Names.parent(path))) {
        throw e;
      }
      return super.create(
          path,
          permission,
          flags,
          createsParent,
          replication,
          Long.parseLong(cell.group(1)),
          progress,
          bufferBytes,
          checksums,
          favoured,
          policy,
          storagePolicy);
    }
  }

  @Override
  public HdfsDataOutputStream createWrappedOutputStream(
      DFSOutputStream out, FileSystem.Statistics statistics) throws IOException {
    if (!takesWrites || !(out instanceof DFSStripedOutputStream)) {
      return super.createWrappedOutputStream(out, statistics);
    }
    HdfsDataOutputStream stock = super.createWrappedOutputStream(out, null);
    return new FlushableStream(new StripedSink(writes, members, out, stock), statistics, 0);
  }

  @Override
  public HdfsDataOutputStream append(
      String path,
      int bufferBytes,
      EnumSet<CreateFlag> flags,
      Progressable progress,
      FileSystem.Statistics statistics)
      throws IOException {
    return append(path, bufferBytes, flags, progress, statistics, null);
  }

  @Override
  public HdfsDataOutputStream append(
      String path,
      int bufferBytes,
      EnumSet<CreateFlag> flags,
      Progressable progress,
      FileSystem.Statistics statistics,
      InetSocketAddress[] favoured)
      throws IOException {
    if (takesWrites && flags.contains(CreateFlag.NEW_BLOCK)) {
      if (isOurs(path)) {
        return appendToStriped(path, statistics);
      }
      checkNothingPends(path, "append to");
    }
    try {
      return super.append(path, bufferBytes, flags, progress, statistics, favoured);
    } catch (RemoteException e) {
      boolean isStriped = UnsupportedOperationException.class.getName().equals(e.getClassName());
      if (!isStriped || !takesWrites || !isOurs(path)) {
        throw e;
      }
      return appendToStriped(path, statistics);
    }
  }

  private boolean isOurs(String path) throws IOException {
    HdfsFileStatus file = getStockFileInfo(path);
    return isStriped(file) && writes.isOptedIn(file.getFileId(), path);
  }

  private HdfsDataOutputStream appendToStriped(String path, FileSystem.Statistics statistics)
      throws IOException {
    Appender appender = writes.append(path);
    return new FlushableStream(new StripedSink(writes, appender), statistics, appender.position());
  }

  @Override
  public void closeOutputStreams(boolean abort) {
    if (!abort) {
      writes.closeWriters();
    }
    super.closeOutputStreams(abort);
  }

  /** Not under Hadoop's lock, since our writers wait for threads that may need it. */
  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized")
  public void close() throws IOException {
    try {
      writes.closeWriters();
      writes.close();
    } finally {
      super.close();
    }
  }
}
