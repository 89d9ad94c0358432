package io.stripeline.hdfs.client;

import io.stripeline.hdfs.PrivateField;
import io.stripeline.hdfs.drafts.Attributes;
import io.stripeline.hdfs.drafts.Names;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.XAttr;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.XAttrHelper;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.thirdparty.com.google.common.cache.Cache;
import org.apache.hadoop.thirdparty.com.google.common.cache.CacheBuilder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Under a chained directory, asks the NameNode to put block i of each stripe on nodes i, i+1 and
 * i+2 of a ring, as Huang et al. lay blocks out for pipelined archival. The NameNode chooses the
 * ring's nodes, and applies its own rules to each wish. Not for applications.
 */
public final class ChainedPlacement implements InvocationHandler, Closeable {
  /** On a directory: a version, a colon, and the data blocks in a stripe. */
  public static final String MARK = "user.stripeline.chained";

  public static final String VERSION = "1:";

  private static final Logger LOG = LoggerFactory.getLogger(ChainedPlacement.class);
  private static final int REPLICAS = 3;
  private static final int UNKNOWN = -1;

  // The places of addBlock's arguments.
  private static final int PATH = 0;
  private static final int HOLDER = 1;
  private static final int PREVIOUS = 2;
  private static final int EXCLUDED = 3;
  private static final int FILE_ID = 4;
  private static final int FAVOURED = 5;

  /** Of one file that is being written. */
  private static final class Ring {
    final List<DatanodeInfo> nodes = new ArrayList<>();
    int size = UNKNOWN;
    int position;
    long racks;
    ExtendedBlock last;
  }

  /** The one that it stands in for. */
  final ClientProtocol namenode;

  private final Cache<Long, Ring> rings = CacheBuilder.newBuilder().maximumSize(10_000).build();
  private final Cache<String, Integer> ringSizes =
      CacheBuilder.newBuilder().maximumSize(1000).expireAfterWrite(10, TimeUnit.SECONDS).build();

  private ChainedPlacement(ClientProtocol namenode) {
    this.namenode = namenode;
  }

  /** Hadoop's streams call the NameNode through a field. Returns null if that is not as known. */
  static ChainedPlacement install(DFSClient client) {
    try {
      ChainedPlacement placement = new ChainedPlacement(client.getNamenode());
      new PrivateField<>(DFSClient.class, "namenode", ClientProtocol.class)
          .set(
              client,
              (ClientProtocol)
                  Proxy.newProxyInstance(
                      ClientProtocol.class.getClassLoader(),
                      new Class<?>[] {ClientProtocol.class},
                      placement));
      return placement;
    } catch (NoSuchFieldException | RuntimeException e) {
      LOG.warn("Stripeline leaves the placement of all blocks to stock HDFS: {}", e.toString());
      return null;
    }
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("complete")) {
      rings.invalidate(arguments[arguments.length - 1]);
    }
    if (!method.getName().equals("addBlock") || arguments[FAVOURED] != null) {
      return call(method, arguments);
    }
    Long fileId = (Long) arguments[FILE_ID];
    Ring ring = arguments[PREVIOUS] == null ? new Ring() : rings.getIfPresent(fileId);
    if (ring == null) {
      return call(method, arguments);
    }
    // After a failed pipeline, the stream asks again for the block that it has given up.
    boolean isRepeat = ring.last != null && !ring.last.equals(arguments[PREVIOUS]);
    int position =
        ring.last == null
            ? 0
            : isRepeat ? ring.position : nextPosition(ring, (String) arguments[PATH]);
    LocatedBlock block =
        position == 0 || isRepeat ? null : addOnRing(method, arguments, ring, position);
    if (block == null) {
      block = (LocatedBlock) call(method, arguments);
    }
    note(ring, position, block);
    if (ring.size == 0
        || block.isStriped()
        || (position == 0 && block.getLocations().length != REPLICAS)) {
      rings.invalidate(fileId);
    } else {
      rings.put(fileId, ring);
    }
    return block;
  }

  /** Only a file's second block costs a look at its directories. */
  private int nextPosition(Ring ring, String path) {
    if (ring.size == UNKNOWN) {
      ring.size = ringSizeIn(Names.parent(path));
    }
    return ring.size == 0 ? 0 : (ring.position + 1) % ring.size;
  }

  /** Null if the ring would give the block fewer replicas or racks than the stripe's first has. */
  private LocatedBlock addOnRing(Method method, Object[] arguments, Ring ring, int position)
      throws Throwable {
    List<DatanodeInfo> wanted = new ArrayList<>();
    for (int step = 0; step < REPLICAS; step++) {
      int place = (position + step) % ring.size;
      if (place < ring.nodes.size()) {
        wanted.add(ring.nodes.get(place));
      }
    }
    List<DatanodeInfo> excluded = new ArrayList<>(ring.nodes);
    excluded.removeAll(wanted);
    if (arguments[EXCLUDED] != null) {
      Collections.addAll(excluded, (DatanodeInfo[]) arguments[EXCLUDED]);
    }
    Object[] wish = arguments.clone();
    wish[EXCLUDED] = excluded.toArray(new DatanodeInfo[0]);
    wish[FAVOURED] =
        wanted.stream()
            .filter(node -> !excluded.contains(node))
            .map(DatanodeInfo::getXferAddr)
            .toArray(String[]::new);
    LocatedBlock block;
    try {
      block = (LocatedBlock) call(method, wish);
    } catch (RemoteException e) {
      if (IOException.class.getName().equals(e.getClassName())) {
        return null;
      }
      throw e;
    }
    if (block.getLocations().length >= REPLICAS && racksOf(block) >= ring.racks) {
      return block;
    }
    namenode.abandonBlock(
        block.getBlock(),
        (Long) arguments[FILE_ID],
        (String) arguments[PATH],
        (String) arguments[HOLDER]);
    return null;
  }

  private static void note(Ring ring, int position, LocatedBlock block) {
    if (position == 0) {
      ring.nodes.clear();
      ring.racks = Math.min(2, racksOf(block));
    }
    for (DatanodeInfo node : block.getLocations()) {
      if (!ring.nodes.contains(node) && (position == 0 || ring.nodes.size() < ring.size)) {
        ring.nodes.add(node);
      }
    }
    ring.position = position;
    ring.last = new ExtendedBlock(block.getBlock());
  }

  private static long racksOf(LocatedBlock block) {
    return Arrays.stream(block.getLocations())
        .map(DatanodeInfo::getNetworkLocation)
        .distinct()
        .count();
  }

  /** 0 if neither this directory nor one above it is chained. */
  private int ringSizeIn(String folder) {
    Integer size = ringSizes.getIfPresent(folder);
    if (size == null) {
      size = markedSize(folder);
      if (size == UNKNOWN) {
        size = folder.equals("/") ? 0 : ringSizeIn(Names.parent(folder));
      }
      ringSizes.put(folder, size);
    }
    return size;
  }

  /** {@link #UNKNOWN} if it has no mark. */
  private int markedSize(String folder) {
    try {
      for (XAttr attribute : Attributes.extendedAttributes(namenode, folder)) {
        if (XAttrHelper.getPrefixedName(attribute).equals(MARK)) {
          return sizeIn(Attributes.textOf(attribute), folder);
        }
      }
    } catch (IOException e) {
      LOG.debug("Cannot tell whether {} is chained", folder, e);
    }
    return UNKNOWN;
  }

  /** A mark is only a wish, so one that cannot be read fails no write. */
  private static int sizeIn(String mark, String folder) {
    if (mark.matches(VERSION + "[0-9]{1,2}")) {
      return Math.max(REPLICAS, Integer.parseInt(mark.substring(VERSION.length())));
    }
    LOG.warn(
        "{} has a mark {} that is not of this release, so HDFS places its blocks; upgrade Stripeline",
        folder,
        MARK);
    return 0;
  }

  private Object call(Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(namenode, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  /** Hadoop calls it when the client closes. */
  @Override
  public void close() {
    RPC.stopProxy(namenode);
  }
}
