"""Measures repairs of one group on the plain store, scheme by scheme."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from launcher.bench.direct import send_block
from launcher.bench.meter import Meter
from launcher.bench.report import Report, Run, Variant, measure, settle
from launcher.cluster.cluster import running_cluster
from launcher.cluster.plain_store import PlainGroup, run_repairs
from launcher.cluster.spec import Spec
from launcher.cluster.stripeline_services import Helper
from launcher.errors import LauncherError
from launcher.hosts.testbed import Testbed
from launcher.shell import say


@dataclass(frozen=True)
class Loss:
    """Block i of a Reed-Solomon group is on node i."""

    data_units: int
    parity_units: int
    block_bytes: int
    targets: Mapping[int, int]  # The node for each lost block.


def measure_repair(bed: Testbed, loss: Loss, names: Sequence[str], runs: int) -> Report:
    """Each name is `direct`, a scheme, or `stripeline`, which leaves the choice to the product."""
    spec = Spec(len(bed.hosts.nodes), bed.racks, with_hdfs=False, private_redis=True)
    with running_cluster(bed.directory, spec, bed.hosts) as cluster:
        code = f"rs-{loss.data_units}-{loss.parity_units}"
        holders = cluster.helpers[: loss.data_units + loss.parity_units]
        group = PlainGroup(code, 16, loss.data_units * loss.block_bytes, holders)
        group.seed()
        targets = {index: cluster.helpers[node] for index, node in loss.targets.items()}
        rebuilder = _Rebuilder(Meter(bed.network, cluster.services), group, targets)
        say(cluster.coordinator.cli("links"))

        variants: dict[str, Variant] = {name: partial(rebuilder.run, name) for name in names}
        if "direct" in names:
            sender, receiver = len(targets), next(iter(targets.values()))
            ends = (holders[sender].host, receiver.host)
            variants["direct"] = partial(send_block, bed.network, *ends, group.files(sender))
        setup = {
            "code": code,
            "block_bytes": loss.block_bytes,
            "lost_blocks": len(targets),
            **bed.setup,
            "rates": "none are set: the coordinator probes the links before the first run",
            "timed": "from the request to the helper's answer, checks and fsync included",
            "cpu": "all helpers, the coordinator and its Redis",
        }
        report = measure(variants, setup, runs, warm_ups=1)
        report.setup["chosen_schemes"] = sorted(rebuilder.chosen)
        return report


class _Rebuilder:
    def __init__(self, meter: Meter, group: PlainGroup, targets: Mapping[int, Helper]) -> None:
        """Loses the blocks, once their digests are taken."""
        self._meter = meter
        self._group = group
        self._targets = targets
        self._originals = {index: group.files(index).digests() for index in targets}
        for index in targets:
            group.files(index).remove()
        self.chosen: set[str] = set()

    def run(self, name: str) -> Run:
        group, targets = self._group, self._targets
        scheme = "" if name == "stripeline" else name
        settle(group.files(index) for index in range(len(group.holders)) if index not in targets)
        before = self._meter.read()
        driver = next(iter(targets.values()))
        (answer,) = run_repairs(driver, [group.repair_request(targets, scheme)])
        usage = self._meter.read() - before
        result = answer.result
        is_as_asked = scheme in ("", result["scheme"]) and result["planned_by_coordinator"]
        if not answer.is_rebuilt or not is_as_asked:
            raise LauncherError(f"the repair did not go as asked: {result}")
        if not scheme:
            self.chosen.add(result["scheme"])
        rebuilt = {index: group.files(index, target) for index, target in targets.items()}
        is_exact = {index: files.digests() for index, files in rebuilt.items()} == self._originals
        for files in rebuilt.values():
            files.remove()
        return Run(answer.seconds, usage, is_exact)
