"""Proves who did a piece of work, from counters read before and after it."""

import time

from launcher.cluster.cluster import Cluster
from launcher.cluster.hadoop_conf import JMX_CACHE_SECONDS
from launcher.cluster.hadoop_services import DataNode
from launcher.waiting import wait_for

# Stock repair reads its sources and writes its result through these. Stripeline uses neither.
STOCK_OPERATIONS = ("ReadBlockOpNumOps", "WriteBlockOpNumOps")


class Tally:
    """Growth of counters since it was made. No DataNode may restart in between."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._activity = self._read_activity()
        self._stock_tasks = {node: node.plugin()["StockTasks"] for node in self._datanodes()}
        is_up = cluster.coordinator.process.is_running()
        self._repairs = cluster.coordinator.status()["repairs"] if is_up else None

    def repairs(self, outcome: str) -> int:
        """Blocks, as `stripeline status` counts them."""
        return self._cluster.coordinator.status()["repairs"][outcome] - self._repairs[outcome]

    def await_repairs(self, outcome: str, blocks: int) -> None:
        wait_for(f"{blocks} blocks to count as {outcome}", lambda: self.repairs(outcome) >= blocks)

    def stock_tasks(self) -> int:
        return sum(n.plugin()["StockTasks"] - self._stock_tasks[n] for n in self._datanodes())

    def activity(self, *counters: str) -> list[int]:
        """Hadoop's own counters, each summed over the DataNodes."""
        now = self._read_activity()
        return [sum(now[n][name] - self._activity[n][name] for n in now) for name in counters]

    def assert_stock_did_nothing(self) -> None:
        assert self.stock_tasks() == 0
        assert self.activity(*STOCK_OPERATIONS) == [0, 0]

    def assert_stock_took_over(self) -> None:
        assert self.stock_tasks() >= 1
        wait_for("stock's reads and write", lambda: all(self.activity(*STOCK_OPERATIONS)))

    def _datanodes(self) -> list[DataNode]:
        return [node for node in self._cluster.datanodes if node.process.is_running()]

    def _read_activity(self) -> dict[DataNode, dict]:
        # A reading could otherwise come from a copy made before the work that it should show.
        time.sleep(JMX_CACHE_SECONDS * 1.1)
        return {node: node.activity() for node in self._datanodes()}


def helper_total(cluster: Cluster, metric: str, **labels: str) -> float:
    """A helper metric, summed over the helpers that run."""
    running = (helper for helper in cluster.helpers if helper.process.is_running())
    return sum(helper.metric(metric, **labels) for helper in running)
