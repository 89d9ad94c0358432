"""`stripeline archive` on unmodified QFS."""

import json
import subprocess

import pytest

from launcher import paths
from launcher.cluster.qfs_client import CHUNK_BYTES, QCRS_6_3, REPLICATED
from launcher.cluster.qfs_cluster import QfsCluster, stored_form
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.files import content_of
from support.qfs_live import ARCHIVE_ALL, cli, holders_down, succeed

pytestmark = pytest.mark.slow

_PATH = "/test/file"


def _put(live: QfsCluster, path: str, size: int) -> bytes:
    content = content_of(path, size)
    live.client.write(path, content, *REPLICATED)
    wait_for("its length", lambda: live.client.attributes(path)["File-size"] == str(size))
    return content


def _bytes_on_disks(live: QfsCluster, paths_in_qfs: list[str]) -> int:
    names = [chunk.file_name for path in paths_in_qfs for chunk in live.client.chunks(path)]
    files = (server.chunk_dir / name for name in names for server in live.chunkservers)
    return sum(len(stored_form(file)) for file in files if file.exists())


@pytest.mark.parametrize(
    ("policy", "size", "lost"),
    [
        ("RS-6-3-64k", 6 * CHUNK_BYTES + 5 * MIB + 77, [0, 1, 9]),
        ("RS-6-3-1024k", 20 * MIB + 1, [0, 2, 5]),
        ("jerasure-6-3", 3 * MIB, [1, 2, 3]),
        ("RS-4-2-64k", 70 * MIB - 1, [0, 3]),
    ],
)
def test_qfs_reads_an_archived_file_with_m_servers_down(
    live: QfsCluster, policy: str, size: int, lost: list[int]
) -> None:
    content = _put(live, _PATH, size)
    live.client.shell("-chmod", "440", _PATH)
    before = live.client.attributes(_PATH)

    report = succeed(live, "archive", live.client.url(_PATH), "--policy", policy, *ARCHIVE_ALL[2:])

    assert report["archived"] == [{"path": live.client.url(_PATH)}]
    after = live.client.attributes(_PATH)
    assert after["Num-recovery-stripes"] == str(len(lost))
    assert all(after[key] == before[key] for key in ("File-size", "Mode", "M-Time", "User"))
    assert live.client.names_in("/test") == ["file"]
    with holders_down(live, _PATH, lost):
        assert live.client.read(_PATH) == content


def test_tiny_files_are_skipped_and_the_saving_matches_the_disks(live: QfsCluster) -> None:
    sizes = {"/test/empty": 0, "/test/1k": KIB, "/test/1m": MIB, "/test/12m": 12 * MIB}
    contents = {path: _put(live, path, size) for path, size in sizes.items()}
    live.client.write("/test/coded", b"x", *QCRS_6_3)
    before = _bytes_on_disks(live, list(sizes))
    planned = succeed(live, "archive", live.client.url("/test"), *ARCHIVE_ALL, "--dry-run")

    report = succeed(live, "archive", live.client.url("/test/"), *ARCHIVE_ALL)

    assert {entry["path"].rpartition("/")[2]: entry["code"] for entry in report["skipped"]} == {
        "empty": "would_not_shrink",
        "1k": "would_not_shrink",
        "coded": "already_coded",
    }
    assert report["summary"] == planned["summary"]
    assert report["summary"]["saved_bytes"] == before - _bytes_on_disks(live, list(sizes)) > 0
    assert all(live.client.read(path) == content for path, content in contents.items())


def test_young_files_and_a_job_without_consent_change_nothing(live: QfsCluster) -> None:
    _put(live, _PATH, 2 * MIB)
    before = live.client.attributes(_PATH)["File-handle"]
    url = live.client.url(_PATH)

    assert succeed(live, "archive", url, *ARCHIVE_ALL[:4])["skipped"][0]["code"] == "too_recent"
    assert b"--yes" in cli(live, "archive", url, *ARCHIVE_ALL[:-1]).stderr
    assert (
        b"14 chunkservers"
        in cli(live, "archive", url, "--policy", "RS-10-4-64k", *ARCHIVE_ALL[2:]).stderr
    )
    assert cli(live, "archive", url, *ARCHIVE_ALL, "--in-place").returncode == 2
    assert live.client.attributes(_PATH)["File-handle"] == before


@pytest.mark.parametrize("step", ["created", "encoded", "verified", "leased"])
def test_a_killed_job_leaves_the_content_and_a_rerun_finishes(live: QfsCluster, step: str) -> None:
    content = _put(live, _PATH, 3 * MIB)
    cli(live, "archive", live.client.url(_PATH), *ARCHIVE_ALL, crash_after=step)
    assert len(live.client.names_in("/test")) == 2
    assert live.client.read(_PATH) == content

    assert succeed(live, "archive", live.client.url(_PATH), *ARCHIVE_ALL)["archived"]
    assert live.client.names_in("/test") == ["file"]
    assert live.client.read(_PATH) == content


def test_a_file_that_changes_meanwhile_wins(live: QfsCluster) -> None:
    content = _put(live, _PATH, 3 * MIB)
    command = [paths.CLI, "archive", live.client.url(_PATH), *ARCHIVE_ALL, "--json"]
    with subprocess.Popen(
        [*command, "--bandwidth", "600kB"],
        env=live.stripeline.cli_environment(),
        stdout=subprocess.PIPE,
    ) as job:
        wait_for("the draft", lambda: len(live.client.names_in("/test")) == 2)
        live.client.write(_PATH, b"new", "-B", "0")
        report = json.load(job.stdout)

    assert not report["archived"]
    assert live.client.names_in("/test") == ["file"]
    assert live.client.read(_PATH) == b"new" + content[3:]
