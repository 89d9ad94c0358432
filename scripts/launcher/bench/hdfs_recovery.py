"""The scenarios that recover a whole DataNode on real HDFS."""

from launcher.bench.report import Scenario

SCENARIOS: dict[str, Scenario] = {}
