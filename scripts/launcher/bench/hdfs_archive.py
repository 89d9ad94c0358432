"""The `hdfs-archive` scenarios: replicated files become RS-6-3, by a copy and by Stripeline.

In each round, copiers on DataNodes write new files, so each has a replica of its own files at hand.
Stock copies them into a coded directory, and Stripeline then archives them where they are. The two
results must have the same block files.
"""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from launcher.bench.direct import send_block
from launcher.bench.hdfs_repair import ONE_GROUP_CLUSTER
from launcher.bench.meter import Meter, Usage
from launcher.bench.report import Report, Run, measure
from launcher.cluster.block_files import BlockFiles
from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.hdfs_client import RS_6_3, BlockGroup
from launcher.cluster.scripted_client import ScriptedClient, running_program
from launcher.cluster.spec import Host
from launcher.errors import LauncherError
from launcher.hosts.testbed import Testbed, one_rack
from launcher.toolchain.hadoop import FULL_SPEED_JVM
from launcher.units import MIB
from launcher.waiting import wait_for

_PROGRAM = Path(__file__).with_name("Converter.java")
_NODES, _MBIT = 10, 200
_BLOCK_BYTES = 32 * MIB
_SOURCES, _COPIES = "/bench/sources", "/bench/copies"
_GROWTH = (RS_6_3.data_units + RS_6_3.parity_units) / RS_6_3.data_units


class _Converter(ScriptedClient):
    def write(self, name: int, mebibytes: int) -> None:
        self._ask("write", f"{_SOURCES}/{name}", mebibytes)

    def copy(self, name: int) -> None:
        self._ask("copy", f"{_SOURCES}/{name}", f"{_COPIES}/{name}")

    def archive(self) -> None:
        self._ask(
            "archive", _SOURCES, "--policy", RS_6_3.name, "--older-than=0", "--yes", "--quiet"
        )


@dataclass(frozen=True)
class _Bench:
    bed: Testbed
    cluster: Cluster
    copiers: list[_Converter]
    job: _Converter
    files: int
    mebibytes: int

    def bound(self) -> Run:
        file = self.bed.directory / "block"
        file.write_bytes(os.urandom(_BLOCK_BYTES))
        sender, receiver = self.bed.hosts.nodes[:2]
        direct = send_block(self.bed.network, sender, receiver, BlockFiles(file, file))
        coded_bytes = int(_GROWTH * self.files * self.mebibytes * MIB)
        seconds = coded_bytes / _NODES / _BLOCK_BYTES * direct.seconds
        return Run(seconds, Usage(coded_bytes, 0, 0, 0), direct.is_exact)

    def stock(self) -> Run:
        self.cluster.hdfs.delete("/bench")
        wait_for("the last round's blocks to go", lambda: not self._block_files())
        self.cluster.hdfs.make_directory(_COPIES, RS_6_3)
        self._on_copiers(lambda copier, name: copier.write(name, self.mebibytes))
        return self._timed(lambda: self._on_copiers(_Converter.copy))

    def stripeline(self) -> Run:
        stored = self._stored_by_helpers()
        run = self._timed(self.job.archive)
        ours, stocks = self._digests(_SOURCES), self._digests(_COPIES)
        if self._stored_by_helpers() - stored != len(stocks):
            raise LauncherError("helpers did not store every block")
        return replace(run, is_exact=ours == stocks)

    def _on_copiers(self, work: Callable[[_Converter, int], None]) -> None:
        def take_turns(number: int) -> None:
            for name in range(number, self.files, len(self.copiers)):
                work(self.copiers[number], name)

        with ThreadPoolExecutor(len(self.copiers)) as pool:
            list(pool.map(take_turns, range(len(self.copiers))))

    def _timed(self, work: Callable[[], None]) -> Run:
        clients = [client.process.pid for client in (*self.copiers, self.job)]
        meter = Meter(self.bed.network, self.cluster.services, clients=clients)
        os.sync()
        for file in self._block_files("blk_[0-9]*"):
            file.read_bytes()
        before, start = meter.read(), time.monotonic()
        work()
        return Run(time.monotonic() - start, meter.read() - before, is_exact=True)

    def _block_files(self, pattern: str = "blk_*") -> list[Path]:
        folders = (datanode.data_dir for datanode in self.cluster.datanodes)
        found = ((folder, names) for top in folders for folder, _, names in os.walk(top))
        return [
            Path(folder, name)
            for folder, names in found
            for name in names
            if Path(name).match(pattern)
        ]

    def _stored_by_helpers(self) -> float:
        return sum(helper.metric("archive_blocks_total") for helper in self.cluster.helpers)

    def _digests(self, folder: str) -> list[tuple[str, str]]:
        def whole_groups() -> list[BlockGroup] | None:
            groups = self.cluster.hdfs.groups(folder)
            whole = all(sorted(each.holders) == RS_6_3.indices(each.data_bytes) for each in groups)
            return groups if whole else None

        groups = wait_for(f"every block of {folder}", whole_groups)
        return [
            self.cluster.block_files(group, index).digests()
            for group in groups
            for index in sorted(group.holders)
        ]


def hdfs_archive(runs: int) -> Report:
    with _bench(files=1, mebibytes=384) as (bench, setup):
        variants = {"stock": bench.stock, "stripeline": bench.stripeline}
        return measure(variants, setup, runs, warm_ups=1)


def hdfs_archive_many(runs: int) -> Report:
    with _bench(files=20, mebibytes=96) as (bench, setup):
        variants = {"bound": bench.bound, "stock": bench.stock, "stripeline": bench.stripeline}
        # All JVMs share the cores, and their compilers are still busy in the second round.
        return measure(variants, setup, runs, warm_ups=2)


@contextmanager
def _bench(files: int, mebibytes: int) -> Iterator[tuple[_Bench, dict[str, Any]]]:
    settings = {**ONE_GROUP_CLUSTER.hadoop_settings, "dfs.blocksize": _BLOCK_BYTES}
    spec = replace(ONE_GROUP_CLUSTER, datanodes=_NODES, hadoop_settings=settings)
    with ExitStack() as stack:
        bed = stack.enter_context(one_rack(_NODES, _MBIT))
        cluster = stack.enter_context(running_cluster(bed.directory / "cluster", spec, bed.hosts))

        def start(host: Host, *, stock: bool) -> _Converter:
            classpath = cluster.hdfs.classpath(stock=stock)
            return _Converter(
                stack.enter_context(
                    running_program(cluster, host, _PROGRAM, classpath, FULL_SPEED_JVM)
                )
            )

        copiers = [start(host, stock=True) for host in bed.hosts.nodes[:files]]
        setup = {
            "code": RS_6_3.name,
            "files": files,
            "file_bytes": mebibytes * MIB,
            "block_bytes": _BLOCK_BYTES,
            "hadoop": spec.hadoop,
            **bed.setup,
            "timed": "in warm JVMs; Stripeline's time includes its checks, fsync and the swap",
            "stock": "only copies, from local replicas, in pure Java and with no fsync",
            "cpu": "the copiers, the job and all daemons",
        }
        yield (
            _Bench(bed, cluster, copiers, start(bed.hosts.master, stock=False), files, mebibytes),
            setup,
        )


SCENARIOS = {"hdfs-archive": hdfs_archive, "hdfs-archive-many": hdfs_archive_many}
