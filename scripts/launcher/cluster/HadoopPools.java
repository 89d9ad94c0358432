import java.io.IOException;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.hadoop.hdfs.DFSStripedInputStream;
import org.apache.hadoop.hdfs.DFSStripedOutputStream;
import org.apache.hadoop.io.ElasticByteBufferPool;

/** Hadoop's striped streams keep every buffer that they ever needed at once (HDFS-17364). */
@SuppressWarnings("DefaultPackage")
final class HadoopPools {
  private HadoopPools() {}

  /** Returns the bytes of heap that they held. */
  static long empty() throws IOException {
    long bytes = 0;
    for (Class<?> stream : List.of(DFSStripedInputStream.class, DFSStripedOutputStream.class)) {
      ElasticByteBufferPool pool = poolOf(stream);
      while (pool.size(false) > 0) {
        bytes += pool.getBuffer(false, 0).capacity();
      }
    }
    return bytes;
  }

  private static ElasticByteBufferPool poolOf(Class<?> stream) throws IOException {
    try {
      Field field = stream.getDeclaredField("BUFFER_POOL");
      field.setAccessible(true);
      return (ElasticByteBufferPool) field.get(null);
    } catch (ReflectiveOperationException e) {
      throw new IOException("this Hadoop has no pool in " + stream, e);
    }
  }
}
