"""The hosts that the scenarios on a flat network share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from launcher.bench.network import SHAPER, Network, inside, private_network
from launcher.cluster.cluster import scratch_directory
from launcher.cluster.spec import Hosts


@dataclass(frozen=True)
class Testbed:
    network: Network
    hosts: Hosts
    directory: Path  # On the disk that holds build/.
    setup: dict[str, Any]


@contextmanager
def one_rack(nodes: int, mbit: float | None) -> Iterator[Testbed]:
    """The block runs on the master's host, from where it reaches every daemon."""
    with private_network() as network, scratch_directory("bench") as directory:
        rack = network.add_rack()
        master, *others = (network.add_host(rack, mbit) for _ in range(nodes + 1))
        links = f"tbf in both directions, {SHAPER}" if mbit else "unshaped"
        with inside(master.namespace):
            setup = {"nodes": nodes, "mbit": mbit, "links": links}
            yield Testbed(network, Hosts(master, others), directory, setup)
