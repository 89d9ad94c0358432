"""The guard of files that are archived in place."""

from launcher.cluster import web
from launcher.cluster.hadoop_conf import jvm_properties
from launcher.cluster.layout import Layout
from launcher.cluster.service import Service
from launcher.cluster.spec import Settings
from launcher.shell import Command
from launcher.toolchain.hadoop import Hadoop


class Guard(Service):
    ready_line = "the guard is ready"

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, "guard", layout.master)
        self.metrics_address = layout.master_address("guard-metrics")

    def configure(self, overrides: Settings) -> Command:
        layout = self.layout
        conf = layout.our_client_conf
        options = {
            "interval": "1s",
            "safe-mode-wait": "5s",
            "metrics-listen": self.metrics_address,
            **overrides,
        }
        return [
            *Hadoop(layout.spec.hadoop).java(conf, layout.plugin_jar),
            *layout.spec.jvm_options,
            *jvm_properties(conf),
            "io.stripeline.hdfs.guard.Guard",
            *(f"--{name}={value}" for name, value in options.items()),
        ]

    def metric(self, name: str, **labels: str) -> float:
        return web.prometheus_sum(self.metrics_address, f"stripeline_guard_{name}", labels)
