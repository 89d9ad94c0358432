package io.stripeline.hdfs.inplace;

import static io.stripeline.fuzz.Parser.require;

import io.stripeline.fuzz.Answering;
import io.stripeline.fuzz.Parser;
import io.stripeline.wire.FileManifest;
import io.stripeline.wire.Group;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** Manifests, the names of records, and policies. */
public final class InPlaceParsers {
  private InPlaceParsers() {}

  public static List<Parser> all() {
    return List.of(
        new Parser(
            'm',
            "manifest",
            IOException.class,
            InPlaceParsers::checkManifest,
            List.of(stored(sample()))),
        Parser.ofText(
            'r',
            "record-name",
            IOException.class,
            name -> Records.count(Answering.withNames(name)) > 0,
            "16386"),
        Parser.ofText(
            's', "policy", IOException.class, InPlaceParsers::checkPolicy, "RS-6-3-1024k"));
  }

  private static boolean checkManifest(byte[] bytes) throws IOException {
    FileManifest manifest = Manifests.parse(bytes);
    require(Manifests.parse(stored(manifest)).equals(manifest), "a manifest reads back");
    Shape shape = Shape.of(manifest);
    require(shape.dataUnits > 0 && shape.parityUnits > 0, "a stripe has data and parity");
    require(
        Manifests.dataBlocksOf(manifest).stream().allMatch(block -> block.getNumBytes() > 0),
        "blocks have bytes");
    return true;
  }

  private static boolean checkPolicy(String name) throws IOException {
    Shape shape = Shape.ofPolicy(name);
    require(Shape.ofPolicy(shape.toString()).code().equals(shape.code()), "a policy reads back");
    return true;
  }

  private static FileManifest sample() {
    Group.Builder group = Group.newBuilder().setPool("p");
    FileManifest.Stripe.Builder stripe = FileManifest.Stripe.newBuilder();
    for (int id = 1; id <= 3; id++) {
      group.addMembers(Group.Member.newBuilder().setId(id).setGeneration(9).setBytes(5));
      stripe.addFingerprints(group.getPoolBytes());
    }
    return FileManifest.newBuilder()
        .setReplication(3)
        .setDataUnits(2)
        .setParityUnits(1)
        .addStripes(stripe.setGroup(group))
        .build();
  }

  private static byte[] stored(FileManifest manifest) {
    var bytes = new ByteArrayOutputStream();
    try {
      Manifests.write(manifest, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
