"""The relay, on exchanges captured from real QFS."""

import os
import random
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from launcher import paths
from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.qfs_client import CHUNK_BYTES, HEADER_BYTES, Message
from launcher.cluster.qfs_cluster import attached_servers
from launcher.cluster.spec import Spec
from launcher.waiting import wait_for
from support.qfs_golden import CASES, captured, change_with_valid_checksums
from support.qfs_stand_ins import Peer, StandIns, edited, pass_through

_CASE = CASES["qcrs-6-3-short-stride-distinct"]
_LOST = 1
_CHUNK = _CASE.chunks[_LOST]
_READ_BYTES = 65536
_TRY_AGAIN = "-11"  # EEXIST, in hexadecimal.


@pytest.fixture(scope="module")
def helpers(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    spec = Spec(datanodes=9, with_hdfs=False, private_redis=True)
    with running_cluster(tmp_path_factory.mktemp("relays"), spec) as cluster:
        yield cluster


@pytest.fixture
def qfs(helpers: Cluster) -> Iterator[StandIns]:
    helpers.start(*helpers.stopped())
    wait_for("earlier relays to leave", lambda: not attached_servers(helpers))
    with ExitStack() as stack:
        yield StandIns(helpers, _CASE, stack)


class Recovery:
    """Plays both ends of a captured recovery, with the golden group's numbers."""

    def __init__(self, qfs: StandIns, form: str = "short") -> None:
        self.qfs = qfs
        self.is_short = form == "short"
        self.chunkserver, self.metaserver = qfs.attach_all(f"recovery-hooked-{form}")[_LOST]
        self.steps = [message for _, message in captured(f"recovery-hooked-{form}")[4:]]
        qfs.lost.add(_LOST)
        self.order = self.edited(
            self.steps[0],
            ("P", "File_handle", _CASE.facts["file_id"]),
            ("O", "Chunk_offset", _LOST * CHUNK_BYTES),
            ("MP", "Meta_port", qfs.metaserver.for_clients[1]),
            ("S", "File_size", _CASE.facts["file_size"]),
        )
        self.success = self.steps[8]

    def edited(self, message: Message, *numbers: tuple[str, str, int]) -> Message:
        numbers = (("H", "Chunk_handle", _CHUNK["chunk_id"]), *numbers)
        return edited(message, **{a if self.is_short else b: value for a, b, value in numbers})

    def begin(self) -> Peer:
        self.metaserver.send(self.order)
        return self.await_copy()

    def await_copy(self) -> Peer:
        """Returns the connection on which the chunkserver copies."""
        name, *lines, source, _, _ = self.chunkserver.receive().head.split(b"\r\n")
        assert lines == self.order.head.split(b"\r\n")[1:-2]
        signed = b"REPLICATE" + b"\r\n".join([*lines, source, b"", b""])
        assert name == b"REPLICATE %d" % zlib.adler32(signed)
        key, _, location = source.decode().partition(":")
        assert key == ("SC" if self.is_short else "Chunk-location")
        host, port = location.split()
        return self.qfs.dial((host, int(port, 16 if self.is_short else 10)))

    def copy(self, feed: Peer) -> Iterator[bytes]:
        feed.send(self.edited(self.steps[2]))
        assert feed.receive() == self.edited(self.steps[3], ("S", "Size", _CHUNK["length"]))
        for offset in range(0, _CHUNK["length"], _READ_BYTES):
            count = min(_READ_BYTES, _CHUNK["length"] - offset)
            feed.send(
                self.edited(self.steps[4], ("O", "Offset", offset), ("B", "Num_bytes", count))
            )
            reply = feed.receive()
            assert list(reply.fields) == list(self.steps[5].fields)
            checksum = int(reply.fields["K"], 16) if self.is_short else reply.fields["Checksums"]
            assert int(checksum) == zlib.adler32(reply.body)
            yield reply.body

    def copy_until_whole(self) -> tuple[bytes, int]:
        """Also returns how many copies that took."""
        self.metaserver.send(self.order)
        for copies in range(1, 5):
            try:
                return b"".join(self.copy(self.await_copy())), copies
            except (EOFError, ConnectionError):
                self.fail()
        raise AssertionError("every copy failed")

    def fail(self) -> None:
        self.chunkserver.send(edited(self.success, s=-5))

    def assert_stock_gets_it(self, reason: str) -> None:
        assert self.chunkserver.receive() == self.order
        pass_through("from chunkserver", self.success, self.chunkserver, self.metaserver)
        assert self.qfs.relays[_LOST].has_logged(f"goes to stock recovery ({reason}")

    def assert_postponed(self) -> None:
        reply = self.metaserver.receive()
        assert reply.fields == {"c": self.order.fields["c"], "s": _TRY_AGAIN}
        # The next thing that the chunkserver hears is this, and so not the order.
        pass_through("from metaserver", self.steps[9], self.chunkserver, self.metaserver)


@pytest.mark.parametrize("form", ["short", "long"])
def test_a_recovery_becomes_a_copy_of_the_rebuilt_chunk(qfs: StandIns, form: str) -> None:
    recovery = Recovery(qfs, form)
    original = qfs.files[_LOST].read_bytes()[HEADER_BYTES:]
    qfs.files[_LOST].unlink()

    assert b"".join(recovery.copy(recovery.begin())) == original
    pass_through("from chunkserver", recovery.success, recovery.chunkserver, recovery.metaserver)
    wait_for("the relay to say so", lambda: qfs.relays[_LOST].has_logged("recovered chunk"))


def test_a_corrupt_source_is_left_out_and_reported(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    qfs.files[0].write_bytes(qfs.files[0].read_bytes()[:-1])

    assert recovery.copy_until_whole()[0] == qfs.files[_LOST].read_bytes()[HEADER_BYTES:]
    wait_for("the damage to be seen", lambda: qfs.relays[0].has_logged("damaged"))


def test_a_spoilt_result_is_never_whole_and_the_copy_starts_again(qfs: StandIns) -> None:
    faulty = qfs.cluster.helpers[2:5]  # At most two are spares.
    for helper in faulty:
        helper.process.kill()
    qfs.cluster.start(*faulty, env={"STRIPELINE_FAULTS": "flip_bit"})

    content, copies = Recovery(qfs).copy_until_whole()

    assert copies > 1
    assert content == qfs.files[_LOST].read_bytes()[HEADER_BYTES:]
    for helper in faulty:
        helper.process.kill()


def test_a_failed_copy_is_hidden_and_stock_gets_the_order(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    feed = recovery.begin()
    next(recovery.copy(feed))
    feed.close()
    recovery.fail()
    recovery.assert_stock_gets_it("")


def test_a_helper_that_dies_leaves_the_link_up_and_the_order_to_stock(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    feed = recovery.begin()
    qfs.cluster.helpers[_LOST].process.kill()
    feed.close()
    recovery.fail()
    recovery.assert_stock_gets_it("helper_gone")

    recovery.metaserver.send(recovery.order)
    recovery.assert_stock_gets_it("helper_unavailable")


def test_a_sparse_group_is_left_to_stock(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    qfs.sizes[4] -= 1
    recovery.metaserver.send(recovery.order)
    recovery.assert_stock_gets_it("sparse")


def test_a_group_that_is_being_overwritten_must_wait(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    qfs.is_being_written = True
    recovery.metaserver.send(recovery.order)
    recovery.assert_postponed()


def test_an_order_for_an_old_version_must_come_again(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    recovery.metaserver.send(edited(recovery.order, VT=7))
    recovery.assert_postponed()


def test_a_failed_cross_check_withholds_the_last_bytes_and_the_order(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    qfs.lost.add(8)  # One spare can tell that a source is wrong, but not which.
    change_with_valid_checksums(qfs.files[0])

    with pytest.raises((EOFError, ConnectionError)):
        list(recovery.copy(recovery.begin()))
    recovery.fail()
    recovery.assert_postponed()

    helper = qfs.cluster.helpers[_LOST]
    helper.process.kill()
    wait_for("the relay to notice", lambda: qfs.relays[_LOST].has_logged("is left to stock"))
    recovery.metaserver.send(recovery.order)
    recovery.assert_postponed()
    qfs.cluster.start(helper)
    qfs.cluster.coordinator.cli("release", f"blk_{_CASE.chunks[0]['chunk_id']}")


def test_a_hung_disk_holds_up_neither_the_link_nor_stock(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    qfs.files[0].unlink()
    os.mkfifo(qfs.files[0])  # Opening it blocks.
    try:
        recovery.metaserver.send(recovery.order)
        threads = Path(f"/proc/{qfs.relays[0].process.pid}/task")
        wait_for(
            "the relay to hang",
            lambda: any("partner" in file.read_text() for file in threads.glob("*/wchan")),
        )
        qfs.cluster.helpers[0].process.kill()
        wait_for("the relay to notice", lambda: qfs.relays[0].has_logged("is left to stock"))

        chunkserver, metaserver = qfs.connect(0)
        for sender, message in captured("recovery-hooked-short")[:4]:
            pass_through(sender, message, chunkserver, metaserver)
        pass_through("from metaserver", recovery.order, chunkserver, metaserver)
    finally:
        qfs.files[0].unlink()


def test_tls_passes_untouched(qfs: StandIns) -> None:
    chunkserver, metaserver = qfs.connect(0)
    for sender, message in captured("authenticate"):
        pass_through(sender, message, chunkserver, metaserver)
    record = b"\x16\x03\x01" + random.Random(1).randbytes(5000)
    order = captured("recovery-stock-short")[0][1].head
    for sender, receiver in ((chunkserver, metaserver), (metaserver, chunkserver)):
        for data in (record, order):
            sender.send(Message(data))
            assert receiver.stream.read(len(data)) == data
    assert not attached_servers(qfs.cluster)


def test_the_client_port_is_relayed(qfs: StandIns) -> None:
    client = qfs.dial((qfs.relays[0].address[0], qfs.metaserver.for_clients[1]))
    client.send(Message.of("LOOKUP_PATH", {"Cseq": 7, "Pathname": "/absent"}))
    assert client.receive().fields["Status"] == "-2"


def test_what_the_relay_does_not_understand_passes_unchanged(qfs: StandIns) -> None:
    recovery = Recovery(qfs)
    order = recovery.order
    for message in (
        Message.of("FUTURE_CALL", {"Cseq": 1}, order.head),
        Message(order.head.replace(b"\r\n\r\n", b"\r\nSA:token\r\n\r\n")),
        recovery.steps[1],
        edited(order, ST=9),
        edited(order, SN=2**40),
        edited(order, SS=3),
        edited(order, O=-1),
        edited(order, S=0),
        edited(order, MP=2**20),
        edited(order, O=2**62),
    ):
        pass_through("from metaserver", message, recovery.chunkserver, recovery.metaserver)


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ('metaserver = ""', "host:30000"),
        ('listen = "0.0.0.0:30000"', "loopback"),
        ('chunk_dirs = "chunks"', "absolute"),
    ],
)
def test_a_bad_setting_names_the_remedy(tmp_path: Path, line: str, remedy: str) -> None:
    good = ['metaserver = "127.0.0.2:30000"', 'chunk_dirs = "/a /b"']
    file = tmp_path / "relay.toml"
    file.write_text("\n".join([line, *(each for each in good if each[:5] != line[:5])]))
    command = [paths.QFS_RELAY, "--config", file, "--check"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
    assert done.returncode == 1
    assert remedy in done.stderr
