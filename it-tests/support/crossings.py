"""Counts blocks that pass between racks: those that did, and the fewest that could have."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise, permutations

from launcher.cluster.cluster import Cluster
from launcher.shell import capture

_SOCKET = re.compile(r"(\S+) +(\S+) +users:\S*pid=(\d+).*?(?:bytes_received:(\d+)|$)")


def fewest_crossings(survivor_racks: Sequence[str], sources: int, target_rack: str) -> int:
    """By brute force, over every choice of sources and every order of them."""
    return min(
        sum(here != there for here, there in pairwise([*path, target_rack]))
        for chosen in {tuple(sorted(each)) for each in combinations(survivor_racks, sources)}
        for path in set(permutations(chosen))
    )


class Traffic:
    """Bytes between helpers since this was made, for less than a connection's idle lifetime.

    A helper counts what it sends but not to whom, so the kernel's counts say where it went.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._sent = self._read_sent()
        self._carried = self._read_connections()

    def blocks_across_racks(self, block_bytes: int) -> float:
        """Fails unless the connections account for each helper's own count."""
        carried = self._read_connections() - self._carried
        for node, sent in (self._read_sent() - self._sent).items():
            seen = sum(count for (sender, _, _), count in carried.items() if sender == node)
            assert abs(seen - sent) < block_bytes / 20, f"helper-{node} sent {sent}, not {seen}"
        return self.carried_bytes()[1] / block_bytes

    def carried_bytes(self) -> tuple[int, int]:
        """In all and between racks, with the plans' own messages."""
        carried = self._read_connections() - self._carried
        rack = self._cluster.layout.rack
        across = sum(count for (a, b, _), count in carried.items() if rack(a) != rack(b))
        return carried.total(), across

    def _read_sent(self) -> Counter[int]:
        return Counter(
            {
                helper.node: int(helper.metric("network_bytes_total", direction="sent"))
                for helper in self._cluster.helpers
            }
        )

    def _read_connections(self) -> Counter[tuple[int, int, str]]:
        """By sender, receiver and the connection's addresses."""
        nodes = {helper.process.pid: helper.node for helper in self._cluster.helpers}
        listing = capture(["ss", "--tcp", "--info", "--numeric", "--processes", "--oneline"])
        ends = {
            (match[1], match[2]): (nodes[int(match[3])], int(match[4] or 0))
            for match in map(_SOCKET.search, listing.splitlines())
            if match and int(match[3]) in nodes
        }
        return Counter(
            {
                (ends[peer, own][0], receiver, f"{peer} {own}"): received
                for (own, peer), (receiver, received) in ends.items()
                if (peer, own) in ends
            }
        )
