package io.stripeline.hdfs.client;

import io.stripeline.client.BlockReads;
import io.stripeline.client.CallException;
import io.stripeline.hdfs.drafts.Calls;
import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.inplace.BlockMap;
import io.stripeline.hdfs.inplace.Manifests;
import io.stripeline.hdfs.inplace.Records;
import io.stripeline.wire.FileManifest;
import io.stripeline.wire.ReadCall;
import io.stripeline.wire.ReadReply;
import io.stripeline.wire.ReadSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.util.Time;

/** Has helpers rebuild ranges of a thinned file's blocks. Safe on any thread. */
final class ParityReads {
  static final int MAX_BYTES = 2 << 20;

  private static final long LOCATIONS_LAST_MS = TimeUnit.SECONDS.toMillis(10);

  private final DFSClient client;
  private final ClientProtocol namenode;
  private final String path;
  private final long fileId;
  private final ClientSettings settings;
  private final PipelinedReads pipelined;
  private FileManifest manifest;
  private BlockMap blocks;
  private long staleAtMs = Long.MIN_VALUE;

  ParityReads(
      DFSClient client,
      ClientProtocol namenode,
      String path,
      long fileId,
      ClientSettings settings,
      PipelinedReads pipelined) {
    this.client = client;
    this.namenode = namenode;
    this.path = path;
    this.fileId = fileId;
    this.settings = settings;
    this.pipelined = pipelined;
  }

  /** Fills {@code out}, of at most {@link #MAX_BYTES}, if this very block was encoded. */
  void read(ExtendedBlock block, long offset, byte[] out) throws IOException {
    BlockReads library = pipelined.library();
    if (library == null) {
      throw new IOException("libstripeline cannot be loaded");
    }
    List<String> drivers = new ArrayList<>();
    ReadCall call = describe(block, drivers).setOffset(offset).setBytes(out.length).build();
    if (settings.caFile.isEmpty()
        && call.getSourcesList().stream().anyMatch(source -> !source.getToken().isEmpty())) {
      throw new IOException(
          "block tokens are never sent in plaintext; set stripeline.client.tls.ca");
    }
    Collections.rotate(drivers, PipelinedReads.TURN);
    String trouble = "no other block of its stripe is left";
    for (String driver : drivers) {
      try {
        ReadReply reply = library.read(driver, call, out);
        if (!reply.hasError()) {
          ClientCounts.pipelined();
          return;
        }
        trouble = reply.getError().getMessage();
        if (reply.getDisputed()) {
          break;
        }
      } catch (CallException e) {
        trouble = e.getMessage();
      }
    }
    forget();
    throw new IOException("cannot rebuild " + block + ": " + trouble);
  }

  private synchronized void forget() {
    manifest = null;
    staleAtMs = Long.MIN_VALUE;
  }

  /** Adds the sources' helpers to {@code drivers}. */
  private synchronized ReadCall.Builder describe(ExtendedBlock block, List<String> drivers)
      throws IOException {
    if (manifest == null) {
      manifest = Manifests.read(client, Records.pathOf(fileId, Records.MANIFEST));
    }
    if (Time.monotonicNow() >= staleAtMs) {
      blocks =
          new BlockMap()
              .add(Hdfs.locate(namenode, path))
              .add(Hdfs.locate(namenode, Records.pathOf(fileId, Records.PARITY)));
      staleAtMs = Time.monotonicNow() + LOCATIONS_LAST_MS;
    }
    for (FileManifest.Stripe stripe : manifest.getStripesList()) {
      for (int index = 0; index < manifest.getDataUnits(); index++) {
        ExtendedBlock member = Manifests.blockOf(stripe, index);
        if (member != null && BlockMap.isSame(member, block)) {
          return describe(stripe, index, drivers);
        }
      }
    }
    throw new IOException(
        block + " has no parity, since it was written after the file was archived");
  }

  private ReadCall.Builder describe(FileManifest.Stripe stripe, int index, List<String> drivers) {
    ReadCall.Builder call =
        ReadCall.newBuilder()
            .setProtocolVersion(Calls.PROTOCOL_VERSION)
            .setGroup(stripe.getGroup())
            .setIndex(index);
    blocks
        .membersOf(stripe)
        .forEach(
            (other, source) -> {
              if (other == index || BlockMap.isLost(source)) {
                return;
              }
              for (DatanodeInfo node : source.getLocations()) {
                drivers.add(settings.helperOf(node));
                call.addSources(
                    ReadSource.newBuilder()
                        .setIndex(other)
                        .setNode(node.getDatanodeUuid())
                        .setRack(WireForms.rackOf(node))
                        .setToken(Calls.bytesOf(source.getBlockToken())));
              }
            });
    return call;
  }
}
