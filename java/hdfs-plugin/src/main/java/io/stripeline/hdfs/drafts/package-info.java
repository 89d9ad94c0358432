/** What archival and writes both need to build a file in HDFS. Not for applications. */
package io.stripeline.hdfs.drafts;
