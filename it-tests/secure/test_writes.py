"""Writes on a secure cluster, by a user with no privilege."""

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2
from launcher.cluster.security import ORDINARY_USER, REALM
from launcher.cluster.writer import run_tool, running_writer
from launcher.errors import LauncherError
from support.writes import Life

pytestmark = [pytest.mark.slow, pytest.mark.hadoop]


def test_an_ordinary_user_flushes_appends_and_overwrites(cluster: Cluster) -> None:
    for folder in ("/test", "/test/sub"):
        cluster.hdfs.make_directory(folder, RS_3_2)
    run_tool(cluster, "writable", "/test")
    cluster.hdfs.tool("dfs", "-chown", "-R", ORDINARY_USER, "/test")
    cluster.hdfs.write("/test/foreign", b"theirs")
    life = Life("/test", 1)
    with running_writer(cluster) as writer:
        writer.do("login", f"{ORDINARY_USER}@{REALM}", cluster.layout.security.ordinary_keytab)
        life.live(writer)
        assert writer.count("writes.folded") >= 4  # A rename during a fold has it made again.
        kinds = ("rewritten", "folded_by_stock", "rewritten_by_stock")
        assert [writer.count(f"writes.{kind}") for kind in kinds] == [2, 0, 0]
        with pytest.raises(LauncherError, match="Permission denied"):
            writer.do("open-overwriter", "/test/foreign")
    assert cluster.hdfs.read(life.path) == life.acknowledged
    folder, _, name = life.path.rpartition("/")
    assert cluster.hdfs.listing(folder)[name]["owner"] == ORDINARY_USER
