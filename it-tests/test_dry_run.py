"""A dry run of `stripeline archive` over a large tree."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.cluster.spec import Spec
from launcher.shell import capture
from launcher.toolchain.hadoop import QUICK_JVM, java_program

_FILES = 100_000
_HOLLOW = {
    "dfs.namenode.file.close.num-committed-allowed": 1,
    "dfs.namenode.fs-limits.min-block-size": 0,
    "dfs.namenode.reconstruction.pending.timeout-sec": 3600,
}


@pytest.mark.slow
def test_ten_times_the_files_fit_the_same_small_heap(
    start_cluster: Callable[[Spec], Cluster], hadoop: str, record: Callable[[str], None]
) -> None:
    cluster = start_cluster(Spec(datanodes=3, hadoop=hadoop, hadoop_settings=_HOLLOW))
    java = [java_program(), *QUICK_JVM, "-cp", cluster.hdfs.classpath(stock=True)]
    capture([*java, Path(__file__).with_name("HollowFiles.java"), str(_FILES)])
    environment = {
        **os.environ,
        **cluster.cli_environment(),
        "JAVA_TOOL_OPTIONS": "-Xmx24m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    options = ["--policy=XOR-2-1", "--older-than=0", "--namenode-calls=1000000", "--json"]
    for path, files in (("/files/0", _FILES // 10), ("/files", _FILES)):
        started = time.monotonic()
        command = [paths.CLI, "archive", path, "--dry-run", *options]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as job:
            first = job.stdout.read(1)
            status = Path(f"/proc/{job.pid}/status").read_text()
            report = json.loads(first + job.stdout.read())
        assert len(report["archived"]) == files
        assert report["summary"]["saved_bytes"] == files * 144 << 20
        peak = status.partition("VmHWM:")[2].split()[0]
        record(f"{files} files: {time.monotonic() - started:.1f} s, {int(peak) >> 10} MiB resident")
