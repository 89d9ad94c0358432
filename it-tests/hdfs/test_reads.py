"""Degraded reads by unchanged programs, while the NameNode still lists the dead."""

import os
import random
import signal
import subprocess
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_6_3, BlockGroup
from launcher.cluster.process import open_descriptors
from launcher.cluster.reader import running_reader
from launcher.errors import LauncherError
from launcher.toolchain.hadoop import QUICK_JVM
from launcher.units import MIB
from launcher.waiting import wait_for
from support.files import content_of, write_group
from support.losses import repairs_held_back
from support.reads import assert_pipelined, assert_reads
from support.tally import Tally, helper_total

pytestmark = pytest.mark.hadoop

_PATH = "/test/file"
_CONTENT = content_of(_PATH, 13 * MIB + 5)


@pytest.fixture
def group(cluster: Cluster) -> Iterator[BlockGroup]:
    """It has lost block 0."""
    group = write_group(cluster, _PATH, RS_6_3, _CONTENT)
    with repairs_held_back(cluster):
        cluster.block_files(group, 0).remove()
        wait_for("the loss to be known", lambda: 0 not in cluster.hdfs.group(_PATH).holders)
        yield group
        for datanode in cluster.datanodes:
            datanode.process.send(signal.SIGCONT)


def test_the_shaded_client_reads_around_lost_killed_and_frozen_blocks(
    cluster: Cluster, group: BlockGroup, record: Callable[[str], None]
) -> None:
    counted = cluster.coordinator.status()["reads"]["pipelined"]
    with running_reader(cluster, cluster.hdfs.classpath(stock=False, shaded=True)) as reader:
        reader.open(_PATH)
        tally = Tally(cluster)
        assert_pipelined(reader, _CONTENT, 6 * MIB + 7, 100_000)
        assert tally.activity("ReadBlockOpNumOps") == [0]

        assert_reads(reader, _CONTENT, 2 * MIB, 10)  # This leaves a pooled connection.
        cluster.datanodes[group.holders[1]].process.kill()
        cluster.datanodes[group.holders[2]].process.send(signal.SIGSTOP)
        assert_pipelined(reader, _CONTENT, 2 * MIB, MIB)
        assert_pipelined(reader, _CONTENT, MIB, MIB)
        record(f"a later read of the frozen block: {reader.read(2 * MIB, MIB).seconds:.3f} s")
        scan = reader.scan(_PATH)
        assert scan.crc32 == zlib.crc32(_CONTENT)
        record(f"a later scan, for which stock would wait 60 s: {scan.seconds:.3f} s")
        seeded = random.Random(1)
        for _ in range(20):
            assert_reads(reader, _CONTENT, seeded.randrange(10 * MIB), seeded.randrange(3 * MIB))
        pipelined = counted + reader.count("pipelined")
    wait_for("status", lambda: cluster.coordinator.status()["reads"]["pipelined"] >= pipelined)


def test_cat_writes_a_range_of_a_lost_block(cluster: Cluster, group: BlockGroup) -> None:
    def cat(*options: str) -> subprocess.CompletedProcess[bytes]:
        script = [paths.ROOT / "scripts/cluster", "--dir", cluster.layout.directory, "stripeline"]
        command = [*script, "cat", f"hdfs://{group.path}", *options]
        return subprocess.run(command, capture_output=True, check=False)

    before = helper_total(cluster, "reads_total", outcome="pipelined")
    assert cat("--offset=6MiB", "--length=1000").stdout == _CONTENT[6 * MIB :][:1000]
    assert helper_total(cluster, "reads_total", outcome="pipelined") == before + 1
    assert cat().stdout == _CONTENT
    assert helper_total(cluster, "reads_total", outcome="pipelined") == before + 4
    past = cat("--offset=13MiB", "--length=6")
    assert (past.returncode, past.stdout) == (1, b"")
    assert b"passes the end" in past.stderr


@pytest.mark.usefixtures("group")
@pytest.mark.thorough
def test_without_its_library_the_client_reads_as_stock(cluster: Cluster, tmp_path: Path) -> None:
    bare = tmp_path / "bare.jar"
    with zipfile.ZipFile(paths.PLUGIN_JAR) as whole, zipfile.ZipFile(bare, "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, b"no library" if name.endswith(".so") else whole.read(name))
    classpath = cluster.hdfs.classpath(stock=False).replace(str(paths.PLUGIN_JAR), str(bare))
    with running_reader(cluster, classpath) as reader:
        for offset in range(3):
            reader.open(_PATH)
            assert_reads(reader, _CONTENT, offset, 1000)
        assert (reader.count("fell_back.no_library"), reader.count("pipelined")) == (1, 0)


@pytest.mark.slow
@pytest.mark.usefixtures("group")
def test_hadoop_19341_ten_thousand_streams_leave_nothing_behind(
    cluster: Cluster, record: Callable[[str], None]
) -> None:
    fixed_heap = [*QUICK_JVM, "-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"]
    with running_reader(cluster, cluster.hdfs.classpath(stock=False), fixed_heap) as reader:

        def churn(streams: int) -> tuple[int, int, int]:
            """Then the resident MiB, descriptors and threads."""
            for number in range(streams):
                reader.open(_PATH)
                assert_reads(reader, _CONTENT, MIB - 1000, 1000 + number % 2)
                if number % 10 == 0:
                    with pytest.raises(LauncherError, match="EOFException"):
                        reader.read(len(_CONTENT) - 10, 20)
            reader.collect_garbage()
            process = Path(f"/proc/{reader.process.pid}")
            pages = int((process / "statm").read_text().split()[1])
            resident = pages * os.sysconf("SC_PAGE_SIZE") // MIB
            threads = len(list((process / "task").iterdir()))
            return resident, open_descriptors(reader.process.pid), threads

        early, late = churn(2000), churn(8000)
        record(f"MiB, descriptors and threads after 2,000 streams: {early}; 10,000: {late}")
        assert reader.count("pipelined") > 9900
        for before, after, slack in zip(early, late, (16, 10, 4), strict=True):
            assert after <= before + slack
