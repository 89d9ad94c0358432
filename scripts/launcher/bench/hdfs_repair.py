"""The `hdfs-repair` scenarios: one RS-6-3 block on real HDFS, with and without Stripeline.

Two clusters run on the same hosts, one a copy of the other, so that stock and Stripeline take turns
on the same block layout with warm JVMs. There are as many DataNodes as blocks. A run deletes one
block, which leaves the NameNode one target to choose: the node that now holds nothing.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from launcher.bench.direct import send_block
from launcher.bench.meter import Meter, Usage
from launcher.bench.report import Report, Run, Variant, measure, settle
from launcher.cluster.block_files import NOTICE_LOST_FILES
from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.hadoop_services import first_command_time
from launcher.cluster.hdfs_client import RS_6_3
from launcher.cluster.process import Log
from launcher.cluster.spec import Spec
from launcher.errors import LauncherError
from launcher.hosts.network import Network
from launcher.hosts.testbed import Testbed, one_rack
from launcher.shell import say
from launcher.toolchain.hadoop import FULL_SPEED_JVM
from launcher.units import MIB
from launcher.waiting import wait_for

_PATH = "/bench/file"
_BLOCK_BYTES = 64 * MIB
_LOST_INDEX = 0

ONE_GROUP_CLUSTER = Spec(
    datanodes=RS_6_3.data_units + RS_6_3.parity_units,
    private_redis=True,
    jvm_options=list(FULL_SPEED_JVM),
    hadoop_settings={
        # Hadoop's defaults, so that no node dies and no task is repeated in a slow run.
        "dfs.namenode.heartbeat.recheck-interval": 300_000,
        "dfs.namenode.reconstruction.pending.timeout-sec": 300,
        # The background scan of all blocks would read during the runs.
        "dfs.datanode.scan.period.hours": -1,
    },
)


def hdfs_repair(runs: int) -> Report:
    return _compare(ONE_GROUP_CLUSTER, runs, mbit=500, warm_ups=2)


def hdfs_repair_secure(runs: int) -> Report:
    return _compare(replace(ONE_GROUP_CLUSTER, secure=True), runs, mbit=500, warm_ups=2)


def hdfs_repair_unshaped(runs: int) -> Report:
    return _compare(ONE_GROUP_CLUSTER, runs, mbit=None, warm_ups=5)


def _compare(spec: Spec, runs: int, mbit: float | None, warm_ups: int) -> Report:
    with one_rack(spec.datanodes, mbit) as bed, _twin_clusters(bed, spec) as (stock, ours):
        group = stock.hdfs.complete_group(_PATH, RS_6_3)
        original = stock.block_files(group, _LOST_INDEX).digests()
        target = group.holders[_LOST_INDEX]
        variants: dict[str, Variant] = {}
        if mbit:
            hosts = (bed.hosts.nodes[group.holders[1]], bed.hosts.nodes[target])
            variants["direct"] = partial(
                send_block, bed.network, *hosts, stock.block_files(group, 1)
            )
        for name, cluster in (("stock", stock), ("stripeline", ours)):
            cluster.restart(cluster.datanodes[target], settings=NOTICE_LOST_FILES)
            variants[name] = partial(_rebuild, bed.network, cluster, original)
        setup = {
            "code": RS_6_3.name,
            "block_bytes": _BLOCK_BYTES,
            "hadoop": spec.hadoop,
            **bed.setup,
            "timed": "from the DataNode's log line for the command to the finalized file's ctime",
            "stock": "decodes in pure Java, without libhadoop, and does not fsync",
            "cpu": "all DataNodes, helpers, the coordinator and its Redis",
        }
        if spec.secure:
            setup["security"] = (
                "Kerberos and block tokens; stock has SASL privacy with AES, Stripeline has TLS,"
                " and direct is in the clear"
            )
        return measure(variants, setup, runs, warm_ups)


@contextmanager
def _twin_clusters(bed: Testbed, spec: Spec) -> Iterator[tuple[Cluster, Cluster]]:
    stock_dir, our_dir = bed.directory / "stock", bed.directory / "stripeline"
    say("Starting stock HDFS and writing the file")
    with running_cluster(stock_dir, replace(spec, with_stripeline=False), bed.hosts) as stock:
        stock.hdfs.make_directory("/bench", RS_6_3)
        stock.hdfs.write(_PATH, os.urandom(RS_6_3.data_units * _BLOCK_BYTES))
        stock.hdfs.complete_group(_PATH, RS_6_3)
        say("Starting a copy of it with Stripeline")
        # The cluster is idle, and its edit log is synced.
        for folder in [stock.namenode.name_dir, *(node.data_dir for node in stock.datanodes)]:
            shutil.copytree(folder, our_dir / folder.relative_to(stock_dir))
        with running_cluster(our_dir, spec, bed.hosts) as ours:
            yield stock, ours


def _rebuild(network: Network, cluster: Cluster, original: tuple[str, str]) -> Run:
    group = cluster.hdfs.complete_group(_PATH, RS_6_3)
    target = cluster.datanodes[group.holders[_LOST_INDEX]]
    files = cluster.block_files(group, _LOST_INDEX)
    meter = Meter(network, (service for service in cluster.services if service != cluster.namenode))
    log = target.log_from_now()

    settle(cluster.block_files(group, index) for index in group.holders)
    before = meter.read()
    files.remove()
    commanded, before = _await_command(log, meter, before)
    wait_for("the block to be finalized", files.exists, poll_seconds=0.01)
    usage = meter.read() - before

    if cluster.helpers and target.plugin()["StockTasks"]:
        raise LauncherError(f"Stripeline handed the repair to stock:\n{log.tail()}")
    return Run(files.finalized_time() - commanded, usage, files.digests() == original)


def _await_command(log: Log, meter: Meter, earlier: Usage) -> tuple[float, Usage]:
    """When the command came, and the last reading from before then, so idle time is not billed."""

    def look() -> float | None:
        nonlocal earlier
        reading = meter.read()
        commanded = first_command_time(log)
        if not commanded:
            earlier = reading
        return commanded

    commanded = wait_for("the NameNode's command", look, poll_seconds=0.05)
    return commanded, earlier


SCENARIOS = {
    "hdfs-repair": hdfs_repair,
    "hdfs-repair-secure": hdfs_repair_secure,
    "hdfs-repair-unshaped": hdfs_repair_unshaped,
}
