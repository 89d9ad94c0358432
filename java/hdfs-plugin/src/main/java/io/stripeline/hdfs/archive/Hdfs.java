package io.stripeline.hdfs.archive;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileChecksum;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HAUtilClient;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.hdfs.protocol.datatransfer.IOStreamPair;
import org.apache.hadoop.io.EnumSetWritable;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.util.Daemon;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A job's connection to HDFS. It outlasts a NameNode's restart, and changes no access time. */
final class Hdfs extends DFSClient {
  interface Visitor {
    /** Returns whether to go on. */
    boolean visit(HdfsFileStatus entry) throws IOException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(Hdfs.class);
  private static final long RENEWAL_SECONDS = 20;

  final DistributedFileSystem fs;

  /** Its calls wait for the cap, and throw the NameNode's own exceptions. */
  final ClientProtocol paced;

  /** The same without the wait, for a swap. */
  final ClientProtocol urgent;

  final ScheduledExecutorService timer =
      Executors.newScheduledThreadPool(1, new Daemon.DaemonFactory());

  @SuppressWarnings("FutureReturnValueIgnored") // It ends with the timer.
  Hdfs(DistributedFileSystem fs, int callsPerSecond) throws IOException {
    super(fs.getUri(), patient(fs.getConf(), fs.getUri()));
    this.fs = fs;
    RateCap cap = new RateCap(callsPerSecond);
    paced = capped(cap, true);
    urgent = capped(cap, false);
    timer.scheduleWithFixedDelay(
        this::renewOwnLease, RENEWAL_SECONDS, RENEWAL_SECONDS, TimeUnit.SECONDS);
  }

  private static Configuration patient(Configuration site, URI uri) {
    Configuration conf = new Configuration(site);
    conf.set("dfs.checksum.combine.mode", "COMPOSITE_CRC");
    // With a standby, the patience would only put off the failover.
    if (HAUtilClient.isLogicalUri(conf, uri)) {
      return conf;
    }
    conf.setBoolean("dfs.client.retry.policy.enabled", true);
    conf.set("dfs.client.retry.policy.spec", "1000,30,5000,60");
    conf.setInt("ipc.client.connect.max.retries", 0);
    return conf;
  }

  private ClientProtocol capped(RateCap cap, boolean waits) {
    ClientProtocol namenode = getNamenode();
    return (ClientProtocol)
        Proxy.newProxyInstance(
            ClientProtocol.class.getClassLoader(),
            new Class<?>[] {ClientProtocol.class},
            (proxy, method, arguments) -> {
              if (waits) {
                cap.take(1);
              } else {
                cap.borrow(1);
              }
              try {
                return method.invoke(namenode, arguments);
              } catch (InvocationTargetException e) {
                Throwable cause = e.getCause();
                throw cause instanceof RemoteException
                    ? ((RemoteException) cause).unwrapRemoteException()
                    : cause;
              }
            });
  }

  /** Hadoop renews it only for its own streams. The call has gained a parameter since 3.3. */
  private void renewOwnLease() {
    try {
      for (Method method : ClientProtocol.class.getMethods()) {
        if (method.getName().equals("renewLease")) {
          method.invoke(
              urgent, Arrays.copyOf(new Object[] {getClientName()}, method.getParameterCount()));
        }
      }
    } catch (ReflectiveOperationException e) {
      LOG.warn("Cannot renew the job's lease", e);
    }
  }

  /** Null if there is no such file. */
  static HdfsFileStatus status(ClientProtocol namenode, String path) throws IOException {
    try {
      return namenode.getFileInfo(path);
    } catch (FileNotFoundException e) {
      return null;
    }
  }

  /** With blocks and tokens. */
  static HdfsLocatedFileStatus locate(ClientProtocol namenode, String path) throws IOException {
    HdfsLocatedFileStatus status = namenode.getLocatedFileInfo(path, true);
    if (status == null || status.getLocatedBlocks() == null) {
      throw new FileNotFoundException(path + " is gone");
    }
    return status;
  }

  /** Visits the entries whose names follow {@code after}, a page at a time. */
  void list(String folder, String after, Visitor visitor) throws IOException {
    byte[] last = DFSUtilClient.string2Bytes(after);
    DirectoryListing page;
    do {
      page = paced.getListing(folder, last, false);
      if (page == null) {
        return;
      }
      for (HdfsFileStatus entry : page.getPartialListing()) {
        if (!visitor.visit(entry)) {
          return;
        }
      }
      last = page.getLastName();
    } while (page.hasMore());
  }

  /** Creates a file that only its owner can read, under the job's lease. */
  HdfsFileStatus createPrivate(String path, int replication, long blockBytes, String policy)
      throws IOException {
    EnumSet<CreateFlag> flags = EnumSet.of(CreateFlag.CREATE, CreateFlag.NO_LOCAL_WRITE);
    if (policy == null) {
      flags.add(CreateFlag.SHOULD_REPLICATE);
    }
    return paced.create(
        path,
        Draft.MODE,
        getClientName(),
        new EnumSetWritable<>(flags),
        false,
        (short) replication,
        blockBytes,
        CryptoProtocolVersion.supported(),
        policy,
        null);
  }

  FileChecksum compositeCrc(HdfsFileStatus file) throws IOException {
    return getFileChecksumWithCombineMode(Names.inode(file.getFileId()), file.getLen());
  }

  IOStreamPair dial(DatanodeInfo node, LocatedBlock block) throws IOException {
    return connectToDN(node, getConf().getSocketTimeout(), block.getBlockToken());
  }

  @Override
  protected LocatedBlocks getBlockLocations(String path, long length) throws IOException {
    return getLocatedBlocks(path, 0, length);
  }

  @Override
  public LocatedBlocks getLocatedBlocks(String path, long start, long length) throws IOException {
    LocatedBlocks blocks = locate(paced, path).getLocatedBlocks();
    blocks
        .getLocatedBlocks()
        .removeIf(
            block ->
                block.getStartOffset() + block.getBlockSize() <= start
                    || block.getStartOffset() - start >= length);
    return blocks;
  }

  @Override
  public synchronized void close() throws IOException {
    timer.shutdownNow();
    super.close();
  }
}
