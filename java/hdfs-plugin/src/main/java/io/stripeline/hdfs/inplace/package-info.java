/**
 * Files that keep one replica of each block, with parity beside them. docs/in-place.md gives the
 * protocol. Not for applications.
 */
package io.stripeline.hdfs.inplace;
