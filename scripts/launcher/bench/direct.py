"""The yardstick: one block over one plain TCP connection."""

import json
import subprocess

from launcher import paths
from launcher.bench.meter import Meter
from launcher.bench.report import Run, settle
from launcher.cluster.block_files import BlockFiles
from launcher.cluster.spec import Host
from launcher.errors import LauncherError
from launcher.hosts.network import Network
from launcher.shell import Command, capture

_PORT = 9000  # Below those that clusters take.
_COMPARE_SECONDS = 60


def send_block(network: Network, sender: Host, receiver: Host, block: BlockFiles) -> Run:
    address = f"{receiver.address}:{_PORT}"
    receive: Command = [paths.PROBE, "receive", address, "--expect", block.data]
    meter = Meter(network)
    settle([block])
    before = meter.read()
    with subprocess.Popen([*receiver.command_prefix(), *receive], stdout=subprocess.PIPE) as sink:
        try:
            if sink.stdout is None or sink.stdout.readline().strip() != b"ready":
                raise LauncherError(f"the receiver on {address} did not start")
            sent = capture([*sender.command_prefix(), paths.PROBE, "send", address, block.data])
            is_exact = sink.wait(_COMPARE_SECONDS) == 0
        finally:
            sink.kill()
    return Run(json.loads(sent)["seconds"], meter.read() - before, is_exact)
