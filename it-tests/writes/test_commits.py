"""What a commit leaves on the DataNodes, and what it costs."""

import random
from collections.abc import Callable

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2, RS_6_3
from launcher.cluster.spec import Spec
from launcher.cluster.writer import Writer, run_tool, running_writer
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.crossings import Traffic
from support.files import content_of
from support.losses import repairs_held_back
from support.tally import helper_total
from support.writes import BLOCK_BYTES, GROUP_BYTES, await_whole

_PATH = "/writable/test/file"


@pytest.mark.parametrize(
    "index",
    [
        pytest.param(3, id="parity", marks=pytest.mark.hadoop),
        pytest.param(0, id="changed", marks=pytest.mark.slow),
        pytest.param(1, id="unchanged", marks=pytest.mark.slow),
    ],
)
@pytest.mark.thorough
def test_a_datanode_that_missed_a_commit_never_serves_old_bytes(
    cluster: Cluster, client: Writer, index: int
) -> None:
    old = content_of(_PATH, GROUP_BYTES)
    cluster.hdfs.write(_PATH, old, BLOCK_BYTES)
    before = cluster.hdfs.complete_group(_PATH, RS_3_2)
    stale = cluster.block_files(before, index)
    absent = cluster.datanodes[before.holders[index]]
    assert run_tool(cluster, "write", _PATH, "--offset=100", data=b"new")["bytes"] == 3
    new = old[:100] + b"new" + old[103:]

    absent.process.kill()
    (report,) = run_tool(cluster, "commit", _PATH)["committed"]
    # Only a block that changes needs its own node.
    assert report["copied_bytes"] == (GROUP_BYTES if index == 0 else 0)
    assert stale.exists()
    cluster.start(absent)
    assert client.read(_PATH, stock=True) == new
    # A NameNode passes over unknown blocks in a node's first report.
    ipc_address = cluster.layout.node_address(absent.node, "ipc")
    cluster.hdfs.tool("dfsadmin", "-triggerBlockReport", ipc_address)
    wait_for("the old block to be removed", lambda: not stale.exists())

    await_whole(cluster, _PATH)
    assert "status: OK" in cluster.hdfs.tool("debug", "verifyEC", "-file", _PATH)
    holders = cluster.hdfs.group(_PATH).holders
    with repairs_held_back(cluster):
        for node in [node for _, node in sorted(holders.items()) if node != absent.node][:2]:
            cluster.datanodes[node].process.kill()
        assert client.read(_PATH, stock=True) == new


@pytest.mark.slow
def test_a_changed_block_that_was_rebuilt_before_its_commit_needs_no_copy(
    cluster: Cluster, client: Writer
) -> None:
    old = content_of(_PATH, GROUP_BYTES)
    cluster.hdfs.write(_PATH, old, BLOCK_BYTES)
    lost = cluster.hdfs.complete_group(_PATH, RS_3_2).holders[0]
    run_tool(cluster, "write", _PATH, "--offset=100", data=b"new")
    cluster.datanodes[lost].process.kill()
    wait_for("its repair", lambda: cluster.hdfs.group(_PATH).holders.get(0, lost) != lost)

    (report,) = run_tool(cluster, "commit", _PATH)["committed"]

    assert report["copied_bytes"] == 0
    cluster.start(cluster.datanodes[lost])
    assert client.read(_PATH, stock=True) == old[:100] + b"new" + old[103:]
    assert "status: OK" in cluster.hdfs.tool("debug", "verifyEC", "-file", _PATH)


@pytest.mark.hadoop
def test_spark_25855_a_log_survives_its_writer_with_every_helper_down(
    cluster: Cluster, client: Writer
) -> None:
    for helper in cluster.helpers:
        helper.process.kill()
    with running_writer(cluster) as doomed:
        doomed.create(_PATH, BLOCK_BYTES)
        doomed.do("write", b"flushed")
        doomed.do("hflush")
    (report,) = run_tool(cluster, "commit", _PATH, "--recover")["committed"]
    assert report["copied_bytes"] == len(b"flushed")
    client.do("append", _PATH)
    client.do("write", b" and appended")
    client.do("close")
    assert client.read(_PATH, stock=True) == b"flushed and appended"


@pytest.mark.slow
def test_a_hundred_small_overwrites_send_only_their_deltas(
    start_cluster: Callable[[Spec], Cluster], hadoop: str, record: Callable[[str], None]
) -> None:
    cluster = start_cluster(Spec(datanodes=9, racks=3, hadoop=hadoop))
    cluster.hdfs.make_directory("/test", RS_6_3)
    run_tool(cluster, "writable", "/test")
    seeded = random.Random(1)
    model = bytearray(b"".join(seeded.randbytes(MIB) for _ in range(384)))
    cluster.hdfs.write("/test/file", bytes(model))
    cluster.hdfs.complete_group("/test/file", RS_6_3)
    with running_writer(cluster) as writer:
        writer.do("open-overwriter", "/test/file")
        for page in seeded.sample(range(len(model) // (4 * KIB)), 100):
            model[page * 4 * KIB : (page + 1) * 4 * KIB] = data = seeded.randbytes(4 * KIB)
            writer.do("overwrite", page * 4 * KIB, data)
        writer.do("close-overwriter")
        traffic = Traffic(cluster)
        before = helper_total(cluster, "network_bytes_total", direction="sent")
        (report,) = run_tool(cluster, "commit", "/test/file")["committed"]
        sent = helper_total(cluster, "network_bytes_total", direction="sent") - before
        carried, across = traffic.carried_bytes()
        record(f"{report}; the kernel counted {carried} bytes, and {across} across racks")
        assert report["copied_bytes"] == 0
        assert report["sent_bytes"] <= sent <= carried < len(model) / 100
        assert report["cross_rack_bytes"] == report["planned_cross_rack_bytes"]
        # The rest is framing, and the plan's own messages.
        assert 0 <= across - report["cross_rack_bytes"] <= carried - report["sent_bytes"]
        assert writer.read("/test/file", stock=True) == model
    assert "status: OK" in cluster.hdfs.tool("debug", "verifyEC", "-file", "/test/file")
