"""Injects seeded faults into a real HDFS under repairs, reads, archival and writes."""

import json
import os
import shutil
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from launcher import paths
from launcher.chaos.arena import running_arena
from launcher.chaos.campaign import Campaign
from launcher.cluster.class_archive import prepare_hadoop
from launcher.commands.arguments import add_hadoop_option, count_up_to
from launcher.errors import LauncherError
from launcher.shell import say
from launcher.toolchain.build import build_product


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument(
        "--faults", metavar="N", type=count_up_to(100_000), default=500, help="default 500"
    )
    parser.add_argument("--seed", metavar="N", type=int, default=1, help="default 1")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_hadoop_option(parser)
    options = parser.parse_args(arguments)
    if os.geteuid() != 0:
        raise LauncherError("making network namespaces and disks needs root; run this with sudo")
    build_product()
    prepare_hadoop(options.hadoop)
    directory = Path(tempfile.mkdtemp(prefix="chaos-", dir=paths.BUILD))
    say(f"The journal and the logs are in {directory}, which stays if the campaign fails.")
    with running_arena(directory, options.hadoop) as cluster, ExitStack() as stack:
        report = Campaign(cluster, options.seed, stack).run(options.faults)
    print(json.dumps(report) if options.json else _to_text(report))
    if report["violations"]:
        return 1
    shutil.rmtree(directory)
    return 0


def _to_text(report: dict[str, Any]) -> str:
    lines = [
        f"Seed {report['seed']}: {sum(report['faults'].values())} faults in {report['seconds']} s"
    ]
    for table in ("faults", "steps", "failed_steps", "work", "repairs", "reads"):
        counts = (f"{n} {name}" for name, n in (report[table] or {}).items() if isinstance(n, int))
        lines.append(f"  {table.replace('_', ' '):<14}{', '.join(counts) or 'none'}")
    if not report["leaks_judged"]:
        lines.append("There were too few rounds to look for leaks.")
    return "\n".join([*lines, *(report["violations"] or ["Every promise held."])])
