"""Archival on a secure cluster, by a user with no privilege."""

from pathlib import Path

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import RS_3_2
from launcher.cluster.security import ORDINARY_USER, REALM
from launcher.shell import capture
from launcher.toolchain.hadoop import QUICK_JVM, java_program
from launcher.units import MIB
from support.archival import archiving
from support.c_api import Status
from support.files import content_of
from support.tally import helper_total

pytestmark = [pytest.mark.slow, pytest.mark.hadoop]

_PRINCIPAL = f"{ORDINARY_USER}@{REALM}"
_OWN, _FOREIGN = "/test/own", "/test/foreign"
_CONTENT = content_of(_OWN, 13 * MIB)


@pytest.fixture
def keytab(cluster: Cluster) -> str:
    """Of the user who owns /test and one of its two files."""
    cluster.hdfs.write(_OWN, _CONTENT, 2 * MIB)
    cluster.hdfs.tool("dfs", "-chown", "-R", ORDINARY_USER, "/test")
    cluster.hdfs.write(_FOREIGN, _CONTENT, 2 * MIB)
    cluster.hdfs.tool("dfs", "-chmod", "600", _FOREIGN)
    return str(cluster.layout.security.ordinary_keytab)


def test_it_works_from_a_keytab_across_a_restart_of_the_namenode(
    cluster: Cluster, keytab: str
) -> None:
    login = ("--keytab", keytab, "--principal", _PRINCIPAL)
    before = helper_total(cluster, "archive_blocks_total")
    with archiving(cluster, RS_3_2, _OWN, *login, faults="pause:allocated") as job:
        job.await_fault("pause:allocated")
        cluster.namenode.process.kill()
        job.process.stdin.write("\n" * 10)
        job.process.stdin.flush()
        cluster.start(cluster.namenode)
        assert job.finish()["archived"] == [{"path": _OWN}]
    assert helper_total(cluster, "archive_blocks_total") == before + 5 + 5 + 3
    assert cluster.hdfs.read(_OWN) == _CONTENT

    with archiving(cluster, RS_3_2, _FOREIGN, *login) as job:
        assert "no permission" in job.process.communicate()[0]


def test_another_users_block_is_refused_as_a_source(cluster: Cluster, keytab: str) -> None:
    program = Path(__file__).with_name("ForeignSource.java")
    java = [java_program(), *QUICK_JVM, "-cp", cluster.hdfs.classpath(stock=False), program]
    statuses = capture([*java, _PRINCIPAL, keytab, _OWN, _FOREIGN]).split()
    assert list(map(int, statuses)) == [Status.TOKEN_MISMATCHED, Status.TOKEN_MISMATCHED, Status.OK]
