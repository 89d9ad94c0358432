package io.stripeline.hdfs.inplace;

import io.stripeline.hdfs.drafts.Hdfs;
import io.stripeline.hdfs.drafts.Names;
import java.io.Closeable;
import java.io.IOException;
import java.util.EnumSet;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.hdfs.client.impl.DfsClientConf;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.io.EnumSetWritable;
import org.apache.hadoop.thirdparty.com.google.common.cache.Cache;
import org.apache.hadoop.thirdparty.com.google.common.cache.CacheBuilder;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A sign of life: a file whose time keeps changing. Watchers look only for change, so no clocks
 * need agree.
 */
public final class Pulse implements Closeable {
  public static final long BEAT_MS = 2000;

  private static final Logger LOG = LoggerFactory.getLogger(Pulse.class);

  /** Remembers when files were seen to change. Safe on any thread. */
  public static final class Watch {
    private static final class Sighting {
      long time;
      long changedMs;
      boolean hasChanged;
    }

    private final Cache<Long, Sighting> sightings =
        CacheBuilder.newBuilder().maximumSize(100_000).build();

    private Sighting look(HdfsFileStatus file) {
      Sighting sighting = sightings.getIfPresent(file.getFileId());
      if (sighting == null || sighting.time != file.getModificationTime()) {
        Sighting later = new Sighting();
        later.time = file.getModificationTime();
        later.changedMs = Time.monotonicNow();
        later.hasChanged = sighting != null;
        sightings.put(file.getFileId(), later);
        return later;
      }
      return sighting;
    }

    /** Neither this nor the next holds at first sight. */
    public synchronized boolean hasBeatenWithin(HdfsFileStatus file, long millis) {
      Sighting sighting = look(file);
      return sighting.hasChanged && Time.monotonicNow() - sighting.changedMs <= millis;
    }

    public synchronized boolean hasRestedFor(HdfsFileStatus file, long millis) {
      return Time.monotonicNow() - look(file).changedMs > millis;
    }

    /** After a time in which nobody could beat. */
    public synchronized void forget() {
      sightings.invalidateAll();
    }
  }

  private final ScheduledFuture<?> beats;

  Pulse(Hdfs hdfs, long fileId) {
    beats =
        hdfs.timer.scheduleWithFixedDelay(
            () -> {
              try {
                beat(hdfs, Names.inode(fileId));
              } catch (IOException e) {
                LOG.debug("Cannot show a sign of life", e);
              }
            },
            BEAT_MS,
            BEAT_MS,
            TimeUnit.MILLISECONDS);
  }

  static void beat(Hdfs hdfs, String path) throws IOException {
    hdfs.urgent.setTimes(path, Time.now(), -1);
  }

  /** Makes an empty file and the folders above it in one step, and returns its id. */
  static long createFile(Hdfs hdfs, String path) throws IOException {
    EnumSet<CreateFlag> flags = EnumSet.of(CreateFlag.CREATE, CreateFlag.SHOULD_REPLICATE);
    DfsClientConf conf = hdfs.getConf();
    long id =
        hdfs.paced
            .create(
                path,
                Hdfs.PRIVATE,
                hdfs.getClientName(),
                new EnumSetWritable<>(flags),
                true,
                conf.getDefaultReplication(),
                conf.getDefaultBlockSize(),
                CryptoProtocolVersion.supported(),
                null,
                null)
            .getFileId();
    hdfs.paced.complete(path, hdfs.getClientName(), null, id);
    return id;
  }

  @Override
  public void close() {
    beats.cancel(false);
  }
}
