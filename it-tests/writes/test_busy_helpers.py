"""A writer does not wait for helpers that an archival job keeps busy."""

from collections.abc import Callable

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2
from launcher.cluster.spec import Spec
from launcher.cluster.writer import run_tool, running_writer
from launcher.units import MIB
from launcher.waiting import wait_for
from support.archival import archiving
from support.files import content_of
from support.tally import helper_total


@pytest.mark.slow
def test_it_encodes_by_itself(start_cluster: Callable[[Spec], Cluster], hadoop: str) -> None:
    cluster = start_cluster(Spec(5, hadoop=hadoop, helper_settings={"archive_slots": 1}))
    cluster.hdfs.write("/cold", content_of("/cold", 60 * MIB))
    cluster.hdfs.make_directory("/writable", RS_3_2)
    run_tool(cluster, "writable", "/writable")
    content = content_of("/writable/log", 1000)

    with (
        archiving(cluster, RS_3_2, "/cold", "--bandwidth=100kB"),
        running_writer(cluster) as writer,
    ):
        wait_for("every slot", lambda: helper_total(cluster, "slots_in_use", use="archive") == 5)
        writer.create("/writable/log", MIB)
        writer.do("write", content)
        writer.do("hsync")
        writer.do("close")

        assert writer.count("writes.folded_by_stock") == 1
        assert helper_total(cluster, "archive_blocks_total") == 0
        assert writer.read("/writable/log", stock=True) == content
