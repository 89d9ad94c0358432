"""The scenario that decommissions a DataNode, with and without `stripeline evacuate`.

The groups are written once. Each run starts a new cluster on a copy of the folders.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from launcher import paths
from launcher.bench.hdfs_recovery import HADOOP_TIMINGS, RAISED_THROTTLES, running_in_safe_mode
from launcher.bench.meter import Meter
from launcher.bench.node_loss import BLOCK_BYTES, link_or_copy
from launcher.bench.report import Report, Run, Scenario, Variant, measure, settle
from launcher.cluster.block_files import finalized_files
from launcher.cluster.cluster import Cluster, running_cluster, scratch_directory
from launcher.cluster.hadoop_services import first_time_of
from launcher.cluster.hdfs_client import RS_3_2, BlockGroup
from launcher.cluster.layout import Layout
from launcher.cluster.spec import Settings, Spec
from launcher.errors import LauncherError
from launcher.hosts.testbed import Testbed, one_rack
from launcher.shell import capture, say
from launcher.toolchain.hadoop import DEFAULT_VERSION, FULL_SPEED_JVM
from launcher.waiting import wait_for

_NODES = 20
_LEAVING = 0
_GROUPS = 64
_MBIT = 100
_PATH = "/bench/file"
_LONGEST_SECONDS = 280


@dataclass(frozen=True)
class _Drain:
    bed: Testbed
    written: Cluster
    groups: list[BlockGroup]

    def run(self, evacuates: bool) -> Run:
        directory = self.bed.directory / "run"
        excluded = self.bed.directory / "excluded"
        excluded.write_text("")
        self._copy_folders(directory)
        settings: Settings = {
            "dfs.hosts.exclude": str(excluded),
            "dfs.namenode.decommission.interval": 1,
        }
        spec = Spec(
            datanodes=_NODES,
            hadoop_settings={**HADOOP_TIMINGS, **RAISED_THROTTLES, **settings},
            with_stripeline=evacuates,
            private_redis=True,
            jvm_options=list(FULL_SPEED_JVM),
        )
        cluster = Cluster(Layout(directory, spec, self.written.layout.base_port, self.bed.hosts))
        cluster.prepare()
        with running_in_safe_mode(cluster):
            cluster.hdfs.tool("dfsadmin", "-safemode", "leave")
            settle(self.written.block_files(g, i) for g in self.groups for i in g.holders)
            run = self._decommission(cluster, excluded)
        shutil.rmtree(directory)
        return run

    def _copy_folders(self, directory: Path) -> None:
        nodes = self.written.datanodes
        for folder in (self.written.namenode.name_dir, *(node.data_dir for node in nodes)):
            copy = directory / folder.relative_to(self.written.layout.directory)
            shutil.copytree(folder, copy, copy_function=link_or_copy)

    def _decommission(self, cluster: Cluster, excluded: Path) -> Run:
        leaving = cluster.datanodes[_LEAVING].transfer_address
        log = cluster.namenode.log_from_now()
        with _evacuating(cluster, leaving) if cluster.helpers else nullcontext() as job:
            daemons = (service for service in cluster.running() if service != cluster.namenode)
            meter = Meter(self.bed.network, daemons, counts_programs=False)
            before = meter.read()
            excluded.write_text(f"{leaving}\n")
            cluster.hdfs.tool("dfsadmin", "-refreshNodes")
            start, end = (
                wait_for(
                    words, partial(first_time_of, words, log), timeout_seconds=_LONGEST_SECONDS
                )
                for words in ("Starting decommission of", "Decommissioning complete for node")
            )
            usage = meter.read() - before
            rebuilt = json.loads(job.communicate()[0])["rebuilt"] if job else 0
        # HDFS's copies still arrive, and it then deletes one of each two.
        for datanode in cluster.datanodes:
            datanode.process.kill()
        return Run(end - start, usage, self._is_exact(cluster), {"rebuilt_blocks": rebuilt})

    def _is_exact(self, cluster: Cluster) -> bool:
        """Whether every block is on a node that stays, and each copy is what it was."""
        staying = [node for node in cluster.datanodes if node != cluster.datanodes[_LEAVING]]
        for group in self.groups:
            for index in group.holders:
                copies = (finalized_files(node, group, index) for node in staying)
                found = {files.digests() for files in copies if files.data.exists()}
                if found != {self.written.block_files(group, index).digests()}:
                    return False
        return True


@contextmanager
def _evacuating(cluster: Cluster, node: str) -> Iterator["subprocess.Popen[str]"]:
    """Its JVM is up, and waits for the decommissioning."""
    with subprocess.Popen(
        [paths.CLI, "evacuate", node, "--wait=5min", "--json"],
        env=cluster.cli_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as job:
        try:
            if not any(line.startswith("Waiting") for line in job.stderr or []):
                raise LauncherError(f"`stripeline evacuate` failed: {job.communicate()[0]}")
            yield job
        finally:
            job.kill()


def _write_groups(directory: Path) -> tuple[Cluster, list[BlockGroup]]:
    """Stock HDFS writes from the leaving node, and so puts a block of each group there."""
    say(f"Writing {_GROUPS} groups")
    content = directory / "content"
    with content.open("wb") as file:
        file.writelines(os.urandom(RS_3_2.data_units * BLOCK_BYTES) for _ in range(_GROUPS))
    spec = Spec(datanodes=_NODES, with_stripeline=False)
    with (
        one_rack(_NODES, None) as bed,
        running_cluster(directory / "written", spec, bed.hosts) as cluster,
    ):
        cluster.hdfs.make_directory(str(Path(_PATH).parent), RS_3_2)
        put = (f"-Ddfs.blocksize={BLOCK_BYTES}", "-put", "-d", content.as_uri(), _PATH)
        writer = cluster.hdfs.tool_command("dfs", *put, jvm_option="-XX:TieredStopAtLevel=4")
        capture([*bed.hosts.nodes[_LEAVING].command_prefix(), *writer])
        content.unlink()
        units = RS_3_2.data_units + RS_3_2.parity_units
        wait_for(
            "every block", lambda: all(len(g.holders) == units for g in cluster.hdfs.groups(_PATH))
        )
        return cluster, cluster.hdfs.groups(_PATH)


def hdfs_evacuate(runs: int) -> Report:
    with scratch_directory("groups") as directory:
        written, groups = _write_groups(directory)
        with one_rack(_NODES, _MBIT) as bed:
            drain = _Drain(bed, written, groups)
            variants: dict[str, Variant] = {
                "stock": partial(drain.run, False),
                "stripeline": partial(drain.run, True),
            }
            setup = {
                "code": RS_3_2.name,
                "block_bytes": BLOCK_BYTES,
                "leaving_blocks": sum(_LEAVING in group.holders.values() for group in groups),
                "hadoop": DEFAULT_VERSION,
                **bed.setup,
                "throttles": RAISED_THROTTLES,
                "timed": "by the NameNode's log, which looks every second for a node that is done",
                "cpu": "all DataNodes, helpers, the coordinator and its Redis",
            }
            return measure(variants, setup, runs, warm_ups=0)


SCENARIOS: dict[str, Scenario] = {"hdfs-evacuate": hdfs_evacuate}
