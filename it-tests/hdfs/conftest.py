"""The shared cluster. Each test finds it whole and empty, and must leave it idle."""

import signal
from collections.abc import Callable, Iterator

import pytest

from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.spec import Spec
from launcher.cluster.stripeline_services import Helper
from launcher.waiting import wait_for
from support.losses import CONTROLLED_LOSSES

_DATANODES = 14  # As many as RS-10-4 has blocks.


@pytest.fixture(scope="package")
def shared_cluster(tmp_path_factory: pytest.TempPathFactory, hadoop: str) -> Iterator[Cluster]:
    settings = {**CONTROLLED_LOSSES, "stripeline.client.stock.below.bytes": 0}
    spec = Spec(datanodes=_DATANODES, hadoop=hadoop, hadoop_settings=settings)
    with running_cluster(tmp_path_factory.mktemp("hdfs"), spec) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster: Cluster) -> Iterator[Cluster]:
    """Tests keep their files under /test."""
    cluster = shared_cluster
    cluster.start(*cluster.stopped())
    logs = {service.name: service.log_from_now() for service in cluster.services}
    yield cluster
    # pytest shows this only for a test that failed.
    for name, log in logs.items():
        for line in log.text().splitlines():
            if name.startswith(("helper", "coordinator")) or "Stripeline" in line:
                print(f"{name}: {line}")
    for helper in cluster.helpers:
        helper.process.send(signal.SIGCONT)
    cluster.hdfs.delete("/test")
    if cluster.coordinator.process.is_running():
        for group in cluster.coordinator.status()["held"]:
            cluster.coordinator.cli("release", group["name"])
    wait_for("every task, handle and transmit count to end", lambda: _is_idle(cluster))


@pytest.fixture
def restart_helpers(cluster: Cluster) -> Iterator[Callable[..., None]]:
    """Restarts helpers with faults or settings that last until the end of the test."""
    changed: set[Helper] = set()

    def restart(*helpers: Helper, faults: str = "", **settings: str) -> None:
        changed.update(helpers)
        for helper in helpers:
            helper.process.kill()
        cluster.start(*helpers, settings=settings, env={"STRIPELINE_FAULTS": faults})

    yield restart
    for helper in changed:
        helper.process.kill()


def _is_idle(cluster: Cluster) -> bool:
    """Also covers HDFS-15798: a transmit count that drifted, up or down, never returns to zero."""
    for datanode in cluster.datanodes:
        if datanode.process.is_running():
            plugin = datanode.plugin()
            staged = list(datanode.data_dir.glob("current/*/tmp/blk_*"))
            busy = (plugin["UnfinishedTasks"], plugin["OpenHandles"], staged)
            if any(busy) or datanode.info()["XmitsInProgress"] != 0:
                return False
    return True
