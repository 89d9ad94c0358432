"""Builds shaped hosts, measures every variant of a scenario in one run, and removes the hosts."""

import json
import os
from argparse import ArgumentParser

from launcher import paths
from launcher.bench.hdfs_repair import hdfs_repair, hdfs_repair_unshaped
from launcher.bench.repair import repair
from launcher.commands.arguments import count_up_to
from launcher.errors import LauncherError
from launcher.toolchain.build import build_product

_SCENARIOS = {
    "repair": repair,
    "hdfs-repair": hdfs_repair,
    "hdfs-repair-unshaped": hdfs_repair_unshaped,
}


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("scenario", choices=_SCENARIOS)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--runs", metavar="N", type=count_up_to(1000), default=5, help="default 5")
    options = parser.parse_args(arguments)
    if os.geteuid() != 0:
        raise LauncherError("making network namespaces needs root; run this with sudo")
    build_product(paths.PROBE.name)
    report = _SCENARIOS[options.scenario](options.runs)
    if options.json:
        print(json.dumps(report.to_json(options.scenario)))
    else:
        print(report.to_table(options.scenario))
    return 0 if report.verified else 1
