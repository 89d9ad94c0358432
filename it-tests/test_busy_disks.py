"""While repairs queue for their disks, each reads one spare. The cross-check must lose nothing."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.plain_store import PlainGroup, run_repairs
from launcher.cluster.spec import Spec
from launcher.units import MIB
from launcher.waiting import wait_for
from support.damage import flip_one_bit, zero_with_valid_checksums
from support.plain_groups import assert_exact, seeded_group
from support.tally import helper_total

_CODE = "rs-2-3"
_SURVIVORS = (1, 2, 3, 4)


@pytest.fixture
def cluster(start_cluster: Callable[[Spec], Cluster]) -> Iterator[Cluster]:
    """A repair that crawls to the last helper keeps the disks of the first five booked."""
    cluster = start_cluster(Spec(datanodes=7, with_hdfs=False))
    target = cluster.helpers[-1]
    cluster.restart(target, settings={"bandwidth": "100kB"})
    request = seeded_group(_CODE, 0, 24 * MIB, cluster.helpers).repair_request({0: target})
    with ThreadPoolExecutor(1) as pool:
        pool.submit(run_repairs, target, [request])
        wait_for("the slow repair to start", lambda: target.metric("slots_in_use"))
        yield cluster
        target.process.kill()


def _repair(cluster: Cluster, group: PlainGroup) -> dict:
    target = cluster.helpers[-2]
    (answer,) = run_repairs(target, [group.repair_request({0: target})])
    assert answer.is_rebuilt, answer.result
    assert_exact(group, 0, target)
    return answer.result


def test_one_spare_is_read_and_trouble_calls_the_others(cluster: Cluster) -> None:
    groups = (seeded_group(_CODE, number, MIB, cluster.helpers) for number in range(1, 10))
    assert len(_repair(cluster, next(groups))["spares"]) == 1

    for index, group in zip(_SURVIVORS, groups, strict=False):
        flip_one_bit(group.files(index))
        assert len(_repair(cluster, group)["spares"]) == 1
    assert "lost a spare" in cluster.helpers[-2].process.log_file.read_text()

    for index, group in zip(_SURVIVORS, groups, strict=False):
        zero_with_valid_checksums(group.files(index))
        assert index not in _repair(cluster, group)["sources"]
    assert helper_total(cluster, "source_disagreements_total") > 0
