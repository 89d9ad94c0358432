"""Helpers under many repairs at once, on the plain store."""

import random
import re
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.plain_store import PlainGroup, run_repairs
from launcher.cluster.spec import Spec
from launcher.cluster.stripeline_services import Helper
from launcher.units import KIB, MIB
from launcher.waiting import wait_for
from support.plain_groups import assert_exact, linked_copy, seeded_group
from support.tally import helper_total


@pytest.mark.slow
def test_200_crossing_repairs_share_two_slots_a_helper(
    start_cluster: Callable[[Spec], Cluster], record: Callable[[str], None]
) -> None:
    cluster = start_cluster(Spec(with_hdfs=False, helper_settings={"slots": 2}))
    # Different contents, so that a slice that strays into another repair is noticed.
    seeds = [seeded_group("rs-6-3", number, MIB, cluster.helpers) for number in range(8)]
    rng = random.Random(1)
    work = defaultdict(list)
    for number in range(len(seeds), len(seeds) + 200):
        *holders, target = rng.sample(cluster.helpers, len(cluster.helpers))
        work[target].append((linked_copy(rng.choice(seeds), number, holders), rng.randrange(9)))

    started = time.monotonic()
    with ThreadPoolExecutor(len(work)) as pool:
        list(pool.map(_repair_all, work, work.values()))
    record(f"{time.monotonic() - started:.1f} s")

    for target, losses in work.items():
        for group, index in losses:
            assert_exact(group, index, target)
    assert max(helper.metric("slots_peak") for helper in cluster.helpers) == 2
    wait_for("every slot to be free", lambda: helper_total(cluster, "slots_in_use") == 0)


@pytest.mark.parametrize("block_mib", [16, pytest.param(160, marks=pytest.mark.slow)])
def test_32_repairs_at_once_stay_under_256_mib(
    start_cluster: Callable[[Spec], Cluster], record: Callable[[str], None], block_mib: int
) -> None:
    # The cap keeps the first repair going until the last has begun, and lets read-ahead fill up.
    cluster = start_cluster(Spec(with_hdfs=False, helper_settings={"bandwidth": "200MB"}))
    *holders, target = cluster.helpers
    first = seeded_group("rs-6-3", 0, block_mib * MIB, holders)
    # Idle disks take only eight plans for 3 s. At the cap, the extra repairs last 4 s.
    repairs = 32 + 768 // block_mib
    groups = [first, *(linked_copy(first, number, holders) for number in range(1, repairs))]

    # Busy disks are asked for one spare. With no other to choose, each takes part in every repair.
    survivors = holders[1:-1]
    _repair_all(target, [(replace(group, holders=holders[:-1]), 0) for group in groups])

    for helper in (target, *survivors):
        assert _peak_memory_bytes(helper) < 256 * MIB, helper.name
    assert target.metric("slots_peak") == 32
    assert max(helper.metric("slots_peak") for helper in survivors) == 32
    as_source = max(map(_peak_memory_bytes, survivors))
    record(f"{_peak_memory_bytes(target) / MIB:.0f} MiB as target, {as_source / MIB:.0f} as source")
    original = first.files(0).digests()
    assert all(group.files(0, target).digests() == original for group in groups)


@pytest.mark.parametrize("role", ["source", "target"])
def test_eight_repairs_through_a_capped_node_keep_its_cap(
    start_cluster: Callable[[Spec], Cluster], record: Callable[[str], None], role: str
) -> None:
    """HDFS-16519. With XOR both survivors are sources of every repair."""
    cluster = start_cluster(Spec(datanodes=4, with_hdfs=False))
    *holders, target = cluster.helpers
    capped, direction = (target, "received") if role == "target" else (holders[1], "sent")
    cluster.restart(capped, settings={"bandwidth": "20MB"})
    first = seeded_group("xor-2-1", 0, 8 * MIB, holders)
    groups = [first, *(linked_copy(first, number, holders) for number in range(1, 8))]

    seconds = _repair_all(target, [(group, 0) for group in groups])

    moved_bytes = capped.metric("network_bytes_total", direction=direction)
    record(f"{moved_bytes / seconds / 1e6:.2f} MB/s")
    assert moved_bytes >= len(groups) * 8 * MIB
    # An idle token bucket may let a short burst through.
    assert (moved_bytes - MIB) / seconds <= 20e6
    for group in groups:
        assert_exact(group, 0, target)


def _repair_all(target: Helper, losses: list[tuple[PlainGroup, int]]) -> float:
    """Runs all at once, and returns the seconds until the last had ended."""
    answers = run_repairs(
        target, [group.repair_request({index: target}) for group, index in losses]
    )
    assert len(answers) == len(losses)
    assert [answer.result for answer in answers if not answer.is_rebuilt] == []
    return max(answer.seconds for answer in answers)


def _peak_memory_bytes(helper: Helper) -> int:
    status = Path(f"/proc/{helper.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * KIB
