"""The secure cluster. Its tests are marked `slow` and `hadoop`."""

from collections.abc import Iterator
from dataclasses import replace

import pytest

from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.process import stop_all
from launcher.cluster.spec import Spec
from support.losses import CONTROLLED_LOSSES

_DATANODES = 5  # As many as RS-3-2 has blocks.
TOKEN_SECONDS = 60  # The least that Hadoop allows.


@pytest.fixture(scope="package")
def secure_cluster(tmp_path_factory: pytest.TempPathFactory, hadoop: str) -> Iterator[Cluster]:
    settings = {**CONTROLLED_LOSSES, "dfs.block.access.token.lifetime": TOKEN_SECONDS // 60}
    spec = Spec(
        datanodes=_DATANODES,
        racks=2,
        hadoop=hadoop,
        hadoop_settings=settings,
        # A source that is slow to refuse would be passed over.
        helper_settings={"read_hedge": "10s"},
        secure=True,
    )
    with running_cluster(tmp_path_factory.mktemp("secure"), spec) as cluster:
        yield cluster


@pytest.fixture
def cluster(secure_cluster: Cluster) -> Iterator[Cluster]:
    """With every process running. Tests keep their files under /test."""
    secure_cluster.start(*secure_cluster.stopped())
    yield secure_cluster
    secure_cluster.hdfs.delete("/test")


@pytest.fixture
def cluster_without_tls(cluster: Cluster) -> Iterator[Cluster]:
    """The same running HDFS, with Stripeline's processes restarted without TLS."""
    plain = Cluster(replace(cluster.layout, spec=replace(cluster.layout.spec, without_tls=True)))
    ours = [plain.redis, plain.coordinator, *plain.helpers]
    stop_all([service.process for service in ours])
    plain.start(*ours)
    yield plain
    stop_all([service.process for service in ours])
