"""Tests of writes on one shared HDFS cluster, which stops when the last of them ends."""
