"""Three racks, each of which can take two blocks of an RS-3-2 stripe, and a guard."""

from collections.abc import Iterator

import pytest

from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.spec import Spec
from launcher.waiting import wait_for

_SETTINGS = {
    "dfs.datanode.scan.period.hours": -1,
    "dfs.namenode.invalidate.work.pct.per.iteration": 1,
    "dfs.client.retry.window.base": 100,
    "dfs.balancer.getBlocks.min-block-size": 1,
}


@pytest.fixture(scope="package")
def guarded_cluster(tmp_path_factory: pytest.TempPathFactory, hadoop: str) -> Iterator[Cluster]:
    spec = Spec(datanodes=7, racks=3, hadoop=hadoop, hadoop_settings=_SETTINGS, with_guard=True)
    with running_cluster(tmp_path_factory.mktemp("in-place"), spec) as cluster:
        yield cluster


@pytest.fixture
def cluster(guarded_cluster: Cluster) -> Iterator[Cluster]:
    """With every process running. Tests keep their files under /test."""
    cluster = guarded_cluster
    cluster.start(*cluster.stopped())
    log = cluster.guard.log_from_now()
    yield cluster
    # pytest shows this only for a test that failed.
    print(log.text())
    cluster.hdfs.delete("/test")
    if not cluster.guard.process.is_running():
        cluster.start(cluster.guard)
    wait_for("the guard to collect all parity", lambda: not cluster.hdfs.blocks("/"))
