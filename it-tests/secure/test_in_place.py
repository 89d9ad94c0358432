"""Archival in place with Kerberos, block tokens and TLS."""

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import Policy
from launcher.cluster.security import ORDINARY_USER, REALM
from launcher.units import MIB
from support.archival import archiving
from support.thinned import BLOCK_BYTES, SubjectFile, kill_holders

pytestmark = [pytest.mark.slow, pytest.mark.hadoop]

_RS_2_2 = Policy("RS-2-2", 2, 2, MIB)  # The cluster has two racks.


def test_the_superuser_thins_and_guards_and_nobody_else(cluster: Cluster) -> None:
    file = SubjectFile(cluster, "/test/file", 4 * BLOCK_BYTES, _RS_2_2)
    login = (
        f"--keytab={cluster.layout.security.ordinary_keytab}",
        f"--principal={ORDINARY_USER}@{REALM}",
    )
    with archiving(cluster, _RS_2_2, file.path, "--in-place", *login) as job:
        assert "superuser" in job.finish(1)["error"]

    cluster.start(cluster.guard)
    try:
        assert file.thin().is_spread()
        kill_holders(cluster, file.blocks()[:1])
        file.assert_read_from_parity()
        file.await_served()
        file.assert_read_by_stock()
        cluster.hdfs.delete("/test")
        file.await_collected()
    finally:
        cluster.guard.process.kill()
