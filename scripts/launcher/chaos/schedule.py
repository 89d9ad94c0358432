"""The faults of a campaign, as a function of its seed."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

NODES = 10
# These are killed only early in a campaign, so that a leak in them has time to show.
_WITNESS_SERVICES = ("coordinator", "guard", "reader", "writer-0")
WITNESSES = (
    *_WITNESS_SERVICES,
    *(f"{kind}-{node}" for kind in ("helper", "datanode") for node in range(0, NODES, 2)),
)
_OTHER_NODES = range(1, NODES, 2)
_OTHER_SERVICES = ("namenode", "redis", "writer-1", "archiver")

_WEIGHTS = {
    "kill": 6,
    "freeze": 4,
    "partition": 3,
    "packet-loss": 2,
    "full-disk": 2,
    "flip-on-disk": 2,
    "flip-on-wire": 2,
    "flip-in-helper": 1,
}
KINDS = tuple(_WEIGHTS)
_MAY_END_A_PROCESS = ("kill", "full-disk", "flip-in-helper")
_SHARE_OF_SERVICES = 0.35
_SHARE_OF_LONG = 0.15
_SHORT_SECONDS = (0.5, 4.0)
_LONG_SECONDS = (8.0, 16.0)  # The NameNode gives a node up after 8 to 13 s.


@dataclass(frozen=True)
class Fault:
    kind: str
    node: int | None
    services: tuple[str, ...]  # Of a kill or a freeze.
    seconds: float
    seed: int  # For its remaining choices.

    def __str__(self) -> str:
        return f"{self.kind} {'+'.join(self.services) or f'node-{self.node}'}"


def round_of_faults(seed: int, number: int, *, spares_witnesses: bool) -> Iterator[Fault]:
    """Endless, since a fault that finds nothing to hit does not count. Each kind comes early."""
    chance = random.Random(f"{seed} round {number}")
    kinds = chance.sample(KINDS, len(KINDS))
    while True:
        for kind in kinds:
            yield _fault(chance, kind, spares_witnesses and kind in _MAY_END_A_PROCESS)
        kinds = chance.choices(KINDS, list(_WEIGHTS.values()), k=len(KINDS))


def _fault(chance: random.Random, kind: str, spares_witnesses: bool) -> Fault:
    is_long = chance.random() < _SHARE_OF_LONG
    seconds = chance.uniform(*(_LONG_SECONDS if is_long else _SHORT_SECONDS))
    seed = chance.getrandbits(32)
    node = chance.choice(_OTHER_NODES if spares_witnesses else range(NODES))
    if kind not in ("kill", "freeze"):
        return Fault(kind, node, (), seconds, seed)
    if chance.random() < _SHARE_OF_SERVICES:
        services = _OTHER_SERVICES + (() if spares_witnesses else _WITNESS_SERVICES)
        return Fault(kind, None, (chance.choice(services),), seconds, seed)
    helper, datanode = f"helper-{node}", f"datanode-{node}"
    victims = chance.choice([(helper,), (helper,), (datanode,), (helper, datanode)])
    return Fault(kind, node, victims, seconds, seed)
