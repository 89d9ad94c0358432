"""Shards that Ceph's own tool has encoded."""

import itertools
import random
from pathlib import Path

import pytest

from launcher.toolchain.ceph import encode_with_ceph
from support.rebuilds import rebuild

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("plugin", ["jerasure", "isa"])
@pytest.mark.parametrize(("k", "m"), [(2, 1), (4, 2), (6, 3), (8, 3), (10, 4)])
@pytest.mark.parametrize(("size", "stripe_unit"), [(1, 4096), (300_001, 4096), (1 << 21, 65536)])
def test_lost_shards_are_rebuilt_exactly(
    tmp_path: Path, plugin: str, k: int, m: int, size: int, stripe_unit: int
) -> None:
    chance = random.Random(size + k)
    file = tmp_path / "object"
    file.write_bytes(chance.randbytes(size))
    profile = f"plugin={plugin},technique=reed_sol_van,k={k},m={m}"
    encode_with_ceph(file, profile, stripe_unit, k + m)
    shards = {index: tmp_path / f"object.{index}" for index in range(k + m)}
    options = ["--format", "ceph", "--code", f"{plugin}-{k}-{m}", "--group-bytes", size]

    widest = list(itertools.combinations(shards, m))
    for lost in [*((index,) for index in shards), *chance.sample(widest, min(15, len(widest)))]:
        out = tmp_path / "-".join(map(str, ("out", *lost)))
        inputs = {index: shard for index, shard in shards.items() if index not in lost}
        done = rebuild(out, inputs, *options, "--cell", stripe_unit)
        assert done.returncode == 0, done.stderr
        assert {int(f.name): f.read_bytes() for f in out.iterdir()} == {
            index: shards[index].read_bytes() for index in lost
        }
