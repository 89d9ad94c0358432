"""Link rates, from the settings and from probes, and the plans that follow from them."""

import os
from collections.abc import Callable

import pytest

from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.plain_store import run_repairs
from launcher.cluster.spec import Spec
from launcher.hosts.testbed import one_rack
from launcher.units import MIB
from support.plain_groups import assert_exact, seeded_group


def _rates(cluster: Cluster) -> dict[tuple[str, str, str], tuple[float, str]]:
    links = cluster.coordinator.links()["links"]
    return {(x["kind"], x["name"], x["to"]): (x["mbit"], x["origin"]) for x in links}


def _repair(cluster: Cluster) -> dict:
    *holders, target = cluster.helpers
    group = seeded_group("rs-3-2", 0, 4 * MIB, holders)
    (answer,) = run_repairs(target, [group.repair_request({0: target})])
    assert_exact(group, 0, target)
    return answer.result


def test_a_rate_set_by_hand_steers_plans_even_if_it_is_wrong(
    start_cluster: Callable[[Spec], Cluster],
) -> None:
    settings = {"host_mbit.helper-1": 0.001, "host_mbit.hepler-2": 5}
    cluster = start_cluster(Spec(6, with_hdfs=False, coordinator_settings=settings))
    cluster.await_survey()

    rates = _rates(cluster)
    assert cluster.coordinator.links()["probes"] >= 6
    assert rates.pop(("host", "helper-1", "")) == (0.001, "set")
    assert rates.pop(("host", "hepler-2", "")) == (5, "unknown_name")
    # Loopback has no links to find fault with.
    assert set(rates) == {("host", "*", ""), ("rack", "*", "")}
    assert "stripeline status" in cluster.coordinator.cli("links")
    assert sorted(_repair(cluster)["sources"]) == [2, 3, 4]


@pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root")
def test_probes_find_slow_paths_into_a_target(record: Callable[[str], None]) -> None:
    spec = Spec(6, with_hdfs=False, private_redis=True)
    with one_rack(spec.datanodes, 200) as bed:
        *holders, target = bed.hosts.nodes
        for holder in holders:
            bed.network.add_shared_link([holder], [target], 40)
        with running_cluster(bed.directory, spec, bed.hosts) as cluster:
            rates = _rates(cluster)
            record(str(rates))
            assert rates["host", "*", ""] == (pytest.approx(200, rel=0.3), "measured")
            assert rates["path", "*", "helper-5"] == (pytest.approx(40, rel=0.4), "measured")
            assert _repair(cluster)["scheme"] in ("scatter", "cyclic", "split")
