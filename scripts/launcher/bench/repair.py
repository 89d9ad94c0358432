"""The scenarios that repair one group on the plain store, each on its own network."""

from itertools import product

from launcher.bench.plain_repair import Loss, measure_repair
from launcher.bench.report import Report
from launcher.hosts.testbed import one_rack, several_racks
from launcher.units import MIB

# Mb/s from each row to each column, as measured by Li et al., "Repair Pipelining for Erasure-coded
# Storage: Algorithms and Evaluation", Table 1.
_REGIONS = {
    "California": (501.3, 57.2, 44.1, 299.9),
    "Canada": (55.3, 732.0, 63.3, 48.0),
    "Ohio": (46.3, 65.7, 332.5, 95.6),
    "Oregon": (297.8, 50.2, 93.6, 250.1),
}


def repair(runs: int) -> Report:
    with one_rack(15, 500) as bed:
        names = ("direct", "conventional", "ppr", "stripeline")
        return measure_repair(bed, Loss(10, 4, 64 * MIB, {0: 14}), names, runs)


def multi_block(runs: int) -> Report:
    with one_rack(18, 250) as bed:
        loss = Loss(10, 4, 32 * MIB, {index: 14 + index for index in range(4)})
        return measure_repair(bed, loss, ("direct", "conventional", "chain", "stripeline"), runs)


def slow_edge(runs: int) -> Report:
    with one_rack(15, 250) as bed:
        *holders, target = bed.hosts.nodes
        edge_mbit = bed.setup["edge_mbit"] = 25
        for holder in holders:
            bed.network.add_shared_link([holder], [target], edge_mbit)
        names = ("chain", "cyclic", "stripeline")
        return measure_repair(bed, Loss(10, 4, 32 * MIB, {0: 14}), names, runs)


def racks(runs: int) -> Report:
    with several_racks(3, 12, 1000, uplink_mbit=200) as bed:
        names = ("direct", "conventional", "random-chain", "stripeline")
        return measure_repair(bed, Loss(6, 3, 64 * MIB, {0: 9}), names, runs)


def regions(runs: int) -> Report:
    count = len(_REGIONS)
    with several_racks(count, 16, 1000) as bed:
        rates = list(_REGIONS.values())
        bed.setup["region_mbit"] = _REGIONS
        for source, sink in product(range(count), repeat=2):
            senders, receivers = bed.hosts.nodes[source::count], bed.hosts.nodes[sink::count]
            bed.network.add_shared_link(senders, receivers, rates[source][sink])
        names = ("conventional", "ppr", "random-chain", "weighted-chain", "stripeline")
        return measure_repair(bed, Loss(12, 4, 32 * MIB, {0: 0}), names, runs)


SCENARIOS = {
    "repair": repair,
    "multi-block": multi_block,
    "slow-edge": slow_edge,
    "racks": racks,
    "regions": regions,
}
