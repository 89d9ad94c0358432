"""A cluster with a node to spare for RS-3-2, and a writable directory."""

from collections.abc import Iterator

import pytest

from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.hdfs_client import RS_3_2
from launcher.cluster.spec import Spec
from launcher.cluster.writer import Writer, run_tool, running_writer


@pytest.fixture(scope="package")
def writable_cluster(tmp_path_factory: pytest.TempPathFactory, hadoop: str) -> Iterator[Cluster]:
    settings = {
        "dfs.client.retry.window.base": 100,
        # Without it, any client's own calls fail when the NameNode restarts.
        "dfs.client.retry.policy.enabled": True,
        "dfs.client.retry.policy.spec": "500,400",
    }
    spec = Spec(datanodes=6, hadoop=hadoop, hadoop_settings=settings)
    with running_cluster(tmp_path_factory.mktemp("writes"), spec) as cluster:
        cluster.hdfs.make_directory("/writable", RS_3_2)
        run_tool(cluster, "writable", "/writable")
        yield cluster


@pytest.fixture
def cluster(writable_cluster: Cluster) -> Iterator[Cluster]:
    """With every process running. Tests keep their files under /writable/test."""
    writable_cluster.start(*writable_cluster.stopped())
    writable_cluster.hdfs.make_directory("/writable/test", RS_3_2)
    yield writable_cluster
    writable_cluster.hdfs.delete("/writable/test")


@pytest.fixture
def client(cluster: Cluster) -> Iterator[Writer]:
    with running_writer(cluster) as writer:
        yield writer
