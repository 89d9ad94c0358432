"""Starts a real HDFS on this machine, kills a node, and shows Stripeline rebuilding its block."""

import hashlib
import os
import time
from argparse import ArgumentParser

from launcher.cluster.class_archive import prepare_hadoop
from launcher.cluster.cluster import Cluster, running_cluster, scratch_directory
from launcher.cluster.hdfs_client import RS_6_3, BlockGroup
from launcher.cluster.spec import Spec
from launcher.commands.arguments import add_hadoop_option
from launcher.errors import LauncherError
from launcher.toolchain.build import build_product
from launcher.units import MIB
from launcher.waiting import wait_for

_PATH = "/demo/file"
_BLOCK_BYTES = 16 * MIB
_BANDWIDTH = "4MB"
_LOST_INDEX = 2
_BAR_WIDTH = 32


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(prog="scripts/demo", description=__doc__)
    add_hadoop_option(parser)
    version = parser.parse_args(arguments).hadoop
    build_product()
    prepare_hadoop(version)
    spec = Spec(hadoop=version, helper_settings={"bandwidth": _BANDWIDTH}, private_redis=True)
    _step(f"Starting unmodified Hadoop {version}: a NameNode and {spec.datanodes} DataNodes")
    _note("Each DataNode has the Stripeline plugin, and a helper beside it.")
    with scratch_directory("demo") as directory, running_cluster(directory, spec) as cluster:
        try:
            _show_repair(cluster)
        finally:
            _step("Stopping the cluster and removing its files")
    _note("Done. For a cluster that stays up: scripts/cluster --dir build/mine up")
    return 0


def _show_repair(cluster: Cluster) -> None:
    content = os.urandom(RS_6_3.data_units * _BLOCK_BYTES)
    _step(f"Writing {len(content) // MIB} MiB to {_PATH} as {RS_6_3.name}")
    cluster.hdfs.make_directory("/demo", RS_6_3)
    cluster.hdfs.write(_PATH, content)
    group = cluster.hdfs.complete_group(_PATH, RS_6_3)
    for index, node in sorted(group.holders.items()):
        kind = "data" if index < RS_6_3.data_units else "parity"
        _note(f"block {index} ({kind}) is on {cluster.datanodes[node].name}")
    lost_digests = cluster.block_files(group, _LOST_INDEX).digests()

    victim = group.holders[_LOST_INDEX]
    _step(f"Killing {cluster.datanodes[victim].name} and its helper, and so block {_LOST_INDEX}")
    cluster.datanodes[victim].process.kill()
    cluster.helpers[victim].process.kill()
    _note("The NameNode takes about 12 s to notice, and then orders a repair.")
    _note(f"Links are capped at {_BANDWIDTH}/s so that there is something to watch.")
    repaired = _watch_repair(cluster, victim)
    _explain_traffic(cluster, repaired)
    _prove(cluster, repaired, lost_digests, content)


def _watch_repair(cluster: Cluster, victim: int) -> BlockGroup:
    shown: set[float] = set()
    started = time.monotonic()

    def show(helper: str, share: float) -> None:
        if share not in shown:
            shown.add(share)
            bar = ("#" * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
            _note(f"{helper}  [{bar}] {share:4.0%}")

    def show_progress() -> BlockGroup | None:
        for repair in cluster.coordinator.status()["running"]:
            show(repair["helper"], repair["done_bytes"] / max(repair["total_bytes"], 1))
        group = cluster.hdfs.group(_PATH)
        return group if group.holders.get(_LOST_INDEX, victim) != victim else None

    group = wait_for("the block to be rebuilt", show_progress, poll_seconds=0.25)
    show(cluster.helpers[group.holders[_LOST_INDEX]].name, 1)
    holder = cluster.datanodes[group.holders[_LOST_INDEX]].name
    _note(f"Block {_LOST_INDEX} is back, on {holder}, {time.monotonic() - started:.0f} s later.")
    return group


def _explain_traffic(cluster: Cluster, group: BlockGroup) -> None:
    target = cluster.helpers[group.holders[_LOST_INDEX]]
    received_mib = target.metric("network_bytes_total", direction="received") / MIB
    _step("What it cost")
    _note("The survivors shared the work, and streamed their sums to the target in slices.")
    _note(f"The new holder received {received_mib:.1f} MiB for a block of {_BLOCK_BYTES // MIB}.")
    stock_mib = RS_6_3.data_units * _BLOCK_BYTES // MIB
    _note(f"Stock HDFS pulls {RS_6_3.data_units} blocks, {stock_mib} MiB, through that one link.")


def _prove(
    cluster: Cluster, group: BlockGroup, lost_digests: tuple[str, str], content: bytes
) -> None:
    _step("Checking the bytes (SHA-256)")
    digests = cluster.block_files(group, _LOST_INDEX).digests()
    _compare("block", lost_digests[0], digests[0])
    _compare(".meta", lost_digests[1], digests[1])
    read_back = cluster.hdfs.read(_PATH)
    _compare("file", hashlib.sha256(content).hexdigest(), hashlib.sha256(read_back).hexdigest())
    if cluster.datanodes[group.holders[_LOST_INDEX]].plugin()["StockTasks"]:
        raise LauncherError("stock HDFS did this repair, not Stripeline")
    wait_for("the repair's count", lambda: cluster.coordinator.status()["repairs"]["pipelined"])
    _step("What `stripeline status` says")
    for line in cluster.coordinator.cli("status").splitlines():
        _note(line)


def _compare(what: str, before: str, after: str) -> None:
    if before != after:
        raise LauncherError(f"the {what} differs: it was {before} and is now {after}")
    _note(f"{what:<6} before {before[:16]}  after {after[:16]}  identical")


def _step(text: str) -> None:
    print(f"\n==> {text}", flush=True)


def _note(text: str) -> None:
    print(f"    {text}".rstrip(), flush=True)
