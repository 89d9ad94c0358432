"""Injects one fault, holds it for its time, and ends it."""

import os
import random
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from launcher.chaos.arena import disk_of
from launcher.chaos.packet_rules import apply_rules, by_chance
from launcher.chaos.schedule import Fault
from launcher.chaos.stripes import Stripes
from launcher.chaos.victims import Daemon, Victim
from launcher.cluster.block_files import flip_bit
from launcher.cluster.cluster import Cluster
from launcher.cluster.process import is_frozen
from launcher.units import KIB, MIB
from launcher.waiting import wait_for

_SHARE_OF_VOLUME_FLIPS = 0.3
_HELPER_FAULT_SECONDS = 10

# Returns its proof that the fault fired, or None if it found nothing to hit.
_Injection = Callable[[Fault, random.Random], str | None]


class Faults:
    """Safe on any thread, for faults that share no node or service."""

    def __init__(self, cluster: Cluster, victims: Mapping[str, Victim], stripes: Stripes) -> None:
        self._cluster, self._victims, self._stripes = cluster, victims, stripes
        self._volume_flip = threading.Lock()
        self._injections: dict[str, _Injection] = {
            "kill": self._kill,
            "freeze": self._freeze,
            "partition": self._partition,
            "packet-loss": self._lose_packets,
            "full-disk": self._fill_disk,
            "flip-on-disk": self._flip_on_disk,
            "flip-on-wire": self._flip_on_wire,
            "flip-in-helper": self._flip_in_helper,
        }

    def inject(self, fault: Fault) -> str | None:
        """Returns the proof that it fired, or None."""
        return self._injections[fault.kind](fault, random.Random(fault.seed))

    def note_scrub(self) -> None:
        """The volume is whole again, and so can bear another flip."""
        self._volume_flip = threading.Lock()

    def _running(self, fault: Fault) -> dict[int, Victim]:
        victims = (self._victims[name] for name in fault.services)
        return {pid: victim for victim in victims if (pid := victim.pid())}

    def _kill(self, fault: Fault, _: random.Random) -> str | None:
        victims = self._running(fault)
        for victim in victims.values():
            victim.kill()
        time.sleep(fault.seconds)
        for victim in victims.values():
            victim.revive()
        return f"{list(victims)} ended" if victims else None

    def _freeze(self, fault: Fault, _: random.Random) -> str | None:
        victims = self._running(fault)
        for victim in victims.values():
            victim.send(signal.SIGSTOP)
        time.sleep(fault.seconds)
        frozen = list(filter(is_frozen, victims))
        for victim in victims.values():
            victim.send(signal.SIGCONT)
        return f"{frozen} stood still" if frozen else None

    def _partition(self, fault: Fault, chance: random.Random) -> str | None:
        layout = self._cluster.layout
        nodes = [layout.host(n) for n in range(layout.spec.datanodes) if n != fault.node]
        far = chance.choice(
            [[layout.master], nodes, [layout.master, *nodes], chance.sample(nodes, 3)]
        )
        addresses = f"{{ {', '.join(host.address for host in far)} }}"
        rules = {"input": [f"ip saddr {addresses} counter drop"]}
        if chance.random() < 1 / 2:
            rules["output"] = [f"ip daddr {addresses} counter drop"]
        return self._with_rules(fault, rules, f"packets dropped, {'+'.join(rules)} {addresses}")

    def _lose_packets(self, fault: Fault, chance: random.Random) -> str | None:
        percent = chance.choice([3, 10, 30])
        rules = {"input": [f"iif eth0 {by_chance(percent)} counter drop"]}
        return self._with_rules(fault, rules, f"packets dropped, {percent}%")

    def _flip_on_wire(self, fault: Fault, chance: random.Random) -> str | None:
        """On helpers' ports only. A veth checks no TCP checksum, so the flip arrives."""
        addresses = (a for h in self._cluster.helpers for a in (h.address, h.client_address))
        ports = ", ".join(address.rpartition(":")[2] for address in addresses)
        offset = 2 * chance.randrange(16, 100)  # From the start of TCP's header.
        word = f"@th,{8 * offset},16"
        flip = f"{word} set {word} ^ {1 << chance.randrange(16)}"
        rule = f"{{ {ports} }} ip length > {offset + 22} {by_chance(5)} counter {flip}"
        rules = {"output": [f"tcp sport {rule}", f"tcp dport {rule}"]}
        return self._with_rules(fault, rules, "packets spoilt")

    def _with_rules(self, fault: Fault, rules: Mapping[str, list[str]], what: str) -> str | None:
        packets = apply_rules(self._cluster.layout.host(_node(fault)), rules, fault.seconds)
        return f"{packets} {what}" if packets else None

    def _fill_disk(self, fault: Fault, _: random.Random) -> str | None:
        filler = disk_of(self._cluster.layout.directory, _node(fault)) / "filler"
        deadline = time.monotonic() + fault.seconds
        with filler.open("wb") as file:
            while time.monotonic() < deadline:  # Deletions keep making room.
                _take_all_room(file.fileno())
                free = os.statvfs(filler).f_bavail
                time.sleep(0.1)
        filler.unlink()
        helper = self._cluster.helpers[_node(fault)]
        if not helper.metric("volume_serving"):  # As the manual tells an operator.
            self._victims[helper.name].kill()
            self._victims[helper.name].revive()
        return None if free else "no block was free"

    def _flip_on_disk(self, fault: Fault, chance: random.Random) -> str | None:
        if chance.random() >= _SHARE_OF_VOLUME_FLIPS:
            return self._stripes.flip(chance, _node(fault))
        shards = sorted(self._cluster.helpers[_node(fault)].plain_dir.glob(".volumes/*.shard"))
        if not (shards and self._volume_flip.acquire(blocking=False)):
            return None
        shard = chance.choice(shards)
        size = shard.stat().st_size
        offset = chance.randrange(size // 2, size)  # Among its pages.
        flip_bit(shard, offset, chance.randrange(8))
        return f"byte {offset} of {shard}"

    def _flip_in_helper(self, fault: Fault, chance: random.Random) -> str | None:
        """Spoils a partial sum before its frame's CRC is made, as bad memory would."""
        helper, name = (
            self._cluster.helpers[_node(fault)],
            chance.choice(["flip_bit", "swap_slices"]),
        )
        daemon = self._victims[helper.name]
        assert isinstance(daemon, Daemon)
        daemon.kill()
        daemon.revive({"STRIPELINE_FAULTS": name})
        deadline = time.monotonic() + _HELPER_FAULT_SECONDS
        wait_for(
            name,
            lambda: helper.metric("faults_fired_total") or time.monotonic() > deadline,
            poll_seconds=0.5,
        )
        if helper.metric("faults_fired_total"):
            return f"{name} fired"
        daemon.kill()  # Disarms it.
        daemon.revive()
        return None


def _node(fault: Fault) -> int:
    assert fault.node is not None
    return fault.node


def _take_all_room(descriptor: int) -> None:
    for step in (256 * MIB, MIB, 4 * KIB):
        with suppress(OSError):
            while True:
                os.posix_fallocate(descriptor, os.fstat(descriptor).st_size, step)
