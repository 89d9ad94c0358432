"""Hosts in network namespaces, on links shaped in both directions.

One more namespace is the switch. It has a bridge for each rack, joined by uplinks to a core bridge.
Nothing in it has a route to any other network.
"""

import ctypes
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ipaddress import IPv4Network
from pathlib import Path

from launcher.cluster.spec import Host
from launcher.errors import LauncherError
from launcher.shell import capture
from launcher.signals import uninterrupted

SHAPER = "burst 256kb latency 20ms"

_SUBNET = IPv4Network("10.77.0.0/16")
_CLONE_NEWNET = 0x40000000


class Network:
    """Made by `private_network`. A rate of None leaves a link unshaped."""

    def __init__(self) -> None:
        self._prefix = f"stripeline-{os.getpid()}"
        self._switch = f"{self._prefix}-switch"
        self._namespaces: list[str] = []
        self._hosts = 0
        self._racks = 0
        self._shared_links = 0
        self._ports: dict[Host, str] = {}
        self._diverted: set[Host] = set()

    def add_rack(self, uplink_mbit: float | None = None) -> int:
        if self._racks == 0:
            self._add_namespace(self._switch)
            self._add_bridge("core")
        rack = self._racks
        self._racks += 1
        self._add_bridge(f"rack{rack}")
        _ip(self._switch, f"link add up{rack} type veth peer name down{rack}")
        for device, bridge in ((f"up{rack}", f"rack{rack}"), (f"down{rack}", "core")):
            _ip(self._switch, f"link set {device} master {bridge}")
            _raise_link(self._switch, device, uplink_mbit)
        return rack

    def add_host(self, rack: int, mbit: float | None) -> Host:
        self._hosts += 1
        address, port = _SUBNET[self._hosts], f"port{self._hosts}"
        namespace = f"{self._prefix}-host{self._hosts}"
        self._add_namespace(namespace)
        _ip(self._switch, f"link add {port} type veth peer name eth0 netns {namespace}")
        _ip(self._switch, f"link set {port} master rack{rack}")
        _ip(namespace, f"address add {address}/{_SUBNET.prefixlen} dev eth0")
        _ip(namespace, "link set lo up")
        _raise_link(self._switch, port, mbit)
        _raise_link(namespace, "eth0", mbit)
        host = Host(str(address), namespace)
        self._ports[host] = port
        return host

    def add_shared_link(
        self, senders: Sequence[Host], receivers: Sequence[Host], mbit: float
    ) -> None:
        """Sends all that goes from `senders` to `receivers` through one more limit."""
        link = f"shared{self._shared_links}"
        self._shared_links += 1
        _ip(self._switch, f"link add {link} type ifb")
        _raise_link(self._switch, link, mbit)
        for sender in senders:
            port = self._ports[sender]
            if sender not in self._diverted:
                self._diverted.add(sender)
                _tc(self._switch, f"qdisc add dev {port} ingress")
            for receiver in receivers:
                match = f"protocol ip prio 1 u32 match ip dst {receiver.address}/32"
                divert = f"action mirred egress redirect dev {link}"
                _tc(self._switch, f"filter add dev {port} ingress {match} {divert}")

    def traffic(self) -> tuple[int, int]:
        """Bytes that all hosts have sent so far, and bytes that have passed between racks."""
        with inside(self._switch):
            table = Path("/proc/thread-self/net/dev").read_text()
        from_hosts = across_racks = 0
        for line in table.splitlines()[2:]:
            device, _, counters = line.strip().partition(":")
            received, sent = (int(counters.split()[column]) for column in (0, 8))
            from_hosts += received if device.startswith("port") else 0
            across_racks += sent if device.startswith("down") else 0
        return from_hosts, across_racks

    def remove(self) -> None:
        with uninterrupted():
            for namespace in self._namespaces:
                subprocess.run(["ip", "netns", "delete", namespace], check=False)

    def _add_namespace(self, name: str) -> None:
        self._namespaces.append(name)
        capture(["ip", "netns", "add", name])

    def _add_bridge(self, name: str) -> None:
        _ip(self._switch, f"link add {name} type bridge mcast_snooping 0")
        _raise_link(self._switch, name, None)


@contextmanager
def private_network() -> Iterator[Network]:
    """An empty network, which is removed afterwards with all that was added to it."""
    network = Network()
    try:
        yield network
    finally:
        network.remove()


@contextmanager
def inside(namespace: str | None) -> Iterator[None]:
    """Moves this thread, and the processes that it starts, into a namespace for the block."""
    with Path("/proc/thread-self/ns/net").open() as home:
        with Path(f"/run/netns/{namespace}").open() as destination:
            _enter(destination.fileno())
        try:
            yield
        finally:
            _enter(home.fileno())


def _enter(namespace_fd: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(namespace_fd, _CLONE_NEWNET) != 0:
        raise LauncherError(f"cannot enter a namespace: {os.strerror(ctypes.get_errno())}")


def _ip(namespace: str, arguments: str) -> None:
    capture(["ip", "-n", namespace, *arguments.split()])


def _tc(namespace: str, arguments: str) -> None:
    capture(["tc", "-n", namespace, *arguments.split()])


def _raise_link(namespace: str, device: str, mbit: float | None) -> None:
    """Brings a device up, and limits what it sends. Without IPv6 it is silent when idle."""
    _ip(namespace, f"link set {device} addrgenmode none")
    _ip(namespace, f"link set {device} up")
    if mbit is not None:
        _tc(namespace, f"qdisc add dev {device} root tbf rate {mbit}mbit {SHAPER}")
