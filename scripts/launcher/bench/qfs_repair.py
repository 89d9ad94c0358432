"""The `qfs-repair` scenario: one RS-6-3 chunk on real QFS, with and without Stripeline.

Two clusters run on the same hosts. There are as many chunkservers as chunks, so the one that loses
its chunk is the only one that can take the new one.
"""

import os
import re
from datetime import datetime
from functools import partial
from pathlib import Path

from launcher.bench.direct import send_block
from launcher.bench.meter import Meter
from launcher.bench.report import Report, Run, Variant, measure, settle
from launcher.cluster.block_files import BlockFiles
from launcher.cluster.process import Log
from launcher.cluster.qfs_client import CHUNK_BYTES, QCRS_6_3
from launcher.cluster.qfs_cluster import QfsCluster, running_qfs, stored_form
from launcher.cluster.spec import Spec
from launcher.errors import LauncherError
from launcher.hosts.network import Network
from launcher.hosts.testbed import one_rack
from launcher.shell import say
from launcher.toolchain.qfs import qfs_program
from launcher.waiting import wait_for

_PATH = "/file"
_NODES = 9
_ORDER = re.compile(r"^(\S+ \S+) .*starting re-replication:", re.MULTILINE)


def qfs_repair(runs: int) -> Report:
    qfs_program("metaserver")
    stock_spec = Spec(datanodes=_NODES, with_hdfs=False, with_stripeline=False)
    our_spec = Spec(datanodes=_NODES, with_hdfs=False, private_redis=True)
    with (
        one_rack(_NODES, 500) as bed,
        running_qfs(bed.directory / "stock", stock_spec, bed.hosts) as stock,
        running_qfs(bed.directory / "stripeline", our_spec, bed.hosts) as ours,
    ):
        say("Writing the file to both clusters")
        content = os.urandom(6 * CHUNK_BYTES)
        for cluster in (stock, ours):
            cluster.client.write(_PATH, content, *QCRS_6_3)
        block = bed.directory / "block"
        block.write_bytes(content[:CHUNK_BYTES])
        sender, receiver, *_ = bed.hosts.nodes
        variants: dict[str, Variant] = {
            "direct": partial(send_block, bed.network, sender, receiver, _as_block(block)),
            "stock": partial(_recover, bed.network, stock),
            "stripeline": partial(_recover, bed.network, ours),
        }
        setup = {
            "code": "qcrs-6-3",
            "block_bytes": CHUNK_BYTES,
            **bed.setup,
            "timed": "from the metaserver's log line for the order to the stable file's ctime",
            "stock": "no relay; both clusters have chunkServer.bufferedIo = 1",
            "cpu": "all chunkservers, relays, helpers, the coordinator and its Redis",
        }
        return measure(variants, setup, runs, warm_ups=1)


def _as_block(file: Path) -> BlockFiles:
    """It has no checksum file."""
    return BlockFiles(file, Path(os.devnull))


def _recover(network: Network, cluster: QfsCluster) -> Run:
    cluster.await_servers()
    chunks = cluster.settled_chunks(_PATH)
    file = cluster.file_of(chunks[0])
    original = stored_form(file)
    log = cluster.metaserver.log_from_now()
    relay_logs = [relay.log_from_now() for relay in cluster.relays]

    settle(_as_block(cluster.file_of(chunk)) for chunk in chunks)
    cluster.remove_chunk(chunks[0])
    meter = Meter(network, [*cluster.chunkservers, *cluster.relays, *cluster.stripeline.services])
    before = meter.read()
    wait_for("the chunk to be stable", file.exists, poll_seconds=0.01)
    ended = file.stat().st_ctime
    usage = meter.read() - before

    ordered = wait_for("the metaserver to log its order", partial(_first_order_time, log))
    if any("stock recovery" in relay_log.text() for relay_log in relay_logs):
        raise LauncherError("Stripeline handed the recovery to stock")
    return Run(ended - ordered, usage, stored_form(file) == original)


def _first_order_time(log: Log) -> float | None:
    order = _ORDER.search(log.text())
    return datetime.strptime(order[1], "%m-%d-%Y %H:%M:%S.%f").timestamp() if order else None


SCENARIOS = {"qfs-repair": qfs_repair}
