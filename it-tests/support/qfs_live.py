"""What the tests on live QFS share."""

import json
import signal
import subprocess
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from launcher import paths
from launcher.cluster.qfs_client import Chunk
from launcher.cluster.qfs_cluster import QfsCluster
from launcher.waiting import wait_for

SAVED_DIRECTORY = "/.stripeline-writes"
ARCHIVE_ALL = ("--policy", "RS-6-3-64k", "--min-size", "0", "--older-than", "0", "--yes")


def cli(
    live: QfsCluster, *arguments: object, data: bytes = b"", crash_after: str = ""
) -> subprocess.CompletedProcess:
    """`crash_after` is STEP or STEP:N, and must fire."""
    step = crash_after if ":" in crash_after else f"{crash_after}:1"
    crash = {"STRIPELINE_CRASH_AFTER": step} if crash_after else {}
    done = subprocess.run(
        [paths.CLI, *map(str, arguments), "--json"],
        env={**live.stripeline.cli_environment(), **crash},
        input=data,
        capture_output=True,
        timeout=300,
        check=False,
    )
    assert (done.returncode == -signal.SIGKILL) == bool(crash_after), done.stderr
    return done


def succeed(live: QfsCluster, *arguments: object, data: bytes = b"") -> dict:
    done = cli(live, *arguments, data=data)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def repairs(live: QfsCluster, outcome: str) -> int:
    return live.stripeline.coordinator.status()["repairs"][outcome]


def stock_counter(live: QfsCluster, name: str) -> int:
    return sum(int(row.get(name) or 0) for row in live.client.counters())


def write_apart(live: QfsCluster, path: str, content: bytes, *options: str) -> None:
    """Now and then QFS puts two chunks on one server. Such a file is written again."""

    def attempt() -> bool:
        live.client.write(path, content, *options)
        if _lie_apart(live, live.settled_chunks(path)):
            return True
        live.client.shell("-rm", "-skipTrash", path)
        return False

    wait_for(f"QFS to spread {path}", attempt)


def _lie_apart(live: QfsCluster, chunks: Collection[Chunk]) -> bool:
    servers = {chunk.servers[0] for chunk in chunks}
    return len(servers) == len(chunks) or len(chunks) >= len(live.chunkservers)


@contextmanager
def holders_down(live: QfsCluster, path: str, positions: Iterable[int]) -> Iterator[None]:
    """QFS waits 20 s for them before it recovers anything."""
    chunks = {chunk.position: chunk for chunk in live.settled_chunks(path)}
    lost = set(positions)
    assert _lie_apart(live, chunks.values()), "poor placement"
    live.kill(*{live.holder(chunks[position]) for position in lost})
    wait_for(
        "the chunks to be lost",
        lambda: {chunk.position for chunk in live.client.chunks(path) if not chunk.servers} >= lost,
    )
    try:
        yield
    finally:
        live.start_stopped()
