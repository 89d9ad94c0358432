"""The parity of one stripe whose replicas stay where they are, on the plain store."""

import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from launcher import paths
from launcher.bench.direct import send_block
from launcher.bench.meter import Meter
from launcher.bench.report import Report, Run, Variant, measure, settle
from launcher.cluster.block_files import BlockFiles
from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.plain_store import PlainGroup
from launcher.cluster.spec import Spec
from launcher.hosts.testbed import one_rack
from launcher.shell import capture
from launcher.units import MIB

_K, _M = 6, 3
_NODES = 10
_BLOCK_BYTES = 64 * MIB
_SEEDS = range(5)


@dataclass(frozen=True)
class _Layout:
    replicas: Mapping[int, Sequence[int]]  # The nodes of each block that exists.
    targets: Mapping[int, int]  # The node for each parity that does not.


def _chained(blocks: int, copies: int) -> _Layout:
    """The paper's: block i is on nodes i, i+1, ... of a ring."""
    replicas = {i: [(i + step) % blocks for step in range(copies)] for i in range(blocks)}
    return _Layout(replicas, {index: index for index in range(blocks, _K + _M)})


def _random(seed: int) -> _Layout:
    """Each data block is to stay on one of its nodes, and no parity may share one of those."""
    rng = random.Random(seed)
    replicas = {index: rng.sample(range(_NODES), 3) for index in range(_K)}
    survivors: set[int] = set()
    while len(survivors) < _K:
        survivors = {rng.choice(nodes) for nodes in replicas.values()}
    others = rng.sample(sorted(set(range(_NODES)) - survivors), _M)
    return _Layout(replicas, dict(enumerate(others, _K)))


class _Encoder:
    def __init__(self, cluster: Cluster, meter: Meter) -> None:
        """Seeds the whole stripe, and takes it out of the stores to compare with."""
        self._cluster = cluster
        self._meter = meter
        self._group = PlainGroup(
            f"jerasure-{_K}-{_M}", 16, _K * _BLOCK_BYTES, cluster.helpers[: _K + _M]
        )
        self._group.seed()
        folder = cluster.layout.directory
        self.originals = [
            BlockFiles(files.data.rename(folder / f"{i}"), files.meta.rename(folder / f"{i}.meta"))
            for i, files in enumerate(map(self._group.files, range(_K + _M)))
        ]
        self._digests = [files.digests() for files in self.originals]

    def run(self, layout: _Layout, scheme: str = "pipelines") -> Run:
        group, helpers = self._group, self._cluster.helpers
        replicas = [self._place(i, node) for i, nodes in layout.replicas.items() for node in nodes]
        settle(self.originals[index] for index in layout.replicas)
        call = group.parity_call(
            {index: [helpers[n] for n in nodes] for index, nodes in layout.replicas.items()},
            {index: helpers[node] for index, node in layout.targets.items()},
            scheme,
        )
        driver = self._cluster.layout.node_address(layout.targets[_K + _M - 1], "helper-reads")
        payload_before = self._payload_bytes()
        before = self._meter.read()
        answer = json.loads(capture([paths.PROBE, "encode", driver], stdin=json.dumps(call)))
        usage = self._meter.read() - before
        blocks_sent = (self._payload_bytes() - payload_before) / _BLOCK_BYTES
        parity = {index: group.files(index, helpers[n]) for index, n in layout.targets.items()}
        is_exact = all(files.digests() == self._digests[i] for i, files in parity.items())
        for files in (*replicas, *parity.values()):
            files.remove()
        return Run(answer["seconds"], usage, is_exact, {"blocks_sent": blocks_sent})

    def run_median(self, layouts: Sequence[_Layout]) -> Run:
        runs = sorted(map(self.run, layouts), key=lambda run: run.seconds)
        return replace(runs[len(runs) // 2], is_exact=all(run.is_exact for run in runs))

    def _place(self, index: int, node: int) -> BlockFiles:
        files = self._group.files(index, self._cluster.helpers[node])
        files.data.parent.mkdir(exist_ok=True)
        files.meta.hardlink_to(self.originals[index].meta)
        files.data.hardlink_to(self.originals[index].data)
        return files

    def _payload_bytes(self) -> float:
        return sum(
            helper.metric("network_bytes_total", direction="sent")
            for helper in self._cluster.helpers
        )


def archive_in_place(runs: int) -> Report:
    with one_rack(_NODES, 500) as bed:
        spec = Spec(_NODES, with_hdfs=False, private_redis=True)
        with running_cluster(bed.directory, spec, bed.hosts) as cluster:
            encoder = _Encoder(cluster, Meter(bed.network, cluster.services))
            ends = bed.hosts.nodes[0], bed.hosts.nodes[1]
            variants: dict[str, Variant] = {
                "direct": partial(send_block, bed.network, *ends, encoder.originals[0]),
                "paper-encoder": partial(encoder.run, _chained(_K, 1), "single-encoder"),
                "single-encoder": partial(encoder.run, _chained(_K, 3), "single-encoder"),
                "dp": partial(encoder.run, _chained(_K + 1, 2)),
                "3x": partial(encoder.run, _chained(_K, 3)),
                "random-layout": partial(encoder.run_median, [_random(seed) for seed in _SEEDS]),
            }
            setup = {
                "code": f"jerasure-{_K}-{_M}",
                "block_bytes": _BLOCK_BYTES,
                **bed.setup,
                "encoders": "single-encoder has three of the blocks, and paper-encoder one",
                "timed": "from the call to the helper's answer, checks and fsync included",
                "cpu": "all helpers, the coordinator and its Redis",
            }
            return measure(variants, setup, runs, warm_ups=1)


SCENARIOS = {"archive-in-place": archive_in_place}
