"""What `stripeline verify` sends, by the kernel's counters."""

import os
from collections.abc import Callable

import pytest

from launcher.bench.hdfs_repair import ONE_GROUP_CLUSTER
from launcher.bench.meter import Meter
from launcher.cluster.cluster import running_cluster
from launcher.cluster.hdfs_client import RS_6_3
from launcher.hosts.testbed import one_rack
from launcher.units import MIB
from support.commands import ask
from support.damage import zero_with_valid_checksums

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root"),
]

_DATA_BYTES = 6 * 64 * MIB


def test_a_zeroed_parity_is_found_with_under_a_thousandth_of_the_data_sent(
    record: Callable[[str], None],
) -> None:
    """Every byte on every link counts, the cluster's heartbeats too."""
    with (
        one_rack(ONE_GROUP_CLUSTER.datanodes, None) as bed,
        running_cluster(bed.directory / "cluster", ONE_GROUP_CLUSTER, bed.hosts) as cluster,
    ):
        cluster.hdfs.make_directory("/coded", RS_6_3)
        cluster.hdfs.write("/coded/file", os.urandom(_DATA_BYTES))
        group = cluster.hdfs.complete_group("/coded/file", RS_6_3)
        zero_with_valid_checksums(cluster.block_files(group, 7))
        meter = Meter(bed.network)
        before = meter.read()

        (damaged,) = ask(cluster, "verify", "/coded", status=1)["damaged"]

        sent = (meter.read() - before).network_bytes
    record(f"{sent} bytes, {sent / _DATA_BYTES:.3%} of the data")
    assert [(block["index"], block["state"]) for block in damaged["blocks"]] == [(7, "wrong")]
    assert 0 < sent < _DATA_BYTES / 1000
