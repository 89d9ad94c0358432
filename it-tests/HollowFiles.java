import java.util.EnumSet;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.io.EnumSetWritable;

/**
 * Takes COUNT, and makes that many files of 96 MiB that exist only in the NameNode, as
 * /files/TENTH/NUMBER. It must allow files to close with their last block unreported.
 */
@SuppressWarnings("DefaultPackage")
final class HollowFiles {
  private static final int THREADS = 16;

  private HollowFiles() {}

  public static void main(String[] arguments) throws Exception {
    ClientProtocol namenode =
        ((DistributedFileSystem) FileSystem.get(new Configuration())).getClient().getNamenode();
    var threads = Executors.newFixedThreadPool(THREADS);
    try {
      var made =
          IntStream.range(0, Integer.parseInt(arguments[0]))
              .mapToObj(n -> threads.submit(() -> make(namenode, "/files/" + n % 10 + "/" + n)))
              .toList();
      for (var each : made) {
        each.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private static boolean make(ClientProtocol namenode, String path) throws Exception {
    var flags = new EnumSetWritable<>(EnumSet.of(CreateFlag.CREATE));
    long id =
        namenode
            .create(
                path,
                FsPermission.getFileDefault(),
                "hollow",
                flags,
                true,
                (short) 3,
                512,
                CryptoProtocolVersion.supported(),
                null,
                null)
            .getFileId();
    ExtendedBlock block = namenode.addBlock(path, "hollow", null, null, id, null, null).getBlock();
    block.setNumBytes(96L << 20);
    return namenode.complete(path, "hollow", block, id);
  }
}
