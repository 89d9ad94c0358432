/**
 * Flush, append and overwrite of striped files. docs/hdfs-writes.md has the protocol. Only {@link
 * io.stripeline.hdfs.writes.Overwriter} and {@link io.stripeline.hdfs.writes.CommitReport} are for
 * applications.
 */
package io.stripeline.hdfs.writes;
