"""put, get, repair, list and remove, through real helpers on the plain store."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pytest

from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.service import Service
from launcher.cluster.spec import Spec
from launcher.cluster.stripeline_services import Helper
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.damage import flip_one_bit, zero_with_valid_checksums
from support.files import content_of
from support.objects import Objects
from support.tally import helper_total

SMALL_BLOCKS = ("--block-size", "64KiB")
BLOCK = 64 * KIB
LRC = ("--code", "LRC-12-2-2", *SMALL_BLOCKS)


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    spec = Spec(datanodes=20, racks=4, with_hdfs=False)
    with running_cluster(tmp_path_factory.mktemp("objects"), spec) as cluster:
        yield cluster


@pytest.fixture
def objects(shared_cluster: Cluster) -> Objects:
    """Twenty live helpers in four racks, with no object."""
    shared_cluster.start(*shared_cluster.stopped())
    objects = Objects(shared_cluster)
    for each in objects.json("list")["objects"]:
        objects.run("remove", "--id", each["id"], "--", each["name"])
    return objects


@pytest.fixture
def four(start_cluster: Callable[[Spec], Cluster]) -> Objects:
    return Objects(start_cluster(Spec(datanodes=4, with_hdfs=False)))


def kill(services: Sequence[Service]) -> None:
    for service in services:
        service.process.kill()


@pytest.mark.parametrize("scheme", ["chain", "conventional", "auto"])
def test_a_local_repair_takes_six_sources(objects: Objects, scheme: str) -> None:
    stored = objects.put("local", content_of("local", 12 * BLOCK), *LRC)
    stored.files(8).remove()
    stored.files(12).remove()

    def sent() -> float:
        return helper_total(objects.cluster, "network_bytes_total", direction="sent")

    before = sent()
    first, second = objects.repair("--scheme", scheme)["rebuilt"]
    assert (first["sources"], second["sources"]) == ([6, 7, 9, 10, 11, 13], [0, 1, 2, 3, 4, 5])
    assert len(second["spares"]) == 9
    assert scheme in ("auto", first["scheme"])
    assert sent() - before == pytest.approx(2 * 6 * BLOCK, rel=0.05)  # Frames have headers.


@pytest.mark.parametrize(("options", "k"), [(SMALL_BLOCKS, 6), (LRC, 12)])
def test_every_awkward_size_survives_three_losses(
    objects: Objects, options: tuple[str, ...], k: int
) -> None:
    for size in (1, BLOCK + 1, 6 * BLOCK + 1, k * BLOCK - 1, k * BLOCK, 2 * k * BLOCK + 7):
        stored = objects.put(str(size), content_of("sizes", size), *options)
        assert objects.get(stored.name) == stored.content
        blocks = [i for i in range(len(stored.holders)) if stored.files(i).exists()]
        lost = {i: stored.files(i).digests() for i in (blocks[0], blocks[-4], blocks[-3])}
        for index in lost:
            stored.files(index).remove()
        assert objects.get(stored.name) == stored.content
        assert lost == {
            each["index"]: stored.files(each["index"], 0, objects.helper(each["helper"])).digests()
            for each in objects.repair(stored.name)["rebuilt"]
        }
        objects.run("remove", stored.name)
    assert objects.pools() == []


def test_files_go_in_and_out_and_are_never_half_written(objects: Objects, tmp_path: Path) -> None:
    source, copy = tmp_path / "source", tmp_path / "copy"
    source.write_bytes(content_of("file", 20 * MIB + 5))
    objects.run("put", source, "file")
    assert objects.json("get", "file", copy)["decoded_blocks"] == 0
    assert copy.read_bytes() == source.read_bytes()
    objects.run("get", "file", "/dev/null")
    assert "cannot write the output" in objects.error("get", "file", "/dev/full")
    assert "folder that exists" in objects.error("get", "file", tmp_path / "no" / "copy")
    assert "is a folder" in objects.error("put", tmp_path, "folder")
    assert "absent" in objects.error("put", tmp_path / "absent", "other")

    objects.put("empty", b"")
    objects.run("get", "empty", copy)
    assert copy.read_bytes() == b""

    stored = objects.put("doomed", content_of("doomed", 12 * BLOCK), *SMALL_BLOCKS)
    for index in range(4):
        flip_one_bit(stored.files(index, group=1))
    assert "blocks 0, 1, 2, 3 of group 1" in objects.error("get", "doomed", source)
    assert source.stat().st_size == 20 * MIB + 5
    assert objects.run("get", "doomed", status=1) == stored.content[: 6 * BLOCK]
    assert "bring back" in objects.repair("doomed", status=1)["failures"][0]
    assert all(stored.files(index, group=1).exists() for index in range(9))


def test_names_are_text_and_are_never_taken_twice(objects: Objects, tmp_path: Path) -> None:
    names = ["../../up", "/etc/x", ".", "a b*", "A B*", "status", "-n", "ü€😀", "{}%s", "x" * 255]
    for name in names:
        objects.run("put", "--", "-", name, stdin=name.encode())
    assert "exists already" in objects.error("put", "-", "status")
    assert objects.names() == sorted(names)
    for name in names:
        assert objects.run("get", "--", name) == name.encode()
    for words in (
        ("get", "nothing", tmp_path / "out"),
        ("repair", "nothing"),
        ("remove", "nothing"),
    ):
        assert "`stripeline list`" in objects.error(*words)
    assert "--json" in objects.json("get", "status", status=2)["error"]


def test_an_object_outlives_a_rack_and_regains_its_blocks(objects: Objects) -> None:
    stored = objects.put("racks", content_of("racks", 24 * BLOCK), *LRC)
    rack_of = objects.cluster.layout.rack
    assert set(Counter(rack_of(helper.node) for helper in stored.holders).values()) == {4}

    kill([h for h in stored.holders if rack_of(h.node) == rack_of(stored.holders[0].node)])
    assert objects.get("racks") == stored.content
    rebuilt = objects.repair()["rebuilt"]
    assert len(rebuilt) == 8
    for block in rebuilt:
        place = (block["index"], block["group"])
        copy = stored.files(*place, objects.helper(block["helper"]))
        assert copy.digests() == stored.files(*place).digests()

    objects.cluster.start(*objects.cluster.stopped())
    assert objects.repair()["rebuilt"] == []
    assert objects.get("racks") == stored.content


def test_two_blocks_on_one_helper_count_as_one(four: Objects) -> None:
    stored = four.put("a", content_of("crowded", 2 * BLOCK), "--code", "rs-2-1", *SMALL_BLOCKS)
    first, second, third = stored.holders
    (spare,) = (helper for helper in four.cluster.helpers if helper not in stored.holders)

    def rebuilt() -> dict[int, Helper]:
        return {each["index"]: four.helper(each["helper"]) for each in four.repair()["rebuilt"]}

    kill([first])
    assert rebuilt() == {0: spare}
    four.cluster.start(first)
    kill([second])
    crowded = rebuilt()[1]  # Either of the two that have block 0.
    assert rebuilt() == {}  # Block 0 counts on the other, whichever copy is found first.

    kill([spare if crowded is first else first])
    assert "start 1 more" in four.repair(status=1)["failures"][0]
    shutil.rmtree(stored.pool(second))
    stored.files(2).remove()  # Now both sources are on one helper.
    four.cluster.start(second)
    assert rebuilt() in ({1: second, 2: third}, {1: third, 2: second})
    assert rebuilt() == {}
    assert all(stored.files(index, helper=crowded).exists() for index in (0, 1))
    for helper in (third, second, crowded):
        kill([helper])
        assert four.get("a") == stored.content
        four.cluster.start(helper)


def test_damage_of_every_kind_is_read_around_and_repaired(objects: Objects, tmp_path: Path) -> None:
    stored = objects.put("damaged", content_of("damaged", 12 * BLOCK), *SMALL_BLOCKS)
    places = [(0, 0), (1, 0), (6, 0), (2, 1), (3, 1)]
    originals = {place: stored.files(*place).digests() for place in places}
    flip_one_bit(stored.files(0))
    zero_with_valid_checksums(stored.files(1))
    zero_with_valid_checksums(stored.files(6))
    stored.files(2, group=1).data.write_bytes(b"short")
    stored.files(3, group=1).meta.unlink()
    manifest = stored.manifest(stored.holders[4])
    intact = manifest.read_bytes()
    manifest.write_bytes(intact[:-20] + bytes([intact[-20] ^ 1]) + intact[-19:])

    assert objects.json("get", "damaged", tmp_path / "copy")["decoded_blocks"] == 4
    assert (tmp_path / "copy").read_bytes() == stored.content
    report = objects.repair()
    assert (len(report["rebuilt"]), report["restored_manifests"]) == (5, 1)
    assert manifest.read_bytes() == intact
    for place, original in originals.items():
        copies = [stored.files(*place, helper) for helper in objects.cluster.helpers]
        assert [copy.digests() for copy in copies if copy.data.exists()] == [original]


def test_a_helper_that_missed_a_removal_does_no_harm(objects: Objects) -> None:
    old = objects.put("name", b"old")
    absent = old.holders[0]  # Its one block is the whole object.
    kill([absent])
    objects.run("remove", "name")
    objects.put("name", b"new")
    objects.cluster.start(absent)
    assert old.files(0).exists()
    assert objects.get("name") == b"new"
    assert not old.pool(absent).exists()
    assert objects.names() == ["name"]


def test_a_put_that_is_killed_or_overtaken_leaves_nothing(objects: Objects) -> None:
    for is_killed in (True, False):
        put = objects.start("put", "-", "name", *SMALL_BLOCKS)
        put.stdin.write(bytes(6 * BLOCK))
        put.stdin.flush()
        wait_for("the first group", lambda: len(objects.pools()) == 9)
        if is_killed:
            put.kill()
            put.communicate()
            wait_for("the blocks to go", lambda: not objects.pools())
            assert objects.names() == []
            continue
        winner = objects.put("name", b"winner")
        assert b"exists already" in put.communicate()[1]
        assert {pool.name for pool in objects.pools()} == {f"object-{winner.id}"}
        assert objects.get("name") == b"winner"


def test_a_put_that_is_killed_after_one_record_leaves_a_whole_object(four: Objects) -> None:
    first, *others = four.cluster.helpers
    gate = four.put("name", b"", "--code", "rs-2-2").manifest(first)
    four.run("remove", "name")
    content = content_of("interrupted", 2 * BLOCK)
    put = four.start("put", "-", "name", "--code", "rs-2-2", *SMALL_BLOCKS)
    put.stdin.write(content)
    put.stdin.flush()
    wait_for("the first group", lambda: len(four.pools()) == 4)

    # A helper reads a name's old records before it adds one, so a pipe among them holds it there.
    gate.unlink()
    os.mkfifo(gate)
    put.stdin.close()

    def kill_put_at_gate() -> bool:
        with suppress(OSError), os.fdopen(os.open(gate, os.O_WRONLY | os.O_NONBLOCK), "wb"):
            put.kill()
            put.wait()
            gate.unlink()
        return not gate.exists()

    wait_for("the helper to read the pipe", kill_put_at_gate)
    wait_for("the first record", lambda: four.names() == ["name"])
    kill(others)  # Whatever is still unfinished goes when they start.
    four.cluster.start(*others)
    assert four.get("name") == content
    report = four.repair()
    assert (report["rebuilt"], report["restored_manifests"]) == ([], 3)


def test_a_put_fails_whole_if_a_holder_dies(four: Objects) -> None:
    put = four.start("put", "-", "name", "--code", "rs-2-2", *SMALL_BLOCKS)
    put.stdin.write(bytes(2 * BLOCK))
    put.stdin.flush()
    victim = four.cluster.helpers[2]
    wait_for("the first block", lambda: list(victim.plain_dir.glob("object-*/*_1")))
    kill([victim])
    assert re.search(rb"helper-2.*nothing was stored", put.communicate()[1])
    four.cluster.start(victim)
    assert four.names() == []
    wait_for("the blocks to go", lambda: not four.pools())


def test_memory_does_not_grow_with_the_object(four: Objects) -> None:
    put = four.start("put", "-", "long", "--code", "xor-3-1", "--block-size", "2MiB")
    for _ in range(96):
        put.stdin.write(bytes(MIB))
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{put.pid}/status").read_text())
    put.kill()
    put.communicate()
    assert int(peak[1]) * KIB < 80 * MIB


def test_too_few_helpers_are_named_and_a_bad_target_is_passed_over(four: Objects) -> None:
    assert "needs 9 live helpers with a plain store, but there are 4" in four.error("put", "-", "a")
    stored = four.put("a", b"content", "--code", "rs-1-1")
    broken, sound = (helper for helper in four.cluster.helpers if helper not in stored.holders)
    shutil.rmtree(broken.plain_dir / ".staging", ignore_errors=True)
    (broken.plain_dir / ".staging").touch()
    kill([stored.holders[0], sound])
    assert broken.name in four.repair(status=1)["failures"][0]
    four.cluster.start(sound)
    assert [block["helper"] for block in four.repair()["rebuilt"]] == [sound.name]
    kill([broken, sound])
    assert "start 1 more" in four.repair(status=1)["failures"][0]
    assert four.get("a") == b"content"


def test_namesakes_are_both_kept_and_redis_can_be_lost(four: Objects) -> None:
    cluster = four.cluster
    kill(cluster.helpers[2:])
    first = four.put("name", b"first", "--code", "rs-1-1")
    kill([*cluster.helpers[:2], cluster.coordinator, cluster.redis])
    shutil.rmtree(cluster.redis.directory)
    cluster.start(cluster.redis, cluster.coordinator, *cluster.helpers[2:])
    second = four.put("name", b"second", "--code", "rs-1-1")
    cluster.start(*cluster.helpers[:2])
    assert "--id" in four.error("remove", "name")
    for stored in (first, second):
        assert four.get("name", "--id", stored.id) == stored.content
