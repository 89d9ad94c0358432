"""The coordinator's cap on racks, and who may pass it."""

from collections.abc import Callable

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.plain_store import run_repairs
from launcher.cluster.spec import Spec
from launcher.units import MIB
from support.plain_groups import assert_exact, linked_copy, seeded_group

_CAP = 4_000_000
_BLOCK_BYTES = 4 * MIB


@pytest.fixture
def cluster(start_cluster: Callable[[Spec], Cluster]) -> Cluster:
    """Each helper has a rack to itself, so every hop counts against the cap."""
    settings = {"rack_bandwidth": _CAP}
    return start_cluster(Spec(5, 5, with_hdfs=False, coordinator_settings=settings))


def test_background_work_keeps_the_cap_and_a_group_on_the_brink_passes_it(
    cluster: Cluster, record: Callable[[str], None]
) -> None:
    *holders, target = cluster.helpers
    first = seeded_group("rs-2-2", 0, _BLOCK_BYTES, holders)
    groups = [first, *(linked_copy(first, number, holders) for number in range(1, 5))]
    requests = [group.repair_request({0: target}) for group in groups]
    del requests[-1]["task"]["survivors"][-1]

    *background, urgent = run_repairs(target, requests)

    for group in groups:
        assert_exact(group, 0, target)
    rate = len(background) * _BLOCK_BYTES / max(answer.seconds for answer in background)
    record(f"{rate / 1e6:.2f} MB/s")
    # A paced repair may begin a moment before the one ahead of it ends.
    assert rate <= 1.1 * _CAP
    assert urgent.seconds < min(answer.seconds for answer in background)


def test_a_repair_that_the_cap_leaves_no_time_for_is_deferred(cluster: Cluster) -> None:
    *holders, target = cluster.helpers
    first = seeded_group("rs-2-2", 0, 4 * _BLOCK_BYTES, holders)
    groups = [first, linked_copy(first, 1, holders)]
    requests = [group.repair_request({0: target}) | {"due_ms": 1000} for group in groups]

    rebuilt, deferred = sorted(run_repairs(target, requests), key=lambda each: not each.is_rebuilt)

    assert rebuilt.is_rebuilt
    assert (deferred.result["outcome"], deferred.result["reason"]) == (
        "OUTCOME_DEFERRED",
        "rack_cap",
    )
    assert sum(group.files(0, target).data.exists() for group in groups) == 1


def test_a_repair_outruns_the_cap_rather_than_miss_its_deadline(cluster: Cluster) -> None:
    *holders, target = cluster.helpers
    deadline_seconds = 8
    group = seeded_group("rs-2-2", 0, 10 * _BLOCK_BYTES, holders)
    assert deadline_seconds * _CAP < 10 * _BLOCK_BYTES

    request = group.repair_request({0: target}) | {"deadline_ms": 1000 * deadline_seconds}
    (answer,) = run_repairs(target, [request])

    assert answer.is_rebuilt, answer.result
    assert answer.seconds > deadline_seconds / 4
