"""Rebuilt blocks equal the lost ones for every policy, checksum, kind of loss and size."""

import random
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import pytest

from launcher.cluster.cluster import Cluster
from launcher.cluster.hdfs_client import BUILT_IN_POLICIES, BlockGroup, Policy
from launcher.units import MIB
from launcher.waiting import wait_for
from support.damage import CHECKSUM_TYPES, META_HEADER
from support.files import content_of
from support.losses import lose
from support.tally import Tally

pytestmark = pytest.mark.hadoop

_BLOCK_BYTES = 2 * MIB
_SIZES: dict[str, Callable[[int], int]] = {  # By the number of data units.
    "one-byte": lambda _: 1,
    "cell-1": lambda _: MIB - 1,
    "cell+1": lambda _: MIB + 1,
    "stripe-1": lambda k: k * MIB - 1,
    "stripe+1": lambda k: k * MIB + 1,
    "three-groups": lambda k: 2 * k * _BLOCK_BYTES + MIB + 777,
}
_KINDS = ("data", "parity", "both")


@dataclass
class Case:
    """One group, and what has been done to it."""

    policy: Policy
    checksum: str
    size: str
    group: BlockGroup
    rebuilt: set[int] = field(default_factory=set)

    def blocks(self, kind: str) -> list[int]:
        indices = self.policy.indices(self.group.data_bytes)
        return [i for i in indices if (i < self.policy.data_units) == (kind == "data")]

    def kind_of(self, indices: list[int]) -> str:
        kinds = {"data" if index < self.policy.data_units else "parity" for index in indices}
        return kinds.pop() if len(kinds) == 1 else "both"


def test_every_policy_checksum_loss_and_size(
    cluster: Cluster, tmp_path: Path, record: Callable[[str], None]
) -> None:
    cases = _write_files(cluster, tmp_path)
    tally = Tally(cluster)
    rng = random.Random(1)
    patterns: Counter = Counter()
    kinds_by_size = set()
    blocks = 0

    # Each group loses data in one round and parity in the next, and then whatever is still lacking.
    for kinds in (["data"], ["parity"], _KINDS):
        losses = []
        for case in cases:
            indices = _least_covered_loss(case, kinds, patterns, rng)
            patterns[case.policy, case.checksum, case.kind_of(indices), len(indices)] += 1
            kinds_by_size.add((case.policy, case.checksum, case.size, case.kind_of(indices)))
            losses.append(indices)
        blocks += _lose_and_compare(cluster, cases, losses)
    assert set(patterns) == {
        (policy, checksum, *pattern)
        for policy, checksum in product(BUILT_IN_POLICIES, CHECKSUM_TYPES)
        for pattern in _patterns(policy, _KINDS)
    }
    assert kinds_by_size >= set(product(BUILT_IN_POLICIES, CHECKSUM_TYPES, _SIZES, _KINDS[:2]))

    # With m blocks lost every survivor is a source, and one of them is a block that we rebuilt.
    losses = [_all_losses_but_a_rebuilt_block(case, rng) for case in cases]
    blocks += _lose_and_compare(cluster, cases, losses)

    tally.await_repairs("pipelined", blocks)
    tally.await_repairs("no_spare", sum(map(len, losses)))
    assert (tally.repairs("fell_back"), tally.repairs("failed")) == (0, 0)
    tally.assert_stock_did_nothing()
    assert tally.activity("EcReconstructionTasks")[0] >= 4 * len(cases)
    assert cluster.coordinator.status()["held"] == []
    record(f"{blocks} blocks of {len(cases)} groups, in {len(patterns)} patterns of loss")


def _write_files(cluster: Cluster, staging: Path) -> list[Case]:
    for checksum, policy in product(CHECKSUM_TYPES, BUILT_IN_POLICIES):
        folder = f"{checksum}/{policy.name}"
        cluster.hdfs.make_directory(f"/test/{folder}", policy)
        (staging / folder).mkdir(parents=True)
        for size, to_bytes in _SIZES.items():
            name = f"{folder}/{size}"
            (staging / name).write_bytes(content_of(name, to_bytes(policy.data_units)))

    def put(checksum: str) -> None:
        settings = [f"-Ddfs.checksum.type={checksum}", f"-Ddfs.blocksize={_BLOCK_BYTES}"]
        cluster.hdfs.tool("dfs", *settings, "-put", "-d", str(staging / checksum), "/test")

    with ThreadPoolExecutor() as pool:
        list(pool.map(put, CHECKSUM_TYPES))

    def if_all_reported() -> list[Case] | None:
        policies = {policy.name: policy for policy in BUILT_IN_POLICIES}
        cases = []
        for group in cluster.hdfs.groups("/test"):
            checksum, policy, size = group.path.split("/")[2:]
            cases.append(Case(policies[policy], checksum, size, group))
            if sorted(group.holders) != policies[policy].indices(group.data_bytes):
                return None
        return cases

    cases = wait_for("every written block to be reported", if_all_reported)
    for case in cases:
        header = META_HEADER.unpack_from(cluster.block_files(case.group, 0).meta.read_bytes())
        assert header[1] == CHECKSUM_TYPES[case.checksum]
    assert set(Counter(c.group.path for c in cases if c.size == "three-groups").values()) == {3}
    return cases


def _patterns(policy: Policy, kinds: list[str]) -> list[tuple[str, int]]:
    """Every kind of loss with every count that it can have."""
    counts = range(1, policy.parity_units + 1)
    return [(kind, count) for kind, count in product(kinds, counts) if (kind, count) != ("both", 1)]


def _least_covered_loss(
    case: Case, kinds: list[str], covered: Counter, rng: random.Random
) -> list[int]:
    data, parity = case.blocks("data"), case.blocks("parity")
    possible = [p for p in _patterns(case.policy, kinds) if p[0] != "data" or p[1] <= len(data)]
    kind, count = min(possible, key=lambda p: (covered[(case.policy, case.checksum, *p)], -p[1]))
    if kind == "both":
        from_data = rng.randint(1, min(len(data), count - 1))
        return rng.sample(data, from_data) + rng.sample(parity, count - from_data)
    return rng.sample(case.blocks(kind), count)


def _all_losses_but_a_rebuilt_block(case: Case, rng: random.Random) -> list[int]:
    kept = rng.choice(sorted(case.rebuilt))
    others = [index for index in case.policy.indices(case.group.data_bytes) if index != kept]
    return rng.sample(others, case.policy.parity_units)


def _lose_and_compare(cluster: Cluster, cases: list[Case], losses: list[list[int]]) -> int:
    originals = lose(cluster, {case.group: lost for case, lost in zip(cases, losses, strict=True)})
    originals.await_exact()
    groups = {group.name: group for group in cluster.hdfs.groups("/test")}
    for case, lost in zip(cases, losses, strict=True):
        case.group = groups[case.group.name]
        case.rebuilt.update(lost)
    return len(originals)
