"""`stripeline write` and `commit` on unmodified QFS."""

import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from launcher import paths
from launcher.cluster.qfs_client import CHUNK_BYTES, QCRS_6_3
from launcher.cluster.qfs_cluster import QfsCluster
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.files import content_of
from support.qfs_live import SAVED_DIRECTORY, cli, holders_down, succeed, write_apart

pytestmark = pytest.mark.slow

_PATH = "/test/file"
# It changes data chunks 1 and 2, and so five chunks in all.
_ACROSS_CELLS = 8 * 64 * KIB - 100


class File:
    """A file in QFS, and the bytes that it should have."""

    def __init__(self, live: QfsCluster, size: int, options: tuple[str, ...] = QCRS_6_3) -> None:
        self.live = live
        self.url = live.client.url(_PATH)
        self.model = bytearray(content_of(_PATH, size))
        write_apart(live, _PATH, bytes(self.model), *options)

    def write(self, offset: int, size: int, crash_after: str = "") -> None:
        data = content_of(f"{offset} {size} {crash_after}", size)
        done = cli(
            self.live, "write", self.url, "--offset", offset, data=data, crash_after=crash_after
        )
        assert crash_after or done.returncode == 0, done.stderr
        self.model[offset : offset + size] = data

    def truncate_and_refill(self) -> None:
        client = self.live.client
        file_id = client.attributes(_PATH)["File-handle"]
        self.model = bytearray(content_of("next", MIB))
        assert (
            client.call("TRUNCATE", {"File-handle": file_id, "Offset": 0}).fields["Status"] == "0"
        )
        client.write(_PATH, bytes(self.model), *QCRS_6_3, "-B", "0")
        assert client.attributes(_PATH)["File-handle"] == file_id

    def assert_exact(self, *lost: int) -> None:
        assert self.live.client.names_in(SAVED_DIRECTORY) == []
        with holders_down(self.live, _PATH, lost):
            assert self.live.client.read(_PATH) == self.model


def test_four_kib_in_mid_file_survive_the_loss_of_any_three_chunks(live: QfsCluster) -> None:
    file = File(live, 3 * MIB + 11)
    file.write(MIB + 70_000, 4 * KIB)  # In chunk 5.
    for lost in [(5, 0, 1), (5, 6, 7), (5, 7, 8), (5, 6, 8), (0, 1, 2)]:
        file.assert_exact(*lost)


@pytest.mark.parametrize(
    ("size", "options", "lost"),
    [
        (11, QCRS_6_3, (0, 6, 7)),
        (2 * MIB + 70_001, QCRS_6_3, (0, 3, 4)),
        (MIB + 1, ("-F", "3", "-r", "1", "-u", "4096", "-y", "4", "-z", "2"), (1, 2)),
        (9 * MIB, ("-F", "3", "-r", "1", "-u", "1048576", "-y", "5", "-z", "4"), (0, 1, 2, 3)),
    ],
)
def test_random_writes_match_a_byte_array(
    live: QfsCluster, size: int, options: tuple[str, ...], lost: tuple[int, ...]
) -> None:
    file = File(live, size, options)
    chance = random.Random(size)
    file.write(size - 1, 1)
    for _ in range(8):
        offset = chance.randrange(size)
        file.write(offset, min(size - offset, chance.choice([1, 5000, 70_000, MIB])))
    file.assert_exact(*lost)


def test_a_long_write_crosses_groups(live: QfsCluster) -> None:
    file = File(live, 6 * CHUNK_BYTES + MIB)
    file.write(6 * CHUNK_BYTES - 70 * MIB - 5, 70 * MIB + 1000)
    file.assert_exact(0, 5, 9)


def test_concurrent_writers_to_one_stride_both_count(live: QfsCluster) -> None:
    file = File(live, MIB)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda place: file.write(place * 30_000, 20_000), range(12)))
    file.assert_exact(0, 1, 2)


def test_what_is_refused_leaves_the_file_untouched(live: QfsCluster) -> None:
    file = File(live, 11)
    chunks = live.client.chunks(_PATH)
    for offset in (11, 5, 100):
        done = cli(live, "write", file.url, "--offset", offset, data=b"hello world")
        assert done.returncode == 1
        assert b"passes the end" in done.stderr
    with holders_down(live, _PATH, [7]):
        assert b"is lost" in cli(live, "write", file.url, "--offset", 0, data=b"x").stderr
    assert live.settled_chunks(_PATH) == chunks
    file.assert_exact()


@pytest.mark.parametrize(
    "step",
    [
        "saved",
        *(f"{name}:{count}" for count in range(1, 6) for name in ("chunk_written", "chunk_stable")),
        "verified",
    ],
)
def test_a_write_survives_a_kill_after_each_step(live: QfsCluster, step: str) -> None:
    file = File(live, MIB)
    file.write(_ACROSS_CELLS, 4 * KIB, crash_after=step)
    (lock,) = live.client.names_in(SAVED_DIRECTORY)
    (saved,) = live.client.names_in(f"{SAVED_DIRECTORY}/{lock}")
    assert len(live.client.chunks(f"{SAVED_DIRECTORY}/{lock}/{saved}")[0].servers) == 4

    report = succeed(live, "commit", live.client.url("/test"), "--recover")

    assert report["committed"] == [{"path": file.url, "overwritten_bytes": 4 * KIB}]
    file.assert_exact(1, 2, 3)


def test_the_next_writer_finishes_or_discards_what_a_dead_one_left(live: QfsCluster) -> None:
    file = File(live, MIB)
    cli(live, "write", file.url, "--offset", 0, data=b"never saved", crash_after="locked")
    file.write(_ACROSS_CELLS, 4 * KIB, crash_after="chunk_written:2")
    file.write(_ACROSS_CELLS + 10, 10)
    file.assert_exact(0, 1, 2)


@pytest.mark.parametrize("lost", [1, 2, 4, 7], ids=["new", "old", "unchanged", "old-parity"])
def test_a_torn_group_is_not_recovered_until_its_write_is_finished(
    live: QfsCluster, lost: int
) -> None:
    file = File(live, MIB)
    file.write(_ACROSS_CELLS, 4 * KIB, crash_after="chunk_stable:1")
    logs = [relay.log_from_now() for relay in live.relays]

    live.remove_chunk(live.settled_chunks(_PATH)[lost])
    wait_for("a relay to refuse", lambda: any("must wait" in log.text() for log in logs))
    assert not live.client.chunks(_PATH)[lost].servers

    assert succeed(live, "commit", file.url, "--recover")["committed"]
    live.await_servers()
    file.assert_exact(*[index for index in (0, 1, 2, 3) if index != lost][:3])


@pytest.mark.parametrize("missed", [2, 7])
def test_a_server_that_missed_the_write_never_serves_its_old_chunk(
    live: QfsCluster, missed: int
) -> None:
    file = File(live, MIB)
    file.write(_ACROSS_CELLS, 4 * KIB, crash_after="chunk_stable:1")
    with holders_down(live, _PATH, [missed]):
        assert succeed(live, "commit", file.url)["committed"]
    file.assert_exact()
    file.assert_exact(0, 1, 3)


def test_the_write_of_a_removed_file_is_cleared_away(live: QfsCluster) -> None:
    File(live, MIB).write(0, 10, crash_after="saved")
    live.client.shell("-rm", "-skipTrash", _PATH)
    succeed(live, "commit", live.client.url("/"), "--recover")
    assert live.client.names_in(SAVED_DIRECTORY) == []


def test_a_saved_write_never_reaches_the_files_next_content(live: QfsCluster) -> None:
    file = File(live, MIB)
    file.write(0, 10, crash_after="saved")
    file.truncate_and_refill()

    assert succeed(live, "commit", file.url, "--recover")["orphans_removed"] == 1
    file.assert_exact(0, 1, 2)


def test_a_write_that_waits_for_a_server_never_reaches_the_next_content(live: QfsCluster) -> None:
    file = File(live, MIB)
    file.write(_ACROSS_CELLS, 4 * KIB, crash_after="saved")
    old_name = live.settled_chunks(_PATH)[8].file_name
    command = [paths.CLI, "commit", file.url, "--recover"]
    with ExitStack() as stack:
        with holders_down(live, _PATH, [2]):
            commit = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
            stack.callback(commit.kill)
            wait_for("the last chunk", lambda: live.client.chunks(_PATH)[8].file_name != old_name)
            time.sleep(3)  # Well within its wait for the absent server.
            commit.send_signal(signal.SIGSTOP)
        live.await_servers()
        file.truncate_and_refill()
        commit.send_signal(signal.SIGCONT)
        assert b"truncated meanwhile" in commit.communicate(timeout=60)[1]

    succeed(live, "commit", file.url, "--recover")
    file.assert_exact(0, 1, 2)


def test_chunks_are_not_discarded_while_too_few_others_are_sound(live: QfsCluster) -> None:
    file = File(live, MIB)
    file.write(_ACROSS_CELLS, 4 * KIB, crash_after="chunk_stable:2")
    unchanged = live.holder(live.settled_chunks(_PATH)[4])
    with holders_down(live, _PATH, [6, 7, 8]):
        live.kill(unchanged)
        done = cli(live, "commit", file.url, "--recover")
    assert done.returncode == 1
    assert b"only 5 chunks" in done.stderr

    assert succeed(live, "commit", file.url, "--recover")["committed"]
    file.assert_exact(0, 1, 2)
