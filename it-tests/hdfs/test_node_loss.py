"""Repairs after whole processes are gone."""

import time
from collections.abc import Callable

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_6_3
from launcher.units import MIB
from launcher.waiting import wait_for
from support.files import content_of, write_group
from support.losses import Originals, lose
from support.tally import Tally, helper_total

pytestmark = pytest.mark.hadoop


def test_every_block_of_a_killed_node_is_rebuilt(
    cluster: Cluster, record: Callable[[str], None]
) -> None:
    sizes = {f"/test/{number}": 1 + number * 300_000 for number in range(24)}
    groups = [write_group(cluster, path, RS_6_3, size) for path, size in sizes.items()]
    victim = groups[0].holders[0]
    lost = {g: [i for i, node in g.holders.items() if node == victim] for g in groups}
    originals = Originals(cluster, lost)
    tally = Tally(cluster)

    cluster.datanodes[victim].process.kill()
    cluster.helpers[victim].process.kill()
    killed = time.monotonic()
    originals.await_exact()
    record(f"{len(originals)} blocks were back {time.monotonic() - killed:.1f} s after the kill")

    tally.await_repairs("pipelined", len(originals))
    tally.assert_stock_did_nothing()
    for path, size in sizes.items():
        assert cluster.hdfs.read(path) == content_of(path, size)


@pytest.mark.thorough
def test_helpers_plan_alone_while_the_coordinator_is_down(cluster: Cluster) -> None:
    group = write_group(cluster, "/test/file", RS_6_3, 6 * MIB)
    tally = Tally(cluster)
    own_plans = helper_total(cluster, "plans_total", planner="helper")
    cluster.coordinator.process.kill()

    lose(cluster, {group: [1, 7]}).await_exact()

    assert helper_total(cluster, "plans_total", planner="helper") > own_plans
    tally.assert_stock_did_nothing()
    cluster.start(cluster.coordinator)
    tally.await_repairs("pipelined", 2)


def test_the_coordinator_plans_while_it_is_up(cluster: Cluster) -> None:
    group = write_group(cluster, "/test/file", RS_6_3, 6 * MIB)
    plans = helper_total(cluster, "plans_total", planner="coordinator")
    lose(cluster, {group: [3]}).await_exact()
    assert helper_total(cluster, "plans_total", planner="coordinator") > plans


@pytest.mark.thorough
def test_stock_repairs_while_no_helper_runs(cluster: Cluster) -> None:
    group = write_group(cluster, "/test/file", RS_6_3, 6 * MIB)
    tally = Tally(cluster)
    for helper in cluster.helpers:
        helper.process.kill()
    wait_for("the plugins to notice", lambda: not any(n.is_attached() for n in cluster.datanodes))

    lose(cluster, {group: [0]}).await_exact()

    tally.assert_stock_took_over()
    cluster.start(*cluster.helpers)
    tally.await_repairs("fell_back", 1)
