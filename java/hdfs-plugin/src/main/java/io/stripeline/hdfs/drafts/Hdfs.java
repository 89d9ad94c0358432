package io.stripeline.hdfs.drafts;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileChecksum;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HAUtilClient;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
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
public final class Hdfs extends DFSClient {
  public interface Action {
    void run() throws IOException;
  }

  public interface Visitor {
    /** Returns whether to go on. */
    boolean visit(HdfsFileStatus entry) throws IOException;
  }

  public static final FsPermission PRIVATE = FsPermission.createImmutable((short) 0600);

  private static final Logger LOG = LoggerFactory.getLogger(Hdfs.class);
  private static final long RENEWAL_SECONDS = 20;

  public final DistributedFileSystem fs;
  public final Card card = new Card();

  /** Its calls wait for the cap, and throw the NameNode's own exceptions. */
  public final ClientProtocol paced;

  /** The same without the wait, for a swap. */
  public final ClientProtocol urgent;

  public final ScheduledExecutorService timer =
      Executors.newScheduledThreadPool(1, new Daemon.DaemonFactory());

  public Hdfs(DistributedFileSystem fs, int callsPerSecond) throws IOException {
    this(fs, patient(fs.getConf(), fs.getUri()), callsPerSecond);
  }

  /** One that waits neither for a NameNode nor for the end of safe mode. */
  public static Hdfs impatient(DistributedFileSystem fs, int callsPerSecond) throws IOException {
    Configuration conf = new Configuration(fs.getConf());
    conf.setBoolean("dfs.client.retry.policy.enabled", false);
    conf.setInt("dfs.client.max.block.acquire.failures", 0);
    conf.setInt("ipc.client.connect.max.retries", 0);
    return new Hdfs(fs, conf, callsPerSecond);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It ends with the timer.
  private Hdfs(DistributedFileSystem fs, Configuration conf, int callsPerSecond)
      throws IOException {
    super(fs.getUri(), conf);
    this.fs = fs;
    RateCap cap = new RateCap(callsPerSecond);
    paced = unwrapping(getNamenode(), () -> cap.take(1));
    urgent = unwrapping(getNamenode(), () -> cap.borrow(1));
    timer.scheduleWithFixedDelay(
        this::renewOwnLease, RENEWAL_SECONDS, RENEWAL_SECONDS, TimeUnit.SECONDS);
  }

  private static Configuration patient(Configuration site, URI uri) {
    Configuration conf = new Configuration(site);
    conf.set("dfs.checksum.combine.mode", "COMPOSITE_CRC");
    // Hadoop would wait 400 ms whenever it closes a file before its last block is reported.
    conf.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 5);
    conf.setInt("dfs.client.block.write.locateFollowingBlock.retries", 14);
    // With a standby, the patience would only put off the failover.
    if (HAUtilClient.isLogicalUri(conf, uri)) {
      return conf;
    }
    conf.setBoolean("dfs.client.retry.policy.enabled", true);
    conf.set("dfs.client.retry.policy.spec", "1000,30,5000,60");
    conf.setInt("ipc.client.connect.max.retries", 0);
    return conf;
  }

  /** Its calls throw the NameNode's own exceptions. */
  public static ClientProtocol unwrapping(ClientProtocol namenode, Action beforeEachCall) {
    return (ClientProtocol)
        Proxy.newProxyInstance(
            ClientProtocol.class.getClassLoader(),
            new Class<?>[] {ClientProtocol.class},
            (proxy, method, arguments) -> {
              beforeEachCall.run();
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
  public static HdfsFileStatus status(ClientProtocol namenode, String path) throws IOException {
    try {
      return namenode.getFileInfo(path);
    } catch (FileNotFoundException e) {
      return null;
    }
  }

  /**
   * With blocks and their tokens, if the user may read the file. The NameNode itself would give
   * those to anyone who can reach the path.
   */
  public static HdfsLocatedFileStatus locate(ClientProtocol namenode, String path)
      throws IOException {
    HdfsLocatedFileStatus file = found(path, namenode.getLocatedFileInfo(path, true));
    namenode.checkAccess(path, FsAction.READ);
    return file;
  }

  /** For a caller that reads no block. It takes one call less, and no right to read. */
  public static HdfsLocatedFileStatus locateWithoutTokens(ClientProtocol namenode, String path)
      throws IOException {
    return found(path, namenode.getLocatedFileInfo(path, false));
  }

  private static HdfsLocatedFileStatus found(String path, HdfsLocatedFileStatus file)
      throws FileNotFoundException {
    if (file == null || file.getLocatedBlocks() == null) {
      throw new FileNotFoundException(path + " is gone");
    }
    return file;
  }

  /** Whether the content must be the same. */
  public static boolean isSame(HdfsLocatedFileStatus before, HdfsLocatedFileStatus now) {
    return now.getFileId() == before.getFileId()
        && now.getLen() == before.getLen()
        && now.getModificationTime() == before.getModificationTime()
        && blocksOf(now).equals(blocksOf(before));
  }

  private static List<String> blocksOf(HdfsLocatedFileStatus file) {
    return file.getLocatedBlocks().getLocatedBlocks().stream()
        .map(block -> block.getBlock() + "/" + block.getBlockSize())
        .collect(Collectors.toList());
  }

  /** Visits the entries whose names follow {@code after}, a page at a time. */
  public static void list(ClientProtocol namenode, String folder, String after, Visitor visitor)
      throws IOException {
    list(namenode, folder, after, false, visitor);
  }

  /** Each file's entry is an {@link HdfsLocatedFileStatus} with blocks. */
  public static void listLocated(ClientProtocol namenode, String folder, Visitor visitor)
      throws IOException {
    list(namenode, folder, "", true, visitor);
  }

  private static void list(
      ClientProtocol namenode, String folder, String after, boolean locates, Visitor visitor)
      throws IOException {
    byte[] last = DFSUtilClient.string2Bytes(after);
    DirectoryListing page;
    do {
      page = namenode.getListing(folder, last, locates);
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
  public HdfsFileStatus createPrivate(String path, int replication, long blockBytes, String policy)
      throws IOException {
    EnumSet<CreateFlag> flags = EnumSet.of(CreateFlag.CREATE, CreateFlag.NO_LOCAL_WRITE);
    if (policy == null) {
      flags.add(CreateFlag.SHOULD_REPLICATE);
    }
    return paced.create(
        path,
        PRIVATE,
        getClientName(),
        new EnumSetWritable<>(flags),
        false,
        (short) replication,
        blockBytes,
        CryptoProtocolVersion.supported(),
        policy,
        null);
  }

  /** Only its owner can read it, and each of its blocks is synced as it ends. */
  public DFSOutputStream createReplicated(String path, int replication, long blockBytes)
      throws IOException {
    EnumSet<CreateFlag> flags =
        EnumSet.of(CreateFlag.CREATE, CreateFlag.SHOULD_REPLICATE, CreateFlag.SYNC_BLOCK);
    return create(path, PRIVATE, flags, false, (short) replication, blockBytes, null, 0, null);
  }

  /** Takes the lease of a file, and leaves its blocks as they are. Returns the last, or null. */
  public ExtendedBlock reopen(String path, String holder) throws IOException {
    EnumSet<CreateFlag> flags = EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK);
    LocatedBlock last = urgent.append(path, holder, new EnumSetWritable<>(flags)).getLastBlock();
    return last == null ? null : last.getBlock();
  }

  public FileChecksum compositeCrc(HdfsFileStatus file) throws IOException {
    return getFileChecksumWithCombineMode(Names.inode(file.getFileId()), file.getLen());
  }

  public IOStreamPair dial(DatanodeInfo node, LocatedBlock block) throws IOException {
    return connectToDN(node, getConf().getSocketTimeout(), block.getBlockToken());
  }

  @Override
  protected LocatedBlocks getBlockLocations(String path, long length) throws IOException {
    return getLocatedBlocks(path, 0, length);
  }

  @Override
  public LocatedBlocks getLocatedBlocks(String path, long start, long length) throws IOException {
    return blocksIn(locate(paced, path), start, length);
  }

  /** Takes the others out of {@code file}. Hadoop's streams need just the range they ask for. */
  public static LocatedBlocks blocksIn(HdfsLocatedFileStatus file, long start, long length) {
    LocatedBlocks blocks = file.getLocatedBlocks();
    keepOnlyRange(blocks.getLocatedBlocks(), start, length);
    return blocks;
  }

  public static void keepOnlyRange(List<LocatedBlock> blocks, long start, long length) {
    blocks.removeIf(
        block ->
            block.getStartOffset() + block.getBlockSize() <= start
                || block.getStartOffset() - start >= length);
  }

  @Override
  public synchronized void close() throws IOException {
    timer.shutdownNow();
    super.close();
  }
}
