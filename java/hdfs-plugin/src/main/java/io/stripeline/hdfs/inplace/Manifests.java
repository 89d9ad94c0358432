package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.tools.Units;
import io.stripeline.wire.FileManifest;
import io.stripeline.wire.Group;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSInputStream;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.io.IOUtils;

/** The stored form of a {@link FileManifest}, and what it says of blocks. */
public final class Manifests {
  /** The bytes were read, and are no manifest. */
  public static final class Malformed extends IOException {
    private static final long serialVersionUID = 1L;

    Malformed(String flaw) {
      super("its manifest " + flaw);
    }
  }

  private static final int VERSION = 1;

  /** Enough for a file of a million blocks. */
  private static final int MAX_BYTES = 128 << 20;

  private Manifests() {}

  static void write(FileManifest manifest, OutputStream out) throws IOException {
    out.write(VERSION);
    manifest.writeTo(out);
  }

  public static FileManifest read(DFSClient client, String path) throws IOException {
    try (DFSInputStream in = client.open(path)) {
      if (in.getFileLength() > MAX_BYTES) {
        throw new Malformed("has over " + Units.format(MAX_BYTES));
      }
      byte[] bytes = new byte[(int) in.getFileLength()];
      IOUtils.readFully(in, bytes, 0, bytes.length);
      return parse(bytes);
    }
  }

  static FileManifest parse(byte[] bytes) throws IOException {
    if (bytes.length > 0 && bytes[0] > VERSION) {
      throw new IOException("its manifest has version " + bytes[0] + "; upgrade Stripeline");
    }
    FileManifest manifest;
    try {
      manifest =
          FileManifest.parseFrom(
              ByteBuffer.wrap(bytes, Math.min(1, bytes.length), Math.max(0, bytes.length - 1)));
    } catch (IOException e) {
      throw new Malformed("cannot be parsed");
    }
    int units = Shape.of(manifest).units();
    if (manifest.getStripesCount() == 0
        || bytes[0] != VERSION
        || manifest.getReplication() < 2
        || Math.min(manifest.getDataUnits(), manifest.getParityUnits()) < 1
        || manifest.getStripesList().stream()
            .anyMatch(
                stripe ->
                    stripe.getGroup().getMembersCount() != units
                        || stripe.getFingerprintsCount() != units
                        || stripe.getGroup().getMembersList().stream()
                            .anyMatch(member -> member.getBytes() < 0))) {
      throw new Malformed("is incomplete");
    }
    return manifest;
  }

  /** Null for a data block that a short stripe lacks. */
  public static ExtendedBlock blockOf(FileManifest.Stripe stripe, int index) {
    Group.Member member = stripe.getGroup().getMembers(index);
    return member.getBytes() == 0
        ? null
        : new ExtendedBlock(
            stripe.getGroup().getPool(), member.getId(), member.getBytes(), member.getGeneration());
  }

  public static List<ExtendedBlock> dataBlocksOf(FileManifest manifest) {
    return manifest.getStripesList().stream()
        .flatMap(
            stripe ->
                IntStream.range(0, manifest.getDataUnits())
                    .mapToObj(index -> blockOf(stripe, index)))
        .filter(Objects::nonNull)
        .collect(Collectors.toList());
  }

  /** Whether the file is closed, and has the very blocks that were encoded. */
  public static boolean describe(FileManifest manifest, HdfsLocatedFileStatus file) {
    List<ExtendedBlock> encoded = dataBlocksOf(manifest);
    List<LocatedBlock> present = BlockMap.filledBlocksOf(file);
    return !file.getLocatedBlocks().isUnderConstruction()
        && present.size() == encoded.size()
        && IntStream.range(0, encoded.size())
            .allMatch(i -> BlockMap.isSame(encoded.get(i), present.get(i).getBlock()));
  }
}
