"""What `archive --in-place` makes of a file, and when it refuses."""

import operator
import subprocess
from collections import Counter
from contextlib import suppress
from functools import reduce
from pathlib import Path

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2, RS_6_3, TOOLS, Policy
from launcher.shell import capture
from launcher.toolchain.hadoop import QUICK_JVM, java_program
from launcher.units import MIB
from launcher.waiting import wait_for
from support.archival import archiving, running_job
from support.files import content_of
from support.tally import Tally
from support.thinned import BLOCK_BYTES, SubjectFile, await_passes

_STEPS_BEFORE_THINNING = [
    "recorded",
    "parity_allocated",
    "parity_made",
    "survivors_kept",
    "parity_joined",
    "manifest_written",
    "thinning_checked",
]


def _bytes_on_disks(cluster: Cluster, first_id: int) -> int:
    """A node that an earlier test killed keeps its old blocks until its second report."""
    total = 0
    for node in cluster.datanodes:
        for file in node.data_dir.rglob("blk_*[0-9]"):
            with suppress(FileNotFoundError):
                total += file.stat().st_size * (int(file.name.removeprefix("blk_")) >= first_id)
    return total


@pytest.mark.hadoop
def test_a_file_keeps_its_id_and_attributes_and_takes_five_thirds(cluster: Cluster) -> None:
    hdfs = cluster.hdfs
    file = SubjectFile(cluster, "/test/a file", 6 * BLOCK_BYTES)
    hdfs.change(file.path, "SETOWNER", owner="reader", group="staff")
    hdfs.change(file.path, "SETPERMISSION", permission="640")
    before, old_blocks = hdfs.status(file.path), file.blocks()
    tally = Tally(cluster)

    with archiving(cluster, RS_3_2, "/test", "--in-place") as job:
        report = job.finish()

    assert hdfs.status(file.path) == {**before, "replication": 1}
    assert [block.id for block in file.blocks()] == [block.id for block in old_blocks]
    assert file.is_spread()
    assert report["summary"]["bytes_after"] == 10 * BLOCK_BYTES
    (manifest,) = hdfs.blocks(f"{file.record}/manifest")
    assert len(manifest.replicas) == 3
    expected = 10 * BLOCK_BYTES + 3 * manifest.data_bytes
    first_id = old_blocks[0].id
    wait_for("the second names to go", lambda: _bytes_on_disks(cluster, first_id) == expected)
    # Only the manifest has passed through stock's streams.
    assert tally.activity("WriteBlockOpNumOps") == [3]
    for stripe in file.stripes():
        numbers = [int.from_bytes(file.files_of(b).data.read_bytes(), "big") for b in stripe[:4]]
        assert reduce(operator.xor, numbers) == 0
    assert hdfs.read(file.path) == file.content

    with running_job(cluster, "restore", file.path, "--yes") as job:
        assert job.finish()["summary"]["bytes_before"] == 10 * BLOCK_BYTES
    assert all(len(block.replicas) == 3 for block in file.blocks())
    assert hdfs.status(file.path)["fileId"] == file.id
    file.await_collected()


@pytest.mark.slow
def test_it_refuses_without_a_guard_or_nodes_or_racks(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 6 * BLOCK_BYTES)
    refusals = [
        (RS_6_3, "needs 9 DataNodes, and 7"),
        (Policy("RS-5-1", 5, 1, MIB), "3 racks cannot hold 6 blocks"),
        (Policy("LRC-12", 12, 0, MIB), "cannot be used in place"),
    ]
    for policy, cause in refusals:
        with archiving(cluster, policy, file.path, "--in-place") as job:
            assert cause in job.finish(1)["error"]

    with archiving(cluster, RS_3_2, file.path, "--in-place", faults="pause:parity_joined") as job:
        job.await_fault("pause:parity_joined")
        cluster.guard.process.kill()
        assert "no guard" in job.finish(1)["failed"][0]["reason"]
    with archiving(cluster, RS_3_2, file.path, "--in-place") as job:
        assert "no guard" in job.finish(1)["error"]
    assert file.replication() == 3
    assert not file.has_record()


@pytest.mark.slow
def test_it_skips_what_would_not_shrink_and_what_is_done(cluster: Cluster) -> None:
    SubjectFile(cluster, "/test/one block", BLOCK_BYTES)
    SubjectFile(cluster, "/test/thin", 3 * BLOCK_BYTES + 7).thin("--few-nodes").await_spread()
    with archiving(cluster, RS_3_2, "/", "--in-place") as job:
        assert {entry["path"]: entry["code"] for entry in job.finish()["skipped"]} == {
            "/.stripeline-in-place": "own",
            "/test/one block": "would_not_shrink",
            "/test/thin": "already_coded",
        }


@pytest.mark.slow
@pytest.mark.parametrize("step", ["parity_allocated", "thinning_checked", "thinned"])
def test_a_file_that_changes_during_the_job_keeps_its_replicas(cluster: Cluster, step: str) -> None:
    file = SubjectFile(cluster, "/test/file", 3 * BLOCK_BYTES - 100)
    with archiving(cluster, RS_3_2, file.path, "--in-place", faults=f"pause:{step}") as job:
        job.await_fault(f"pause:{step}")
        if step == "thinned":
            file.await_spread()
        cluster.hdfs.append(file.path, b"more")
        assert job.finish()["skipped"][0]["code"] == "changed"
    assert file.replication() == 3
    file.await_replicas(3)
    assert cluster.hdfs.read(file.path) == file.content + b"more"


@pytest.mark.slow
def test_a_crash_before_thinning_leaves_the_replicas(cluster: Cluster) -> None:
    files = [SubjectFile(cluster, f"/test/{s}", 4 * BLOCK_BYTES) for s in _STEPS_BEFORE_THINNING]
    for file, step in zip(files, _STEPS_BEFORE_THINNING, strict=True):
        with archiving(cluster, RS_3_2, file.path, "--in-place", faults=f"crash:{step}") as job:
            job.await_fault(f"crash:{step}")
    for file in files:
        assert file.replication() == 3
        assert all(len(block.replicas) == 3 for block in file.blocks())
    assert files[-1].has_record()
    assert files[-1].thin().is_spread()
    for file in files[:-1]:
        file.await_collected()
        assert cluster.hdfs.read(file.path) == file.content


@pytest.mark.slow
@pytest.mark.parametrize("removed", ["/job", ""], ids=["marker", "record"])
def test_a_dead_job_that_is_cleared_while_watched_is_no_live_one(
    cluster: Cluster, removed: str
) -> None:
    """The first file only holds the job, so that the guard does not come before the test."""
    hdfs = cluster.hdfs
    first, file = (SubjectFile(cluster, f"/test/{name}", 3 * BLOCK_BYTES) for name in "ab")
    words = ["/test", "--in-place", "--jobs=1"]
    with archiving(cluster, RS_3_2, *words, faults="pause:settled") as job:
        job.await_fault("pause:settled")
        with archiving(cluster, RS_3_2, file.path, "--in-place", faults="crash:recorded") as dead:
            dead.await_fault("crash:recorded")
        marker_id = hdfs.status(f"{file.record}/job")["fileId"]
        look = f"cmd=getfileinfo\tsrc=/.reserved/.inodes/{marker_id}\t"
        log = cluster.namenode.log_from_now()
        job.resume()
        wait_for("the job to watch the marker", lambda: look in log.text())
        assert hdfs.status(f"{file.record}/job")["fileId"] == marker_id
        hdfs.delete(file.record + removed)
        assert job.finish()["archived"] == [{"path": first.path}, {"path": file.path}]
    assert file.is_spread()


@pytest.mark.slow
def test_a_second_job_leaves_a_file_to_the_first(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 3 * BLOCK_BYTES)
    with archiving(cluster, RS_3_2, file.path, "--in-place", faults="pause:parity_made") as first:
        first.await_fault("pause:parity_made")
        with archiving(cluster, RS_3_2, file.path, "--in-place") as second:
            assert second.finish()["skipped"][0]["code"] == "busy"
        assert first.finish()["archived"] == [{"path": file.path}]
    assert file.is_spread()


@pytest.mark.slow
def test_it_goes_around_a_node_without_a_helper(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 12 * BLOCK_BYTES)
    cluster.helpers[0].process.kill()
    assert file.thin().is_spread()
    assert all(block.holders[0] != 0 for stripe in file.stripes() for block in stripe)


@pytest.mark.slow
def test_parity_is_no_more_readable_than_its_file(cluster: Cluster) -> None:
    hdfs = cluster.hdfs
    file = SubjectFile(cluster, "/test/folder/file", 3 * BLOCK_BYTES)
    hdfs.change(file.path, "SETOWNER", owner="owner")
    hdfs.change(file.path, "SETPERMISSION", permission="600")
    file.thin()

    def readers() -> list[str]:
        def can_read(user: str, name: str) -> bool:
            words = ["-test", "-r", f"{file.record}/{name}"]
            command = hdfs.tool_command("dfs", *words, jvm_option=f"-DHADOOP_USER_NAME={user}")
            return subprocess.run(command, check=False).returncode == 0

        users = ("owner", "other")
        return [f"{u} {n}" for u in users for n in ("parity", "manifest") if can_read(u, n)]

    assert readers() == ["owner parity", "owner manifest"]
    hdfs.change(file.path, "SETPERMISSION", permission="644")
    await_passes(cluster, 1)
    assert len(readers()) == 4
    hdfs.change("/test", "SETPERMISSION", permission="700")
    await_passes(cluster, 1)
    assert readers() == []


@pytest.mark.slow
def test_a_chained_directory_gets_rings_that_span_racks(cluster: Cluster, tmp_path: Path) -> None:
    hdfs = cluster.hdfs
    hdfs.change("/test/below", "MKDIRS")
    with running_job(cluster, "chained", "/test", "--policy=RS-4-2") as job:
        assert job.finish()["chained"]
    local = tmp_path / "file"
    local.write_bytes(content_of("chained", 16 * BLOCK_BYTES))
    shell = [java_program(), *QUICK_JVM, "-cp", hdfs.classpath(stock=False), TOOLS["dfs"]]
    capture([*shell, f"-Ddfs.blocksize={BLOCK_BYTES}", "-put", local, "/test/below"])

    def if_reported() -> list[set[int]] | None:
        nodes = [{r.node for r in block.replicas} for block in hdfs.blocks("/test/below/file")]
        return nodes if all(len(each) == 3 for each in nodes) else None

    blocks = wait_for("three replicas of each block", if_reported)
    assert all(len(set(map(cluster.layout.rack, nodes))) >= 2 for nodes in blocks)
    # In a ring of four, each node has three of the four blocks. HDFS refuses three in one rack.
    counts = [Counter(n for nodes in blocks[i : i + 4] for n in nodes) for i in range(0, 16, 4)]
    assert all(sum(count >= 2 for count in each.values()) >= 4 for each in counts)
    assert any(sorted(each.values()) == [3, 3, 3, 3] for each in counts)
    assert hdfs.read("/test/below/file") == local.read_bytes()
