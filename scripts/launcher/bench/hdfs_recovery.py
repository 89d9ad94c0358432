"""The scenarios that recover a whole DataNode on real HDFS.

The groups are written once. Each run starts a new cluster on a copy of the folders, without those
of the dead node, and the NameNode stays in safe mode until every JVM is ready.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from launcher.bench.direct import send_block
from launcher.bench.meter import Meter, Usage
from launcher.bench.node_loss import BLOCK_BYTES, DEAD_NODE, LIVE_NODES, NODES, PATH, NodeLoss
from launcher.bench.reading_client import READ_BYTES, READS_PER_SECOND, ReadingClient
from launcher.bench.report import Report, Run, Scenario, Variant, measure
from launcher.cluster.cluster import Cluster, scratch_directory
from launcher.cluster.hadoop_conf import JMX_CACHE_SECONDS
from launcher.cluster.hadoop_services import first_command_time
from launcher.cluster.hdfs_client import RS_6_3
from launcher.cluster.layout import Layout
from launcher.cluster.spec import Settings, Spec
from launcher.errors import LauncherError
from launcher.hosts.slow_disks import READ_AHEAD_KIB, slow_disks
from launcher.hosts.testbed import Testbed, one_rack
from launcher.signals import uninterrupted
from launcher.toolchain.hadoop import DEFAULT_VERSION, FULL_SPEED_JVM
from launcher.waiting import wait_for

_MBIT = 100
_DISK_REQUESTS_PER_SECOND = 50  # Few enough that the disks are the limit, not two shared cores.
# Requests of the read-ahead's size meet both limits at once, so larger ones gain nothing.
_DISK_BYTES_PER_SECOND = _DISK_REQUESTS_PER_SECOND * READ_AHEAD_KIB * 1024
_RECOVERY_SECONDS = 280  # Any longer, and the NameNode would repeat its commands.

HADOOP_TIMINGS: Settings = {
    # Hadoop's defaults, in place of the launcher's quicker ones.
    "dfs.heartbeat.interval": "3s",
    "dfs.namenode.heartbeat.recheck-interval": 300_000,
    "dfs.namenode.redundancy.interval.seconds": 3,
    "dfs.namenode.reconstruction.pending.timeout-sec": 300,
    # The background scan of all blocks would read during the runs.
    "dfs.datanode.scan.period.hours": -1,
}
_THROTTLES = ("max-streams", "max-streams-hard-limit", "work.multiplier.per.iteration")
_DEFAULT, RAISED_THROTTLES = (
    {f"dfs.namenode.replication.{key}": n for key, n in zip(_THROTTLES, values, strict=True)}
    for values in ((2, 4, 2), (100, 200, 50))
)


@dataclass(frozen=True)
class _Trial:
    """Each method that gives a Run is a variant."""

    bed: Testbed
    loss: NodeLoss

    def bound(self) -> Run:
        sender, receiver = (self.bed.hosts.nodes[node] for node in LIVE_NODES[:2])
        direct = send_block(self.bed.network, sender, receiver, self.loss.blocks[0].original)
        least = Usage(RS_6_3.data_units * len(self.loss.blocks) * BLOCK_BYTES, 0, 0, 0)
        seconds = self.loss.busiest_link_blocks() * direct.seconds
        return Run(seconds, least, direct.is_exact, {"direct_seconds": direct.seconds})

    def on_warm_caches(self, with_stripeline: bool, throttles: Settings) -> Run:
        with self._new_cluster(with_stripeline, throttles) as cluster:
            self.loss.restore_blocks(cluster)
            with running_in_safe_mode(cluster, DEAD_NODE):
                self.loss.warm_up_jvms(cluster)
                self.loss.load_into_page_cache()
                return self._recover(cluster, None)

    def on_slow_disks(self, with_stripeline: bool) -> Run:
        with ExitStack() as stack:
            cluster = stack.enter_context(self._new_cluster(with_stripeline, RAISED_THROTTLES))
            disks = stack.enter_context(
                slow_disks(_DISK_BYTES_PER_SECOND, _DISK_REQUESTS_PER_SECOND)
            )
            for node in LIVE_NODES:
                content = self.loss.written.datanodes[node].data_dir
                disks.add(cluster.datanodes[node].data_dir, content)
            stack.enter_context(running_in_safe_mode(cluster, DEAD_NODE))
            self.loss.warm_up_jvms(cluster)
            for service in cluster.running():
                disks.hold_to_limits(service.process.pid)
            client = ReadingClient(cluster.layout, PATH)
            stack.callback(client.process.kill)
            client.launch()
            client.await_warm()
            return self._recover(cluster, client)

    @contextmanager
    def _new_cluster(self, with_stripeline: bool, throttles: Settings) -> Iterator[Cluster]:
        """Not yet started, and without its blocks."""
        spec = Spec(
            datanodes=NODES,
            hadoop_settings={**HADOOP_TIMINGS, **throttles},
            with_stripeline=with_stripeline,
            private_redis=True,
            jvm_options=list(FULL_SPEED_JVM),
        )
        directory = self.bed.directory / "run"
        cluster = Cluster(
            Layout(directory, spec, self.loss.written.layout.base_port, self.bed.hosts)
        )
        self.loss.restore_names(cluster)
        cluster.prepare()
        yield cluster
        shutil.rmtree(directory)

    def _recover(self, cluster: Cluster, client: ReadingClient | None) -> Run:
        rebuilt = [block.files_in(cluster) for block in self.loss.blocks]
        logs = [cluster.datanodes[node].log_from_now() for node in LIVE_NODES]
        daemons = (service for service in cluster.running() if service != cluster.namenode)
        meter = Meter(self.bed.network, daemons, counts_programs=False)

        os.sync()
        before = meter.read()
        cluster.hdfs.tool("dfsadmin", "-safemode", "leave")
        wait_for(
            "the lost blocks to be finalized",
            lambda: all(files.exists() for files in rebuilt),
            timeout_seconds=_RECOVERY_SECONDS,
        )
        usage = meter.read() - before
        start = min(filter(None, map(first_command_time, logs)))
        end = max(files.finalized_time() for files in rebuilt)
        latencies = client.latencies(start, end) if client else {}

        if cluster.helpers:
            _check_that_stock_was_idle(cluster, len(rebuilt))
        return Run(end - start, usage, self.loss.is_rebuilt_exactly(cluster), latencies)


def hdfs_node(runs: int) -> Report:
    with _trial(NODES, 48, _MBIT) as (trial, setup):
        variants: dict[str, Variant] = {"bound": trial.bound}
        for suffix, throttles in (("", RAISED_THROTTLES), ("-default", _DEFAULT)):
            variants[f"stock{suffix}"] = partial(trial.on_warm_caches, False, throttles)
            variants[f"stripeline{suffix}"] = partial(trial.on_warm_caches, True, throttles)
        return measure(variants, {**setup, "default_throttles": _DEFAULT}, runs, warm_ups=0)


def hdfs_replace(runs: int) -> Report:
    with _trial(NODES - 1, 24, _MBIT) as (trial, setup):
        variants: dict[str, Variant] = {
            "bound": trial.bound,
            "stock": partial(trial.on_warm_caches, False, RAISED_THROTTLES),
            "stripeline": partial(trial.on_warm_caches, True, RAISED_THROTTLES),
        }
        return measure(variants, setup, runs, warm_ups=0)


def hdfs_node_disks(runs: int) -> Report:
    with _trial(NODES, 48, None) as (trial, setup):
        variants: dict[str, Variant] = {
            "stock": partial(trial.on_slow_disks, False),
            "stripeline": partial(trial.on_slow_disks, True),
        }
        setup |= {
            "disk_bytes_per_second": _DISK_BYTES_PER_SECOND,
            "disk_requests_per_second": _DISK_REQUESTS_PER_SECOND,
            "disks": f"ext4 on a loop device for each node, with {READ_AHEAD_KIB} KiB read-ahead",
            "client": f"stock, {READS_PER_SECOND} random reads of {READ_BYTES} bytes a second",
            "cache": "cold: each run mounts new disks",
        }
        return measure(variants, setup, runs, warm_ups=0)


@contextmanager
def _trial(
    datanodes: int, groups: int, mbit: float | None
) -> Iterator[tuple[_Trial, dict[str, Any]]]:
    """The groups lie on the first `datanodes` nodes. Any other node joins empty."""
    with scratch_directory("groups") as directory:
        loss = NodeLoss.write(directory, datanodes, groups)
        with one_rack(NODES, mbit) as bed:
            setup = {
                "code": RS_6_3.name,
                "block_bytes": BLOCK_BYTES,
                "groups": groups,
                "lost_blocks": len(loss.blocks),
                "hadoop": DEFAULT_VERSION,
                **bed.setup,
                "nodes": datanodes,
                "throttles": RAISED_THROTTLES,
                "timed": "from the first log line for a command to the last block's ctime",
                "stock": "decodes in pure Java, without libhadoop, and does not fsync",
                "cpu": "all DataNodes, helpers, the coordinator and its Redis",
            }
            yield _Trial(bed, loss), setup


@contextmanager
def running_in_safe_mode(cluster: Cluster, *dead_nodes: int) -> Iterator[None]:
    """Runs all but the dead nodes. The NameNode has every report, and has ordered nothing.

    By itself it would leave safe mode once it has k blocks of each group, and rebuild the rest.
    """
    dead = {each[n] for each in (cluster.datanodes, cluster.helpers) if each for n in dead_nodes}
    try:
        cluster.start(cluster.namenode)
        cluster.hdfs.tool("dfsadmin", "-safemode", "enter")
        cluster.start(*(service for service in cluster.stopped() if service not in dead))
        yield
    finally:
        with uninterrupted():
            # Nothing of theirs is kept, and a clean stop takes seconds.
            for datanode in cluster.datanodes:
                datanode.process.kill()
            cluster.down()


def _check_that_stock_was_idle(cluster: Cluster, blocks: int) -> None:
    datanodes = [cluster.datanodes[node] for node in LIVE_NODES]
    wait_for(
        "the plugins to end their tasks",
        lambda: not any(datanode.plugin()["UnfinishedTasks"] for datanode in datanodes),
    )
    time.sleep(JMX_CACHE_SECONDS)
    ours = sum(datanode.plugin()["RebuiltBlocks"] for datanode in datanodes)
    handed_over = sum(datanode.plugin()["StockTasks"] for datanode in datanodes)
    # Stock repair delivers each block through this operation, and Stripeline never does.
    stock_writes = sum(datanode.activity()["WriteBlockOpNumOps"] for datanode in datanodes)
    if ours != blocks or handed_over or stock_writes:
        raise LauncherError(
            f"Stripeline rebuilt {ours} of {blocks} blocks, and handed {handed_over} tasks to"
            f" stock, which wrote {stock_writes} blocks"
        )


SCENARIOS: dict[str, Scenario] = {
    "hdfs-node": hdfs_node,
    "hdfs-replace": hdfs_replace,
    "hdfs-node-disks": hdfs_node_disks,
}
