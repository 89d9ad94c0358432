"""Recovery on unmodified QFS."""

import pytest

from launcher.cluster.qfs_client import CHUNK_BYTES, HEADER_BYTES, QCRS_6_3
from launcher.cluster.qfs_cluster import QfsCluster, stored_form
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.files import content_of
from support.qfs_live import holders_down, repairs, stock_counter, write_apart

pytestmark = pytest.mark.slow


def _stored(live: QfsCluster, path: str) -> list[bytes]:
    return [stored_form(live.file_of(chunk)) for chunk in live.settled_chunks(path)]


def test_a_killed_servers_chunks_come_back_identical(live: QfsCluster) -> None:
    jerasure = ("-F", "3", "-r", "1", "-u", "16384")
    files = {
        "/test/two-groups": (6 * CHUNK_BYTES + 7 * MIB + 1234, QCRS_6_3),
        "/test/jerasure": (9 * MIB + 1, (*jerasure, "-y", "6", "-z", "3")),
        "/test/raid6": (5 * MIB - 1, (*jerasure, "-y", "7", "-z", "2")),
        **{f"/test/short-{size}": (size, QCRS_6_3) for size in (1, 70_000, 400_000)},
    }
    for path, (size, options) in files.items():
        write_apart(live, path, content_of(path, size), *options)
    originals = {path: _stored(live, path) for path in files}
    holders = {path: list(map(live.holder, live.settled_chunks(path))) for path in files}
    victim = max(
        holders["/test/two-groups"][:6], key=lambda s: sum(s in h for h in holders.values())
    )
    chunks = (chunk for path in files for chunk in live.settled_chunks(path))
    lost = {chunk.file_name.split(".")[1] for chunk in chunks if live.holder(chunk) == victim}
    logs = [relay.log_from_now() for relay in live.relays]
    fell_back = repairs(live, "fell_back")

    live.kill(victim)

    assert all(_stored(live, path) == originals[path] for path in files)
    for chunk in lost:
        assert any(f"recovered chunk {chunk} " in log.text() for log in logs)
    wait_for("QFS's count of copies", lambda: stock_counter(live, "Replication-count") >= len(lost))
    assert stock_counter(live, "Recovery-count") == 0
    assert repairs(live, "fell_back") == fell_back
    path = "/test/two-groups"
    others = [position for position in range(6) if holders[path][position] != victim]
    with holders_down(live, path, others[:3]):
        assert live.client.read(path) == content_of(path, files[path][0])


def test_killing_the_helper_in_mid_repair_ends_in_stock_recovery(live: QfsCluster) -> None:
    helpers = live.stripeline.helpers
    for helper in helpers:
        helper.process.kill()
    live.stripeline.start(*helpers, settings={"bandwidth": "1MB"})
    live.await_servers()
    live.client.write("/test/file", content_of("file", 48 * MIB), *QCRS_6_3)
    originals = _stored(live, "/test/file")
    chunks = live.settled_chunks("/test/file")
    free = [
        helper
        for helper in helpers
        if live.chunkservers[helper.node] not in map(live.holder, chunks[1:])
    ]
    recovered = stock_counter(live, "Recovery-count")

    live.remove_chunk(chunks[0])
    target = wait_for(
        "a chunkserver to have taken the first bytes",
        lambda: next(
            (h for h in free if h.metric("network_bytes_total", direction="received") > 2048 * KIB),
            None,
        ),
    )
    relay_log = live.relays[target.node].log_from_now()
    target.process.kill()

    assert _stored(live, "/test/file") == originals
    assert "goes to stock recovery (helper_gone)" in relay_log.text()
    wait_for("QFS's count", lambda: stock_counter(live, "Recovery-count") == recovered + 1)
    # That also resets QFS's counters.
    for service in (*helpers, *live.chunkservers):
        service.process.kill()


def test_a_corrupt_source_is_reported_to_qfs_and_rebuilt(live: QfsCluster) -> None:
    live.client.write("/test/file", content_of("file", 6 * MIB), *QCRS_6_3)
    originals = _stored(live, "/test/file")
    chunks = live.settled_chunks("/test/file")
    pipelined = repairs(live, "pipelined")
    with live.file_of(chunks[1]).open("r+b") as file:
        file.seek(HEADER_BYTES + 1000)
        file.write(b"damage")

    live.remove_chunk(chunks[0])

    wait_for("both to be rebuilt", lambda: repairs(live, "pipelined") == pipelined + 2)
    assert _stored(live, "/test/file") == originals
