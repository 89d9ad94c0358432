"""scripts/cluster, run as a user runs it."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.toolchain.hadoop import java_program
from launcher.units import MIB
from launcher.waiting import wait_for
from support.files import content_of

# Relative, with spaces, and too long for a Unix socket.
_DIRECTORY = "a cluster, " + "far " * 30 + "away"


class Script:
    def __init__(self, cwd: Path) -> None:
        self._cwd = cwd
        self.directory = cwd / _DIRECTORY

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess:
        return subprocess.run(
            [paths.ROOT / "scripts/cluster", "--dir", _DIRECTORY, *arguments],
            cwd=self._cwd,
            env={**os.environ, "STRIPELINE_SKIP_BUILD": "1"},
            input=stdin,
            capture_output=True,
            timeout=600,
        )

    def __call__(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self.run(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def status(self) -> dict:
        return json.loads(self("stripeline", "status", "--json"))


@pytest.fixture
def script(tmp_path: Path) -> Iterator[Script]:
    script = Script(tmp_path)
    yield script
    script.run("down")


@pytest.mark.hadoop
@pytest.mark.slow
def test_up_write_kill_repair_down_and_up_again(
    script: Script, hadoop: str, record: Callable[[str], None]
) -> None:
    script("up", "--datanodes", "4", "--hadoop", hadoop, "--set", "dfs.blocksize=2097152")
    cluster = Cluster.open(script.directory)
    assert all(helper["alive"] and helper["datanode_id"] for helper in script.status()["helpers"])
    content = content_of("file", 5 * MIB)
    script("hdfs", "dfs", "-mkdir", "/ec")
    script("hdfs", "ec", "-setPolicy", "-path", "/ec", "-policy", "XOR-2-1-1024k")
    script("hdfs", "dfs", "-put", "-", "/ec/file", stdin=content)
    first, _second = cluster.hdfs.groups("/ec")

    victim = f"datanode-{first.holders[0]}"
    script("kill", victim)
    killed = time.monotonic()
    wait_for("the death", lambda: cluster.namenode.bean("FSNamesystem")["ExpiredHeartbeats"])
    assert time.monotonic() - killed < 15
    record(f"a killed node was dead after {time.monotonic() - killed:.1f} s")
    wait_for("a pipelined repair", lambda: script.status()["repairs"]["pipelined"])
    script("start", victim)
    assert b"Live datanodes (4)" in script("hdfs", "dfsadmin", "-report")

    script("down")
    assert cluster.running() == []
    script("up", "--stock")
    assert len(Cluster.open(script.directory).running()) == 5
    assert script("hdfs", "dfs", "-cat", "/ec/file") == content
    assert b"is HEALTHY" in script("hdfs", "fsck", "/")
    assert script.run("hdfs", "dfs", "-cat", "/absent").returncode == 1

    stock_classpath = script("classpath", "--stock").decode().strip()
    assert paths.PLUGIN_JAR.name not in stock_classpath
    assert paths.PLUGIN_JAR.name in script("classpath").decode()
    client = [java_program(), "-cp", stock_classpath, "org.apache.hadoop.fs.FsShell"]
    assert subprocess.check_output([*client, "-cat", "/ec/file"]) == content


@pytest.mark.hadoop
@pytest.mark.thorough
def test_racks_agree_and_block_tokens_leave_the_work_to_stock(script: Script, hadoop: str) -> None:
    tokens = ["--set", "dfs.block.access.token.enable=true"]
    script("up", "--datanodes", "2", "--racks", "2", "--hadoop", hadoop, *tokens)
    cluster = Cluster.open(script.directory)
    helpers = {helper["name"]: helper for helper in script.status()["helpers"]}
    topology = script("hdfs", "dfsadmin", "-printTopology").decode().split("Rack: ")[1:]
    assert len(topology) == 2
    for datanode in cluster.datanodes:
        helper = helpers[f"helper-{datanode.node}"]
        (rack,) = (section for section in topology if datanode.transfer_address in section)
        assert rack.split()[0] == helper["rack"]
        assert helper["stock_reason"] == "secure_cluster"


@pytest.mark.slow
@pytest.mark.hadoop
def test_a_secure_cluster_takes_the_same_commands(script: Script, hadoop: str) -> None:
    script("up", "--secure", "--datanodes", "1", "--hadoop", hadoop)
    script("hdfs", "dfs", "-put", "-", "/file", stdin=b"content")
    script("kill", "kdc")
    assert b"is the cluster's kdc running?" in script.run("hdfs", "dfs", "-ls", "/").stderr
    script("start", "kdc")
    script("kill", "datanode-0")
    script("start", "datanode-0")

    script("down")
    script("up")
    assert Cluster.open(script.directory).layout.spec.secure
    (helper,) = script.status()["helpers"]
    assert (helper["alive"], helper["stock_reason"]) == (True, "")
    assert b"(auth:KERBEROS" in script("hdfs", "fsck", "/")
    classpath = script("classpath").decode().strip()
    client = [java_program(), "-cp", classpath, "org.apache.hadoop.fs.FsShell"]
    assert subprocess.check_output([*client, "-cat", "/file"]) == b"content"


def test_every_stripeline_process_can_be_killed_and_started(script: Script) -> None:
    script("up", "--no-hdfs", "--datanodes", "2")
    cluster = Cluster.open(script.directory)
    for name in ("helper-1", "coordinator", "redis"):
        script("kill", name)
        assert cluster.stopped() == [cluster.service(name)]
        script("start", name)
        assert cluster.stopped() == []
    assert [helper["alive"] for helper in script.status()["helpers"]] == [True, True]
    assert b"status" in script("stripeline", "--help")

    frozen = cluster.helpers[0].process
    frozen.send(signal.SIGSTOP)
    script("kill", "coordinator")
    script("start", "coordinator")
    assert [helper["alive"] for helper in script.status()["helpers"]] == [False, True]
    frozen.send(signal.SIGCONT)

    pids = [service.process.pid for service in cluster.services]
    script("up", "--no-hdfs")
    assert [service.process.pid for service in cluster.services] == pids
    for refused in (["up", "--no-hdfs", "--datanodes", "3"], ["kill", "helper-2"], ["hdfs", "dfs"]):
        assert script.run(*refused).returncode == 1


@pytest.mark.thorough
def test_two_clusters_run_side_by_side(script: Script, tmp_path: Path) -> None:
    (tmp_path / "other").mkdir()
    other = Script(tmp_path / "other")
    script("up", "--no-hdfs", "--datanodes", "1")
    try:
        other("up", "--no-hdfs", "--datanodes", "2")
        assert [len(cluster.status()["helpers"]) for cluster in (script, other)] == [1, 2]
    finally:
        other("down")


def test_a_reused_pid_is_never_signalled(script: Script) -> None:
    script("up", "--no-hdfs", "--datanodes", "1")
    script("kill", "helper-0")
    with subprocess.Popen(["sleep", "60"]) as bystander:
        identity = script.directory / "helper-0/pid"
        identity.write_text(f"{bystander.pid} {identity.read_text().partition(' ')[2]}")
        script("kill", "helper-0")
        script("down")
        assert bystander.poll() is None
        bystander.kill()


def test_a_failed_up_shows_the_log_and_leaves_nothing_running(script: Script, hadoop: str) -> None:
    bad = ["--set", "dfs.datanode.failed.volumes.tolerated=9"]
    done = script.run("up", "--datanodes", "1", "--hadoop", hadoop, *bad)
    assert done.returncode == 1
    assert b"datanode-0 has died" in done.stderr
    assert b"failed.volumes.tolerated" in done.stderr
    assert Cluster.open(script.directory).running() == []


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("up --datanodes 0", 2, "from 1 to"),
        ("up --set novalue", 2, "KEY=VALUE"),
        ("up --stock --no-hdfs", 2, "not allowed"),
        ("up --frobnicate", 2, "--frobnicate"),
        ("hdfs mover", 2, "dfsadmin"),
        ("kill namenode", 1, "no cluster"),
    ],
)
def test_refusals(script: Script, arguments: str, code: int, words: str) -> None:
    done = script.run(*arguments.split())
    assert done.returncode == code
    assert words in done.stderr.decode()
    assert not script.directory.exists()
