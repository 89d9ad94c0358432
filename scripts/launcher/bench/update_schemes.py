"""One volume under one way of updating it: the product's, or a baseline's."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from launcher import paths
from launcher.bench.meter import Meter
from launcher.cluster.cluster import Cluster, running_cluster, scratch_directory
from launcher.cluster.layout import Layout
from launcher.cluster.process import stop_all
from launcher.cluster.service import Service
from launcher.cluster.spec import Settings, Spec
from launcher.cluster.stripeline_services import Helper
from launcher.cluster.volumes import Volume, create_volume
from launcher.hosts.testbed import Testbed
from launcher.shell import Command, capture
from launcher.waiting import wait_for

BASELINES = ("replication", "in-place", "parity-log", "parix")
DEFAULT_BUDGET_SHARE = 0.005
_PUBLISHING_SECONDS = 0.3  # Helpers bring their metrics up to date four times a second.


@dataclass(frozen=True)
class VolumeShape:
    code: str
    size: int
    log_bytes: int | None = None  # None leaves the product's defaults.


@dataclass(frozen=True)
class RunningScheme:
    name: str
    volume: Volume
    helpers: Sequence[Helper]
    meter: Meter

    @property
    def helper_option(self) -> str:
        return f"--helper={self.helpers[0].address}"

    def totals(self) -> tuple[int, int]:
        """The bytes sent to other racks and those overwritten, as the helpers count them."""
        time.sleep(_PUBLISHING_SECONDS)
        return (
            int(sum(each.metric("volume_sent_bytes_total", rack="other") for each in self.helpers)),
            int(sum(each.metric("volume_overwritten_bytes_total") for each in self.helpers)),
        )

    def is_consistent(self) -> bool:
        """Whether parity, or each replica, matches the data."""
        answer = capture([paths.CLI, "volume", "scrub", self.name, "--json", self.helper_option])
        return not json.loads(answer)["bad_stripes"]


class _BaselineNode(Helper):
    ready_line = "the baseline is ready"

    def __init__(self, layout: Layout, node: int, scheme: str, shape: VolumeShape) -> None:
        super().__init__(layout, node)
        self._scheme, self._shape = scheme, shape

    def configure(self, overrides: Settings) -> Command:
        nodes, shape = range(self.layout.spec.datanodes), self._shape
        options = {
            "--dir": self.plain_dir,
            "--node": self.node,
            "--addresses": ",".join(self.layout.node_address(node, "helper") for node in nodes),
            "--racks": ",".join(self.layout.rack(node) for node in nodes),
            "--metrics": self.metrics_address,
            "--code": shape.code,
            "--bytes": shape.size,
            "--budget": shape.log_bytes or int(DEFAULT_BUDGET_SHARE * shape.size),
        }
        return [paths.PROBE, "baseline", self._scheme, *(f"{k}={v}" for k, v in options.items())]


@contextmanager
def running_scheme(
    bed: Testbed, name: str, shape: VolumeShape, port: int
) -> Iterator[RunningScheme]:
    """`name` is a baseline, `selective`, or the product. Baselines listen from `port` on."""
    settings: Settings = {"log_size": shape.log_bytes} if shape.log_bytes else {}
    spec = Spec(
        len(bed.hosts.nodes),
        bed.racks,
        with_hdfs=False,
        private_redis=True,
        helper_settings=settings,
    )
    with scratch_directory(name) as directory:
        if name in BASELINES:
            layout = Layout(directory, spec, port, bed.hosts)
            nodes = [_BaselineNode(layout, node, name, shape) for node in range(spec.datanodes)]
            with _running(nodes), closing(Volume([nodes[0].address], name)) as volume:
                yield RunningScheme(name, volume, nodes, Meter(bed.network, nodes))
            return
        with (
            running_cluster(directory, spec, bed.hosts) as cluster,
            closing(_create(cluster, name, shape)) as volume,
        ):
            yield RunningScheme(name, volume, cluster.helpers, Meter(bed.network, cluster.services))


def _create(cluster: Cluster, name: str, shape: VolumeShape) -> Volume:
    options = [f"--code={shape.code}"]
    if shape.log_bytes:
        options += [f"--log-budget={shape.log_bytes}", "--max-age=24h"]
    if name == "selective":
        options += ["--commit-plan=selective", "--no-grouping"]
    return create_volume(cluster, name, shape.size, *options)


@contextmanager
def _running(services: Sequence[Service]) -> Iterator[None]:
    def are_ready() -> bool:
        for service in services:
            service.check_running()
        return all(service.has_logged(service.ready_line) for service in services)

    try:
        for service in services:
            service.launch()
        wait_for("the baseline's nodes", are_ready)
        yield
    finally:
        stop_all([service.process for service in services])
