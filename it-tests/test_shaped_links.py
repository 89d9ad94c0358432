"""The benchmarks' network does what their figures assume."""

import os
from collections.abc import Callable
from pathlib import Path

import pytest

from launcher.bench.direct import send_block
from launcher.cluster.block_files import BlockFiles
from launcher.hosts.network import private_network
from launcher.shell import capture
from launcher.units import MIB

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root")

_BLOCK_BYTES = 8 * MIB
_MBIT = 100


@pytest.mark.parametrize("slow", ["sender", "receiver", "uplink"])
def test_each_link_holds_its_rate_and_is_counted(
    tmp_path: Path, record: Callable[[str], None], slow: str
) -> None:
    block = BlockFiles(tmp_path / "block", tmp_path / "block.meta")
    block.data.write_bytes(os.urandom(_BLOCK_BYTES))
    block.meta.touch()
    rates = {slow: _MBIT}
    with private_network() as network:
        near, far = network.add_rack(), network.add_rack(rates.get("uplink"))
        sender = network.add_host(near, rates.get("sender"))
        receiver = network.add_host(far if slow == "uplink" else near, rates.get("receiver"))
        run = send_block(network, sender, receiver, block)

    mbit = _BLOCK_BYTES * 8 / run.seconds / 1e6
    record(f"{mbit:.0f} Mb/s on a link of {_MBIT}")
    assert run.is_exact
    assert mbit < _MBIT * 1.05
    assert run.usage.network_bytes > _BLOCK_BYTES
    assert (run.usage.cross_rack_bytes > _BLOCK_BYTES) == (slow == "uplink")
    assert sender.namespace not in capture(["ip", "netns", "list"])
