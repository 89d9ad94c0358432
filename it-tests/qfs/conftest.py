"""The live cluster, which needs QFS_HOME. Each test finds it whole and empty."""

from collections.abc import Iterator

import pytest

from launcher.cluster.qfs_cluster import QfsCluster, running_qfs
from launcher.cluster.spec import Spec
from launcher.toolchain.qfs import NO_QFS, has_qfs


@pytest.fixture(scope="package")
def shared_qfs(tmp_path_factory: pytest.TempPathFactory) -> Iterator[QfsCluster]:
    if not has_qfs():
        pytest.skip(NO_QFS)
    spec = Spec(datanodes=10, with_hdfs=False, private_redis=True)
    with running_qfs(tmp_path_factory.mktemp("qfs"), spec) as cluster:
        yield cluster


@pytest.fixture
def live(shared_qfs: QfsCluster) -> Iterator[QfsCluster]:
    shared_qfs.start_stopped()
    shared_qfs.client.shell("-mkdir", "/test")
    yield shared_qfs
    shared_qfs.client.shell("-rmr", "-skipTrash", "/test")
