"""Writes test files to HDFS."""

import random

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import BlockGroup, Policy


def content_of(path: str, size: int) -> bytes:
    """Random bytes that depend only on the path, so that a failure can be repeated."""
    return random.Random(path).randbytes(size)


def write_group(cluster: Cluster, path: str, policy: Policy, content: bytes | int) -> BlockGroup:
    """Writes a file of one group. A number stands for that many bytes of `content_of`."""
    cluster.hdfs.make_directory(path.rpartition("/")[0], policy)
    cluster.hdfs.write(path, content_of(path, content) if isinstance(content, int) else content)
    return cluster.hdfs.complete_group(path, policy)
