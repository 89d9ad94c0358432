"""Repairs on a secure cluster are pipelined with TLS, and stock without it."""

import ssl
from pathlib import Path

import pytest

from launcher.cluster import web
from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2, TOOLS
from launcher.cluster.process import stop_all
from launcher.errors import LauncherError
from launcher.shell import capture
from launcher.toolchain.hadoop import Hadoop
from launcher.units import MIB
from launcher.waiting import wait_for
from support.files import content_of, write_group
from support.losses import lose
from support.tally import Tally

pytestmark = [pytest.mark.slow, pytest.mark.hadoop]

_FILE_BYTES = 7 * MIB + 123


def test_hdfs_refuses_a_client_that_has_not_logged_in(cluster: Cluster, tmp_path: Path) -> None:
    (tmp_path / "core-site.xml").write_text("<configuration/>")
    unconfigured = [*Hadoop(cluster.layout.spec.hadoop).java(tmp_path), TOOLS["dfs"]]
    with pytest.raises(LauncherError, match="SIMPLE authentication is not enabled"):
        capture([*unconfigured, "-ls", f"hdfs://{cluster.layout.master_address('namenode')}/"])


def test_the_plugin_reads_racks_through_https_and_spnego(cluster: Cluster) -> None:
    tls = ssl.create_default_context(cafile=cluster.layout.security.web_certificate)
    with pytest.raises(LauncherError, match="gave 401"):
        web.request("GET", cluster.namenode.http_address, "/jmx", {}, login=web.Login(tls, ""))
    for node, helper in enumerate(_helpers(cluster)):
        assert (helper["rack"], helper["rack_from_namenode"]) == (cluster.layout.rack(node), True)


def test_a_repair_is_pipelined_and_exact(cluster: Cluster) -> None:
    _assert_pipelined(cluster, "/test/file")
    whole = content_of("/test/file", _FILE_BYTES)
    assert cluster.hdfs.read_through(0, "/test/file", 0, _FILE_BYTES) == whole


def test_without_tls_stock_repairs_until_the_helpers_have_it(
    cluster: Cluster, cluster_without_tls: Cluster
) -> None:
    plain = cluster_without_tls
    assert {helper["stock_reason"] for helper in _helpers(plain)} == {"secure_cluster"}
    assert "secure_cluster" in plain.coordinator.cli("status")
    for datanode in plain.datanodes:
        log = datanode.process.log_file.read_text()
        assert "protected by Kerberos, block tokens, SASL, and helper" in log
        assert "has no TLS. Set tls_ca" in log

    group = write_group(plain, "/test/stock", RS_3_2, _FILE_BYTES)
    tally = Tally(plain)
    lose(plain, {group: [0]}).await_exact()
    tally.assert_stock_took_over()
    assert tally.repairs("pipelined") == 0
    counts = [datanode.plugin()["Counts"] for datanode in plain.datanodes]
    assert "repairs.fell_back.secure_cluster" in str(counts)

    stop_all([service.process for service in (plain.redis, plain.coordinator, *plain.helpers)])
    cluster.start(*cluster.stopped())
    wait_for("every node to serve", lambda: not any(h["stock_reason"] for h in _helpers(cluster)))
    _assert_pipelined(cluster, "/test/pipelined")


def _helpers(cluster: Cluster) -> list[dict]:
    return sorted(cluster.coordinator.status()["helpers"], key=lambda helper: helper["name"])


def _assert_pipelined(cluster: Cluster, path: str) -> None:
    group = write_group(cluster, path, RS_3_2, _FILE_BYTES)
    tally = Tally(cluster)
    lose(cluster, {group: [1]}).await_exact()
    tally.await_repairs("pipelined", 1)
    tally.assert_stock_did_nothing()
