import io.stripeline.client.BlockReads;
import io.stripeline.hdfs.client.ClientSettings;
import io.stripeline.hdfs.client.WireForms;
import io.stripeline.shaded.protobuf.ByteString;
import io.stripeline.wire.BlockRef;
import io.stripeline.wire.EncodeCall;
import io.stripeline.wire.EncodeSource;
import io.stripeline.wire.EncodeTarget;
import io.stripeline.wire.Group;
import io.stripeline.wire.NamedNode;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;

/**
 * Takes PRINCIPAL KEYTAB OWN FOREIGN. As that user, it asks a helper to make a block from the
 * foreign file, then from its own but with no token to write, then rightly. It prints each status.
 */
@SuppressWarnings("DefaultPackage")
final class ForeignSource {
  private ForeignSource() {}

  public static void main(String[] arguments) throws Exception {
    Configuration conf = new Configuration();
    LocatedBlock foreign =
        ((DistributedFileSystem) FileSystem.newInstance(conf))
            .getClient()
            .getLocatedBlocks(arguments[3], 0)
            .get(0);
    UserGroupInformation.loginUserFromKeytab(arguments[0], arguments[1]);
    var fs = (DistributedFileSystem) FileSystem.newInstance(conf);
    DFSClient client = fs.getClient();
    LocatedBlock own = client.getLocatedBlocks(arguments[2], 0).get(0);
    String path = arguments[2] + ".coded";
    var out =
        (DFSOutputStream)
            fs.createFile(new Path(path)).ecPolicyName("RS-3-2-1024k").build().getWrappedStream();
    var group =
        (LocatedStripedBlock)
            client
                .getNamenode()
                .addBlock(path, client.getClientName(), null, null, out.getFileId(), null, null);

    ClientSettings settings = new ClientSettings(conf);
    Token<?> reads = own.getBlockToken();
    Token<?> writes = group.getBlockTokens()[0];
    try (BlockReads helpers = BlockReads.open("", settings.caFile, 30_000)) {
      for (EncodeCall call :
          List.of(
              call(foreign, reads, group, writes),
              call(own, reads, group, reads),
              call(own, reads, group, writes))) {
        System.out.println(
            helpers
                .encode(settings.helperOf(group.getLocations()[0]), call, new byte[0])
                .getError()
                .getCode());
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private static EncodeCall call(
      LocatedBlock source, Token<?> reads, LocatedBlock group, Token<?> writes) {
    String pool = group.getBlock().getBlockPoolId();
    return EncodeCall.newBuilder()
        .setProtocolVersion(1)
        .setGroup(
            Group.newBuilder()
                .setStore("hdfs")
                .setPool(pool)
                .setId(group.getBlock().getBlockId())
                .setGeneration(group.getBlock().getGenerationStamp())
                .setCode("rs-3-2")
                .setCellBytes(1 << 20)
                .setDataBytes(1000))
        .addSources(
            EncodeSource.newBuilder()
                .setBlock(
                    BlockRef.newBuilder()
                        .setStore("hdfs")
                        .setPool(pool)
                        .setId(source.getBlock().getBlockId())
                        .setGeneration(source.getBlock().getGenerationStamp())
                        .setBytes(source.getBlockSize()))
                .addReplicas(firstNodeOf(source))
                .setToken(ByteString.copyFrom(WireForms.bytesOf(reads))))
        .addTargets(
            EncodeTarget.newBuilder()
                .setNode(firstNodeOf(group))
                .setToken(ByteString.copyFrom(WireForms.bytesOf(writes))))
        .setChecksumType(2)
        .setChecksumChunkBytes(512)
        .build();
  }

  private static NamedNode firstNodeOf(LocatedBlock block) {
    return NamedNode.newBuilder().setId(block.getLocations()[0].getDatanodeUuid()).build();
  }
}
