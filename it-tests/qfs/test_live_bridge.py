"""The Hadoop file system for QFS, on unmodified QFS."""

import random
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from launcher import paths
from launcher.cluster.qfs_client import CHUNK_BYTES, HEADER_BYTES, QCRS_6_3
from launcher.cluster.qfs_cluster import QfsCluster
from launcher.toolchain.hadoop import QUICK_JVM, Hadoop
from launcher.units import MIB
from support.files import content_of
from support.qfs_golden import change_with_valid_checksums
from support.qfs_live import cli, holders_down, succeed, write_apart
from support.tally import helper_total

pytestmark = pytest.mark.slow

_PATH = "/test/file"
_SHELL = "org.apache.hadoop.fs.FsShell"
_RANGES = str(Path(__file__).with_name("RangeReads.java"))

Bridge = Callable[..., subprocess.CompletedProcess]


@pytest.fixture
def bridge(live: QfsCluster, hadoop: str) -> Bridge:
    """Runs a Hadoop tool, with QFS as its default file system."""
    settings = [
        f"-Dfs.defaultFS={live.client.url('/')}",
        f"-Dstripeline.client.helper.port.offset={live.stripeline.layout.read_port_offset}",
        "-Dstripeline.client.helper.timeout=10s",
    ]
    java = [
        *Hadoop(hadoop).java(paths.QFS_BRIDGE_JAR, live.stripeline.layout.client_conf),
        *QUICK_JVM,
    ]

    def run(
        tool: str, *words: object, data: bytes = b"", fails: bool = False
    ) -> subprocess.CompletedProcess:
        command = [*java, tool, *settings, *map(str, words)]
        done = subprocess.run(command, input=data, capture_output=True, timeout=300, check=False)
        assert (done.returncode != 0) == fails, done.stderr.decode()
        return done

    return run


@pytest.mark.parametrize(
    ("size", "options", "lost"),
    [
        (6 * CHUNK_BYTES + 100_000, QCRS_6_3, [0, 4, 9]),
        (1, QCRS_6_3, [0, 6, 8]),
        (5 * MIB + 3, ("-F", "3", "-r", "1", "-u", "4096", "-y", "6", "-z", "3"), [1, 2, 5]),
        (9 * MIB - 3, ("-F", "3", "-r", "1", "-u", "4194304", "-y", "4", "-z", "2"), [0, 2]),
    ],
)
def test_degraded_files_read_exactly(
    live: QfsCluster, bridge: Bridge, size: int, options: tuple[str, ...], lost: list[int]
) -> None:
    content = content_of(_PATH, size)
    write_apart(live, _PATH, content, *options)
    chance = random.Random(size)
    starts = [max(0, size - 200_000), *(chance.randrange(size) for _ in range(15))]
    ranges = [(at, min(size - at, chance.choice([1, 150_000, 3 * MIB]))) for at in starts]

    with holders_down(live, _PATH, lost):
        sent = helper_total(live.stripeline, "network_bytes_total", direction="sent")
        found = bridge(_RANGES, _PATH, *(number for each in ranges for number in each)).stdout
        assert found == b"".join(content[at : at + count] for at, count in ranges)
        assert helper_total(live.stripeline, "network_bytes_total", direction="sent") > sent
        assert bridge(_SHELL, "-cat", _PATH).stdout == content


def test_a_corrupt_chunk_is_read_around(live: QfsCluster, bridge: Bridge) -> None:
    content = content_of(_PATH, 2 * MIB)
    write_apart(live, _PATH, content, *QCRS_6_3)
    with live.file_of(live.settled_chunks(_PATH)[2]).open("r+b") as file:
        file.seek(HEADER_BYTES + 70_000)
        file.write(b"damage")
    assert bridge(_SHELL, "-cat", _PATH).stdout == content


def test_survivors_that_disagree_give_an_error_and_no_bytes(
    live: QfsCluster, bridge: Bridge
) -> None:
    write_apart(live, _PATH, content_of(_PATH, MIB), *QCRS_6_3)
    change_with_valid_checksums(live.file_of(live.settled_chunks(_PATH)[6]))
    with holders_down(live, _PATH, [0, 8]):
        done = bridge(_SHELL, "-cat", _PATH, fails=True)
    assert done.stdout == b""
    assert b"disagree" in done.stderr


def test_a_torn_group_is_never_decoded(live: QfsCluster, bridge: Bridge) -> None:
    content = content_of(_PATH, MIB)
    write_apart(live, _PATH, content, *QCRS_6_3)
    url = live.client.url(_PATH)
    cli(live, "write", url, "--offset", 0, data=b"new", crash_after="chunk_stable:2")
    with holders_down(live, _PATH, [1, 2, 3]):
        assert b"being overwritten" in bridge(_SHELL, "-cat", _PATH, fails=True).stderr
        succeed(live, "commit", url, "--recover")
        assert bridge(_SHELL, "-cat", _PATH).stdout == b"new" + content[3:]


def test_holes_read_as_zeros(live: QfsCluster, bridge: Bridge) -> None:
    live.client.write(_PATH, b"head", "-r", "2")
    live.client.write(_PATH, b"tail", "-B", str(2 * CHUNK_BYTES + 5))
    assert bridge(_SHELL, "-cat", _PATH).stdout == b"head" + bytes(2 * CHUNK_BYTES + 1) + b"tail"


def test_hadoops_shell_makes_lists_renames_and_removes(live: QfsCluster, bridge: Bridge) -> None:
    content = content_of(_PATH, CHUNK_BYTES + 70_001)
    bridge(_SHELL, "-mkdir", "-p", "/test/a/b")
    bridge(_SHELL, "-put", "-", "/test/a/b/new", data=content)
    bridge(_SHELL, "-touchz", "/test/a/empty")
    bridge(_SHELL, "-mv", "/test/a/b", "/test/a/c")
    bridge(_SHELL, "-chmod", "640", "/test/a/c/*")

    rows = [line.split() for line in bridge(_SHELL, "-ls", "-R", "/test/a").stdout.splitlines()]
    assert [(row[0], int(row[4])) for row in rows] == [
        (b"drwxr-xr-x", 0),
        (b"-rw-r-----", len(content)),
        (b"-rw-r--r--", 0),
    ]
    (name,) = live.client.names_in("/test/a/c")
    assert live.client.read(f"/test/a/c/{name}") == content
    bridge(_SHELL, "-rmdir", "/test/a", fails=True)
    bridge(_SHELL, "-rm", "-r", "/test/a")
    assert live.client.names_in("/test") == []


def test_an_append_to_eleven_bytes_is_refused(live: QfsCluster, bridge: Bridge) -> None:
    live.client.write(_PATH, b"hello world", *QCRS_6_3)
    done = bridge(_SHELL, "-appendToFile", "-", _PATH, data=b"hello again", fails=True)
    assert b"cannot append" in done.stderr
    assert live.client.read(_PATH) == b"hello world"
