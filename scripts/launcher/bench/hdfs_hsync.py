"""The `hdfs-hsync` scenarios: a log of 4 KiB records, each followed by `hsync`.

The stock client and ours take turns in one warm JVM. A run's `seconds` includes the close.
"""

import os
import time
from functools import partial
from statistics import median, quantiles

from launcher.bench.hdfs_repair import ONE_GROUP_CLUSTER
from launcher.bench.meter import Meter
from launcher.bench.report import Report, Run, measure
from launcher.cluster.cluster import running_cluster
from launcher.cluster.hdfs_client import RS_6_3
from launcher.cluster.writer import Writer, run_tool, running_writer
from launcher.errors import LauncherError
from launcher.hosts.testbed import one_rack
from launcher.toolchain.hadoop import FULL_SPEED_JVM
from launcher.units import KIB, MIB

_FOLDER = "/bench"
_WRITE_BYTES = 4 * KIB
_MBIT = 1000


def _run(writer: Writer, meter: Meter, content: bytes, block_bytes: int, name: str) -> Run:
    path, is_ours = f"{_FOLDER}/{name}", name == "stripeline"
    folded = writer.count("writes.folded")
    writer.create(path, block_bytes, replicated=not is_ours)
    os.sync()
    before = meter.read()
    seconds = writer.sync_each(content, _WRITE_BYTES)
    start = time.monotonic()
    writer.do("close")
    closing, usage = time.monotonic() - start, meter.read() - before
    groups = -(-len(content) // (RS_6_3.data_units * block_bytes))
    if writer.count("writes.folded") - folded != groups * is_ours:
        raise LauncherError(f"helpers did not encode exactly the {groups} groups of our file")
    extras = {
        "p50_ms": 1000 * median(seconds),
        "p99_ms": 1000 * quantiles(seconds, n=100, method="inclusive")[98],
        "iops": len(seconds) / sum(seconds),
        "first_ms": 1000 * seconds[0],
        "close_ms": 1000 * closing,
        "stored_bytes": int(writer.do("space", path)),
    }
    return Run(sum(seconds) + closing, usage, writer.read(path, stock=True) == content, extras)


def _compare(block_bytes: int, file_bytes: int, runs: int) -> Report:
    spec = ONE_GROUP_CLUSTER
    with (
        one_rack(spec.datanodes, _MBIT) as bed,
        running_cluster(bed.directory / "cluster", spec, bed.hosts) as cluster,
        running_writer(cluster, FULL_SPEED_JVM) as writer,
    ):
        cluster.hdfs.make_directory(_FOLDER, RS_6_3)
        run_tool(cluster, "writable", _FOLDER)
        meter = Meter(bed.network, cluster.services, clients=[writer.process.pid])
        run = partial(_run, writer, meter, os.urandom(file_bytes), block_bytes)
        setup = {
            "code": RS_6_3.name,
            "block_bytes": block_bytes,
            "writes": file_bytes // _WRITE_BYTES,
            "hadoop": spec.hadoop,
            **bed.setup,
            "replicated": "the stock client, with three replicas",
            "cache": "nothing is read",
            "cpu": "the client and all daemons",
        }
        variants = {name: partial(run, name) for name in ("replicated", "stripeline")}
        return measure(variants, setup, runs, warm_ups=6)


def hdfs_hsync(runs: int) -> Report:
    return _compare(128 * MIB, 12 * MIB, runs)


def hdfs_hsync_groups(runs: int) -> Report:
    """Groups are so small that helpers encode them beside the writes."""
    return _compare(MIB, 18 * MIB, runs)


SCENARIOS = {"hdfs-hsync": hdfs_hsync, "hdfs-hsync-groups": hdfs_hsync_groups}
