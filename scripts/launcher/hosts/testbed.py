"""The hosts that scenarios run on."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from launcher.cluster.cluster import scratch_directory
from launcher.cluster.spec import Hosts
from launcher.hosts.network import SHAPER, Network, inside, private_network


@dataclass(frozen=True)
class Testbed:
    network: Network
    hosts: Hosts
    directory: Path  # On the disk that holds build/.
    setup: dict[str, Any]
    racks: int  # Node i is in rack i mod this.


def one_rack(nodes: int, mbit: float | None) -> AbstractContextManager[Testbed]:
    return several_racks(1, nodes, mbit)


@contextmanager
def several_racks(
    racks: int, nodes: int, mbit: float | None, uplink_mbit: float | None = None
) -> Iterator[Testbed]:
    """The block runs on the master's host, in rack 0, from where it reaches every daemon."""
    with private_network() as network, scratch_directory("hosts") as directory:
        bridges = [network.add_rack(uplink_mbit) for _ in range(racks)]
        master = network.add_host(bridges[0], mbit)
        others = [network.add_host(bridges[node % racks], mbit) for node in range(nodes)]
        links = f"tbf in both directions, {SHAPER}" if mbit else "unshaped"
        setup = {"nodes": nodes, "mbit": mbit, "links": links}
        if racks > 1:
            setup |= {"racks": racks, "uplink_mbit": uplink_mbit}
        with inside(master.namespace):
            yield Testbed(network, Hosts(master, others), directory, setup, racks)
