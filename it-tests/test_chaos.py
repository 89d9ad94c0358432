"""A short campaign of scripts/chaos, and proof that its judges can say no."""

import json
import os
import random
import subprocess
import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest

from launcher import paths
from launcher.chaos import schedule
from launcher.chaos.blocked_repairs import BlockedRepairs
from launcher.chaos.resources import Resources
from launcher.chaos.stripes import Stripe, Stripes
from launcher.chaos.written_file import WrittenFile
from launcher.cluster.process import Log
from launcher.errors import BrokenPromiseError

_FAULTS = 20
_FINALIZED = "current/pool/current/finalized"
_LEAKER = """
import sys, threading
kept = []
for line in sys.stdin:
    kept += [open(sys.executable, "rb") for _ in range(15)] + [b"x" * 5_000_000]
    for _ in range(8):
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    print(flush=True)
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
def test_a_short_campaign_breaks_no_promise(hadoop: str) -> None:
    command = [paths.ROOT / "scripts/chaos", f"--faults={_FAULTS}", f"--hadoop={hadoop}", "--json"]
    environment = {**os.environ, "STRIPELINE_SKIP_BUILD": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as campaign:
        try:
            report = json.loads(campaign.communicate(timeout=1500)[0])
        finally:
            campaign.terminate()  # Unlike SIGKILL, it lets the script clean up.

    assert (report["violations"], campaign.returncode) == ([], 0)
    assert sum(report["faults"].values()) == _FAULTS
    assert report["repairs"]["pipelined"] > 0
    assert all(process["heap"][0] > 0 for process in report["resources"].values())
    assert report["resources"]["reader"]["hadoop_pools"][0] > 0


def test_a_seed_gives_the_same_faults_and_late_rounds_spare_the_witnesses() -> None:
    def faults(seed: int) -> list[schedule.Fault]:
        return list(islice(schedule.round_of_faults(seed, 1, spares_witnesses=True), 500))

    assert faults(1) == faults(1) != faults(2)
    assert {fault.kind for fault in faults(1)[: len(schedule.KINDS)]} == set(schedule.KINDS)
    killed = {name for fault in faults(1) if fault.kind == "kill" for name in fault.services}
    assert killed
    assert killed.isdisjoint(schedule.WITNESSES)


def test_a_leak_of_each_kind_is_seen(tmp_path: Path) -> None:
    steady, leaking = Resources(tmp_path), Resources(tmp_path)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _LEAKER], text=True, **pipes) as process:
        for number in range(6):
            print(file=process.stdin, flush=True)
            process.stdout.readline()
            leaking.sample("it", process.pid)
            if number in (0, 5):
                assert not leaking.can_judge()
                leaking.sample_when_quiet("it", process.pid)
        for _ in range(6):
            steady.sample("it", process.pid)
            steady.sample_when_quiet("it", process.pid)
    assert leaking.can_judge()
    leaked = [leak.split()[1] for leak in leaking.leaks()]
    assert leaked == ["heap", "quiet_descriptors", "threads"]
    assert list(steady.leaks()) == []


@pytest.mark.parametrize(
    ("content", "is_allowed"),
    [(b"abc", True), (b"abcd", True), (b"ab", False), (b"aXc", False), (b"abcdef", False)],
)
def test_a_written_file_must_have_what_was_acknowledged(content: bytes, is_allowed: bool) -> None:
    file = WrittenFile("/file", acknowledged=b"abc", attempted=b"abcde")
    if is_allowed:
        file.check(content)
    else:
        with pytest.raises(BrokenPromiseError, match="/file has"):
            file.check(content)


@pytest.fixture
def cluster(tmp_path: Path) -> SimpleNamespace:
    """Three blocks on one node, whose log is `log`."""
    folder = tmp_path / _FINALIZED
    folder.mkdir(parents=True)
    for block in range(3):
        (folder / f"blk_{block}").write_bytes(bytes([block]) * 999)
        (folder / f"blk_{block}_1.meta").write_bytes(bytes(15))
    node = SimpleNamespace(data_dir=tmp_path, log_from_now=lambda: Log(tmp_path / "log"))
    return SimpleNamespace(datanodes=[node])


@pytest.fixture
def blocked(cluster: SimpleNamespace) -> BlockedRepairs:
    return BlockedRepairs(cluster)


@pytest.fixture
def stripes(cluster: SimpleNamespace, blocked: BlockedRepairs) -> Stripes:
    return Stripes(cluster, [Stripe("/file", (0, 1, 2), 2)], blocked)


def test_only_a_flipped_block_that_has_since_blocked_its_repair_is_cleared(
    stripes: Stripes, blocked: BlockedRepairs, tmp_path: Path
) -> None:
    warnings = "".join(f"node has blk_{block} already\n" for block in range(3))
    (tmp_path / "log").write_text(warnings)
    originals = {file: file.read_bytes() for file in (tmp_path / _FINALIZED).iterdir()}
    flipped = stripes.flip(random.Random(1), 0)
    assert blocked.clear() == []

    (tmp_path / "log").write_text(2 * warnings)
    (cleared,) = blocked.clear()
    assert str(cleared) in flipped
    assert not any(map(Path.exists, originals)), "the node keeps nothing of that stripe"
    assert (blocked.clear(), stripes.damaged_paths()) == ([], {"/file"})

    def rebuild_and_warn(times: int) -> None:
        for file, content in originals.items():
            file.write_bytes(content)
        (tmp_path / "log").write_text(times * warnings)

    rebuild_and_warn(2)
    assert blocked.clear() == []
    rebuild_and_warn(3)
    assert blocked.clear() == [cleared]
    blocked.forget()
    rebuild_and_warn(4)
    assert blocked.clear() == []


def test_no_flip_hits_a_checksum_that_is_served_from_memory(
    stripes: Stripes, tmp_path: Path
) -> None:
    originals = {file: file.read_bytes() for file in (tmp_path / _FINALIZED).iterdir()}
    chance, offsets = random.Random(1), set()
    for _ in range(200):
        _, offset, _, file = stripes.flip(chance, 0).split(maxsplit=3)
        Path(file).write_bytes(originals[Path(file)])
        if file.endswith(".meta"):
            offsets.add(int(offset))
    assert offsets == {7, 8, 9, 10}


def test_a_wrongly_rebuilt_block_is_told_from_a_flipped_one(
    stripes: Stripes, tmp_path: Path
) -> None:
    assert stripes.damaged_paths() == set()

    assert stripes.flip(random.Random(1), 0)
    assert stripes.damaged_paths() == {"/file"}
    assert stripes.lose(random.Random(1)) is None

    (tmp_path / _FINALIZED / "blk_1").write_bytes(bytes(999))
    with pytest.raises(BrokenPromiseError, match="blk_1 is not"):
        stripes.damaged_paths()
