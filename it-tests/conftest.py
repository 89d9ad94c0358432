"""Options, and the report of measured figures. The tests need a finished scripts/build."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from launcher.cluster.class_archive import prepare_hadoop
from launcher.cluster.cluster import Cluster, running_cluster
from launcher.cluster.spec import Spec
from launcher.signals import interrupt_on_stop_signals
from launcher.toolchain.hadoop import DEFAULT_VERSION

pytest.register_assert_rewrite("support")

_FIGURES = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--hadoop", default=DEFAULT_VERSION, help="the Hadoop version to run")
    parser.addoption("--full", action="store_true", help="also run the slow tests")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_FIGURES] = []
    interrupt_on_stop_signals()


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not config.getoption("--full"):
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    if figures := config.stash[_FIGURES]:
        terminalreporter.section("measured")
        for line in figures:
            terminalreporter.line(line)


@pytest.fixture
def record(request: pytest.FixtureRequest) -> Callable[[str], None]:
    """Adds a measured figure to the summary that ends the run."""
    return lambda figure: request.config.stash[_FIGURES].append(f"{request.node.name}: {figure}")


@pytest.fixture(scope="session")
def hadoop(pytestconfig: pytest.Config) -> str:
    """The version under test, fetched."""
    version = pytestconfig.getoption("--hadoop")
    prepare_hadoop(version)
    return version


@pytest.fixture
def start_cluster(tmp_path: Path) -> Iterator[Callable[[Spec], Cluster]]:
    """Starts a cluster for one test. Its folder is kept if the test fails."""
    with ExitStack() as stack:
        yield lambda spec: stack.enter_context(running_cluster(tmp_path, spec))
