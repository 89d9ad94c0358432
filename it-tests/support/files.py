"""Writes test files to HDFS."""

import random

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import BlockGroup, Policy

_MOST_RANDOM_BYTES = 1 << 27  # In one call.


def content_of(path: str, size: int) -> bytes:
    """Random bytes that depend only on the path, so that a failure can be repeated."""
    chance = random.Random(path)
    starts = range(0, size, _MOST_RANDOM_BYTES)
    return b"".join(chance.randbytes(min(_MOST_RANDOM_BYTES, size - start)) for start in starts)


def write_group(cluster: Cluster, path: str, policy: Policy, content: bytes | int) -> BlockGroup:
    """Writes a file of one group. A number stands for that many bytes of `content_of`."""
    cluster.hdfs.make_directory(path.rpartition("/")[0], policy)
    cluster.hdfs.write(path, content_of(path, content) if isinstance(content, int) else content)
    return cluster.hdfs.complete_group(path, policy)
