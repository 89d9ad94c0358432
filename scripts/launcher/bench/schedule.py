"""The `schedule` scenario: a large cluster by the cost model."""

from launcher.bench.report import Scenario

SCENARIOS: dict[str, Scenario] = {}
