"""The `hdfs-read` scenarios: reads of an RS-6-3 file that is whole, or has lost its first block.

A stock client and ours, each in a warm JVM, take turns on one cluster. It stays in safe mode, so
that the block stays lost. A run's `seconds` is the median of its reads.
"""

import os
import random
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import median, quantiles

from launcher.bench.hdfs_repair import ONE_GROUP_CLUSTER
from launcher.bench.meter import Meter
from launcher.bench.report import Report, Run, Variant, measure, settle
from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.hdfs_client import RS_6_3
from launcher.cluster.reader import Reader, running_reader
from launcher.errors import LauncherError
from launcher.hosts.testbed import one_rack
from launcher.shell import say
from launcher.toolchain.hadoop import FULL_SPEED_JVM
from launcher.units import MIB
from launcher.waiting import wait_for

_WHOLE, _DEGRADED = "/bench/whole", "/bench/degraded"
_BLOCK_BYTES = 32 * MIB
_STRIPE_BYTES = RS_6_3.data_units * RS_6_3.cell_bytes
_SMALL_BYTES = 64 * 1024


@dataclass(frozen=True)
class _Bench:
    content: bytes
    stock: Reader
    ours: Reader
    meters: dict[Reader, Meter]

    def ranges(self, reader: Reader, path: str, length: int, count: int) -> Variant:
        """Every variant reads the same ranges of block 0 in the same round."""
        seeded = random.Random(1)

        def run() -> Run:
            stripes, places = _BLOCK_BYTES // RS_6_3.cell_bytes, RS_6_3.cell_bytes // length
            offsets = [
                seeded.randrange(stripes) * _STRIPE_BYTES + seeded.randrange(places) * length
                for _ in range(count)
            ]
            reader.open(path)
            pipelined = reader.count("pipelined")
            before = self.meters[reader].read()
            reads = [reader.read(offset, length) for offset in offsets]
            usage = self.meters[reader].read() - before
            pipelined = reader.count("pipelined") - pipelined
            if pipelined and (reader is self.stock or path == _WHOLE):
                raise LauncherError(f"{pipelined} reads of a baseline were pipelined")
            expected = [zlib.crc32(self.content[offset : offset + length]) for offset in offsets]
            seconds = [read.seconds for read in reads]
            extras = {
                "p50_ms": 1000 * median(seconds),
                "p99_ms": 1000 * quantiles(seconds, n=100, method="inclusive")[98],
                "iops": count / sum(seconds),
                "pipelined_share": pipelined / count,
            }
            return Run(median(seconds), usage, [read.crc32 for read in reads] == expected, extras)

        return run

    def scan(self, reader: Reader, path: str) -> Run:
        before = self.meters[reader].read()
        read = reader.scan(path)
        usage = self.meters[reader].read() - before
        return Run(read.seconds, usage, read.crc32 == zlib.crc32(self.content))


def hdfs_read(runs: int) -> Report:
    count = 50

    def variants(bench: _Bench) -> dict[str, Variant]:
        return {
            "healthy": bench.ranges(bench.stock, _WHOLE, MIB, count),
            "stock": bench.ranges(bench.stock, _DEGRADED, MIB, count),
            "stripeline": bench.ranges(bench.ours, _DEGRADED, MIB, count),
            "stripeline-healthy": bench.ranges(bench.ours, _WHOLE, MIB, count),
        }

    return _compare(variants, f"{count} reads of 1 MiB in a run", runs, mbit=500, warm_ups=2)


def hdfs_read_unshaped(runs: int) -> Report:
    count = 300

    def variants(bench: _Bench) -> dict[str, Variant]:
        return {
            f"{name}{suffix}": bench.ranges(reader, path, length, count)
            for suffix, length in (("", MIB), ("-64k", _SMALL_BYTES))
            for name, reader, path in (
                ("healthy", bench.stock, _WHOLE),
                ("stock", bench.stock, _DEGRADED),
                ("stripeline", bench.ours, _DEGRADED),
            )
        }

    reads = f"{count} reads of 1 MiB, or of 64 KiB, in a run"
    return _compare(variants, reads, runs, mbit=None, warm_ups=5)


def hdfs_read_whole(runs: int) -> Report:
    def variants(bench: _Bench) -> dict[str, Variant]:
        return {
            "healthy": partial(bench.scan, bench.stock, _WHOLE),
            "stock": partial(bench.scan, bench.stock, _DEGRADED),
            "stripeline": partial(bench.scan, bench.ours, _DEGRADED),
            "stripeline-healthy": partial(bench.scan, bench.ours, _WHOLE),
        }

    return _compare(variants, "the whole file, from open to close", runs, mbit=500, warm_ups=1)


def _compare(
    variants: Callable[[_Bench], dict[str, Variant]],
    reads: str,
    runs: int,
    mbit: float | None,
    warm_ups: int,
) -> Report:
    spec = ONE_GROUP_CLUSTER
    content = os.urandom(RS_6_3.data_units * _BLOCK_BYTES)
    with (
        one_rack(spec.datanodes, mbit) as bed,
        running_cluster(bed.directory / "cluster", spec, bed.hosts) as cluster,
        _reader(cluster, stock=True) as stock,
        _reader(cluster, stock=False) as ours,
    ):
        _write_files(cluster, content)
        meters = {
            reader: Meter(bed.network, cluster.services, clients=[reader.process.pid])
            for reader in (stock, ours)
        }
        setup = {
            "code": RS_6_3.name,
            "block_bytes": _BLOCK_BYTES,
            "hadoop": spec.hadoop,
            **bed.setup,
            "timed": f"{reads}; bytes and CPU are a whole run's",
            "healthy": "the stock client on the file that has lost nothing",
            "stock": "decodes in pure Java, without libhadoop",
            "cpu": "the client and all daemons",
        }
        return measure(variants(_Bench(content, stock, ours, meters)), setup, runs, warm_ups)


@contextmanager
def _reader(cluster: Cluster, *, stock: bool) -> Iterator[Reader]:
    with running_reader(cluster, cluster.hdfs.classpath(stock=stock), FULL_SPEED_JVM) as reader:
        yield reader


def _write_files(cluster: Cluster, content: bytes) -> None:
    say("Writing the files")
    hdfs = cluster.hdfs
    hdfs.make_directory("/bench", RS_6_3)
    for path in (_WHOLE, _DEGRADED):
        hdfs.write(path, content)
    groups = [hdfs.complete_group(path, RS_6_3) for path in (_WHOLE, _DEGRADED)]
    settle(cluster.block_files(group, index) for group in groups for index in group.holders)
    hdfs.tool("dfsadmin", "-safemode", "enter")
    holder = cluster.datanodes[groups[1].holders[0]]
    cluster.block_files(groups[1], 0).remove()
    cluster.restart(holder)
    wait_for("the NameNode to learn of the loss", lambda: 0 not in hdfs.group(_DEGRADED).holders)


SCENARIOS = {
    "hdfs-read": hdfs_read,
    "hdfs-read-unshaped": hdfs_read_unshaped,
    "hdfs-read-whole": hdfs_read_whole,
}
