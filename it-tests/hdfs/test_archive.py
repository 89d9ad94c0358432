"""`stripeline archive` on real processes, some of which die."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import BUILT_IN_POLICIES, RS_6_3, Policy
from launcher.cluster.reader import running_reader
from launcher.units import MIB
from launcher.waiting import wait_for
from support.archival import archive, archiving
from support.files import content_of
from support.losses import repairs_held_back
from support.tally import Tally, helper_total

pytestmark = pytest.mark.hadoop

_BLOCK_BYTES = 2 * MIB
_STEPS = [
    "created",
    "allocated",
    "group_made",
    "completed",
    "verified",
    "marked",
    "leased",
    "attributes_copied",
    "lease_checked",
    "swapped",
]


def _write(cluster: Cluster, path: str, size: int) -> bytes:
    content = content_of(path, size)
    cluster.hdfs.write(path, content, _BLOCK_BYTES)
    return content


def _assert_as_stock_writes(cluster: Cluster, path: str, policy: Policy, content: bytes) -> None:
    def digests(file: str) -> list[tuple[str, str]] | None:
        groups = cluster.hdfs.groups(file)
        if any(sorted(group.holders) != policy.indices(group.data_bytes) for group in groups):
            return None
        return [
            cluster.block_files(g, index).digests() for g in groups for index in sorted(g.holders)
        ]

    cluster.hdfs.make_directory("/test/stock", policy)
    cluster.hdfs.write("/test/stock/file", content, _BLOCK_BYTES)
    assert digests(path) == wait_for("stock's blocks", lambda: digests("/test/stock/file"))
    cluster.hdfs.delete("/test/stock")


def test_a_stock_client_reads_an_archived_file_with_three_nodes_down(cluster: Cluster) -> None:
    path = "/test/данные *"
    content = _write(cluster, path, 27 * MIB + 5)
    tally = Tally(cluster)
    assert archive(cluster, RS_6_3, path) == [path]
    tally.assert_stock_did_nothing()
    _assert_as_stock_writes(cluster, path, RS_6_3, content)

    cluster.hdfs.tool("dfs", "-mv", "/test/*", "/test/file")
    assert "status: OK" in cluster.hdfs.tool("debug", "verifyEC", "-file", "/test/file")
    holders = cluster.hdfs.groups("/test/file")[0].holders
    classpath = cluster.hdfs.classpath(stock=True)
    with repairs_held_back(cluster), running_reader(cluster, classpath) as reader:
        for index in (0, 2, 7):
            cluster.datanodes[holders[index]].process.kill()
        assert reader.scan("/test/file").crc32 == zlib.crc32(content)


@pytest.mark.slow
@pytest.mark.parametrize("policy", BUILT_IN_POLICIES[1:], ids=lambda policy: policy.name)
def test_every_built_in_policy(cluster: Cluster, policy: Policy) -> None:
    content = _write(cluster, "/test/file", 23 * MIB + 5)
    assert archive(cluster, policy, "/test") == ["/test/file"]
    _assert_as_stock_writes(cluster, "/test/file", policy, content)


@pytest.mark.parametrize(
    "steps", [["leased"], pytest.param(_STEPS, marks=pytest.mark.slow)], ids=["one", "all"]
)
@pytest.mark.thorough
def test_hdfs_14978_a_rerun_finishes_after_a_crash(cluster: Cluster, steps: Sequence[str]) -> None:
    def times(step: str) -> tuple[int, int]:
        status = cluster.hdfs.listing(f"/test/{step}")["file"]
        return status["modificationTime"], status["accessTime"]

    contents, before = {}, {}
    for step in steps:
        contents[step] = _write(cluster, f"/test/{step}/file", 13 * MIB)
        before[step] = times(step)
        with archiving(cluster, RS_6_3, f"/test/{step}", faults=f"crash:{step}") as job:
            job.await_fault(f"crash:{step}")
        assert cluster.hdfs.read(f"/test/{step}/file") == contents[step]

    assert len(archive(cluster, RS_6_3, "/test")) == len(set(steps) - {"swapped"})
    for step, content in contents.items():
        assert list(cluster.hdfs.listing(f"/test/{step}")) == ["file"]
        assert times(step) == before[step]
        assert cluster.hdfs.groups(f"/test/{step}")
        assert cluster.hdfs.read(f"/test/{step}/file") == content


@pytest.mark.slow
def test_a_crash_while_giving_up_leaves_the_sources_time_to_a_rerun(cluster: Cluster) -> None:
    _write(cluster, "/test/file", 7 * MIB)
    before = cluster.hdfs.listing("/test")["file"]["modificationTime"]
    for step in ("leased", "released"):
        with archiving(cluster, RS_6_3, "/test", faults=f"crash:{step}") as job:
            job.await_fault(f"crash:{step}")
    assert cluster.hdfs.listing("/test")["file"]["modificationTime"] > before
    assert archive(cluster, RS_6_3, "/test/*") == ["/test/file"]
    assert cluster.hdfs.listing("/test")["file"]["modificationTime"] == before


@pytest.mark.thorough
def test_a_target_whose_helper_dies_gets_its_block_by_the_stock_write(cluster: Cluster) -> None:
    content = _write(cluster, "/test/file", 11 * MIB + 5)
    tally = Tally(cluster)

    def staging() -> list[int]:
        folders = (datanode.data_dir for datanode in cluster.datanodes)
        return [node for node, top in enumerate(folders) if any(top.glob("current/*/tmp/blk_*"))]

    with archiving(cluster, RS_6_3, "/test", "--bandwidth=4MiB") as job:
        cluster.helpers[
            wait_for("a block to be staged", staging, poll_seconds=0.05)[0]
        ].process.kill()
        assert len(job.finish()["archived"]) == 1
    assert tally.activity("WriteBlockOpNumOps", "ReadBlockOpNumOps") == [1, 0]
    assert helper_total(cluster, "archive_retries_total") > 0
    _assert_as_stock_writes(cluster, "/test/file", RS_6_3, content)


@pytest.mark.slow
def test_replicas_that_differ_never_make_one_group_in_several_plans(cluster: Cluster) -> None:
    def replicas() -> set[Path]:
        folders = (datanode.data_dir for datanode in cluster.datanodes)
        return {file for top in folders for file in top.rglob("blk_[0-9]*.meta")}

    earlier = replicas()
    cluster.hdfs.write("/test/file", content_of("file", 11 * MIB))
    own = sorted(replicas() - earlier)
    cluster.hdfs.write("/test/other", content_of("other", 11 * MIB))
    other = min(replicas() - earlier - set(own))
    for target, source in ((own[0], other), (_data_of(own[0]), _data_of(other))):
        target.write_bytes(source.read_bytes())
    # The wrong replica is never read, so only the comparison can find it.
    (holder,) = (n for n, node in enumerate(cluster.datanodes) if node.data_dir in own[0].parents)
    cluster.helpers[holder].process.kill()
    with archiving(cluster, BUILT_IN_POLICIES[-1], "/test/file") as job:
        assert "differ; remove the wrong one" in job.process.communicate()[0]
    assert not cluster.hdfs.groups("/test")


def _data_of(meta: Path) -> Path:
    return meta.with_name(meta.name.rpartition("_")[0])


@pytest.mark.slow
def test_two_jobs_share_a_tree(cluster: Cluster) -> None:
    contents = {f"/test/{n}": _write(cluster, f"/test/{n}", 7 * MIB) for n in range(8)}
    options = ("/test", "--jobs=2", "--bandwidth=16MiB")
    with archiving(cluster, RS_6_3, *options) as one, archiving(cluster, RS_6_3, *options) as two:
        done = [entry["path"] for job in (one, two) for entry in job.finish()["archived"]]
    assert sorted(done) == sorted(contents)
    assert len(cluster.hdfs.listing("/test")) == len(contents)
    assert all(cluster.hdfs.read(path) == content for path, content in contents.items())
