"""The `repair` scenario: one RS-10-4 block on the plain store, by each scheme."""

from functools import partial

from launcher.bench.direct import send_block
from launcher.bench.meter import Meter
from launcher.bench.report import Report, Run, Variant, measure, settle
from launcher.bench.testbed import one_rack
from launcher.cluster.cluster import running_cluster
from launcher.cluster.plain_store import PlainGroup, run_repairs
from launcher.cluster.spec import Spec
from launcher.cluster.stripeline_services import Helper
from launcher.errors import LauncherError
from launcher.units import MIB

_DATA_UNITS, _PARITY_UNITS = 10, 4
_BLOCK_BYTES = 64 * MIB
_MBIT = 500
_LOST_INDEX = 0
# An empty scheme leaves the choice to the helper's default settings.
_SCHEMES = {"conventional": "conventional", "ppr": "ppr", "stripeline": ""}


def repair(runs: int) -> Report:
    nodes = _DATA_UNITS + _PARITY_UNITS + 1
    spec = Spec(datanodes=nodes, with_hdfs=False, private_redis=True)
    with one_rack(nodes, _MBIT) as bed, running_cluster(bed.directory, spec, bed.hosts) as cluster:
        *holders, target = cluster.helpers
        code = f"rs-{_DATA_UNITS}-{_PARITY_UNITS}"
        group = PlainGroup(code, 16, _DATA_UNITS * _BLOCK_BYTES, holders)
        group.seed()
        meter = Meter(bed.network, cluster.services)
        # The lost block stays on its holder, which no task names, as the original to compare with.
        sender, original = holders[_LOST_INDEX].host, group.files(_LOST_INDEX)
        variants: dict[str, Variant] = {
            "direct": partial(send_block, bed.network, sender, target.host, original)
        }
        for name, scheme in _SCHEMES.items():
            variants[name] = partial(_rebuild, meter, group, target, scheme)
        setup = {
            "code": code,
            "block_bytes": _BLOCK_BYTES,
            **bed.setup,
            "timed": "from the request to the helper's answer, checks and fsync included",
            "cpu": "all helpers, the coordinator and its Redis",
        }
        return measure(variants, setup, runs, warm_ups=1)


def _rebuild(meter: Meter, group: PlainGroup, target: Helper, scheme: str) -> Run:
    settle(group.files(index) for index in range(len(group.holders)))
    before = meter.read()
    (answer,) = run_repairs(target, [group.repair_request({_LOST_INDEX: target}, scheme)])
    usage = meter.read() - before
    if not answer.is_rebuilt or (scheme and answer.result["scheme"] != scheme):
        raise LauncherError(f"the repair did not go as asked: {answer.result}")
    rebuilt = group.files(_LOST_INDEX, target)
    is_exact = rebuilt.digests() == group.files(_LOST_INDEX).digests()
    rebuilt.remove()
    return Run(answer.seconds, usage, is_exact)


SCENARIOS = {"repair": repair}
