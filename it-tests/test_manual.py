"""The manual names all that an operator can set, see or run, and its links lead somewhere."""

import re
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pytest

from launcher import paths
from launcher.shell import capture

DOCS = paths.ROOT / "docs"
PAGES = [paths.ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
JAVA = "java/*/src/main/**/"
_FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


@cache
def _sources(*globs: str) -> str:
    return "\n".join(file.read_text() for glob in globs for file in paths.ROOT.glob(glob))


def _native(*folders: str) -> str:
    return _sources(*(f"{folder}/**/*.{ending}" for folder in folders for ending in ("cc", "h")))


def _code_on(page: Path) -> str:
    """What the page sets as code, where a name cannot be mistaken for a plain word."""
    text = page.read_text()
    inline = re.findall(r"`[^`]+`|^ {4}.*", _FENCED.sub("", text), re.MULTILINE)
    return "\n".join([*_FENCED.findall(text), *inline])


def _missing(names: Iterable[str], pages: Iterable[Path], prefix: str = "") -> list[str]:
    """A page may leave `prefix` out."""
    words = {word for page in pages for word in re.findall(r"[\w-]+(?:\.\w+)*", _code_on(page))}
    return sorted(name for name in names if not words & {name, name.removeprefix(prefix)})


def _assert_named(names: Iterable[str], least: int, *pages: str, prefix: str = "") -> None:
    found = set(names)
    assert len(found) >= least, f"the search no longer finds the names, but only {found}"
    assert _missing(found, [DOCS / page for page in pages], prefix) == []


@pytest.mark.parametrize(
    ("program", "required", "least", "page"),
    [
        (paths.HELPER, "", 25, "helper.md"),
        (paths.COORDINATOR, "", 22, "coordinator.md"),
        (paths.QFS_RELAY, 'metaserver = "m:1"\nchunk_dirs = "/a"', 10, "qfs.md"),
    ],
    ids=["helper", "coordinator", "relay"],
)
def test_a_daemons_settings(
    tmp_path: Path, program: Path, required: str, least: int, page: str
) -> None:
    # For a key that is like none of its own, a daemon lists them all.
    file = tmp_path / "settings.toml"
    file.write_text(f"{required}\n{'z' * 40} = 1\n")
    command = [program, "--config", file, "--check"]
    complaint = subprocess.run(command, capture_output=True, text=True, timeout=30).stderr
    keys = complaint.strip().partition("the settings are ")[2].split(", ")
    _assert_named(keys, least, page)
    options = re.findall(r"--[a-z-]+", capture([program, "--help"]))
    _assert_named(options, 3, page, "commands.md")


@pytest.mark.parametrize(
    ("module", "prefix", "least", "page"),
    [
        ("hdfs-plugin", "dfs.datanode.stripeline.", 5, "hdfs-plugin.md"),
        ("*", "stripeline.client.", 10, "hdfs-client.md"),
        ("*", "stripeline.library.", 1, "hdfs-plugin.md"),
        ("qfs-bridge", "stripeline.qfs.", 1, "qfs.md"),
    ],
)
def test_the_settings_in_hadoops_files(module: str, prefix: str, least: int, page: str) -> None:
    source = _sources(f"java/{module}/src/main/**/*.java")
    _assert_named(
        re.findall(rf'"({re.escape(prefix)}[a-z.]+)"', source), least, page, prefix=prefix
    )


def test_the_daemons_metrics() -> None:
    source = _native("native", "helper", "coordinator")
    names = set(re.findall(r'Series\s+\w+[\s=]*\{\s*"(stripeline_\w+)"', source))
    prefix = "stripeline_coordinator_"
    own = {name for name in names if name.startswith(prefix)}
    _assert_named(own, 20, "coordinator.md", prefix=prefix)
    _assert_named(names - own, 38, "helper.md", "development.md", prefix="stripeline_")


def test_the_guards_metrics() -> None:
    source = _sources(JAVA + "GuardReport.java")
    series = re.findall(r'add(?:Series|Header)\(\s*text,\s*"(\w+)"', source)
    findings = [name.lower() for name in re.findall(r'^ +([A-Z_]+)\("', source, re.MULTILINE)]
    _assert_named([*series, *findings], 12, "in-place.md")


def test_the_plugins_and_the_clients_metrics() -> None:
    attributes = re.findall(r" (?:get|is)(\w+)\(\);", _sources(JAVA + "PluginMXBean.java"))
    _assert_named(attributes, 11, "hdfs-plugin.md")
    calls = re.findall(r"ClientCounts\.count\(.*", _sources(JAVA + "*.java"))
    calls += re.findall(r" count\(.*", _sources(JAVA + "ClientCounts.java"))
    _assert_named(re.findall(r'"([a-z_.]*[a-z])"', "\n".join(calls)), 6, "hdfs-client.md")


def test_the_environment_variables() -> None:
    source = _native("native", "helper", "coordinator")
    source += _sources("java/*/src/**/*.java", "scripts/**/*.py", "it-tests/**/*.py")
    # Before a colon, it is a key in a table of CMake's options.
    names = re.findall(r'"(STRIPELINE_[A-Z_]+)"(?!:)', source)
    names += re.findall(r"\$\{?(STRIPELINE_[A-Z_]+)", _sources("scripts/**/*.sh"))
    _assert_named(names, 12, *(page.name for page in DOCS.glob("*.md")))


def test_each_command_and_its_options_are_on_the_pages_that_the_index_gives() -> None:
    index = DOCS / "commands.md"
    rows = re.findall(r"^\| (`[a-z].*?) \|(.*)", index.read_text(), re.MULTILINE)
    linked = {
        command: [DOCS / page for page in re.findall(r"\(([\w-]+\.md)", rest)]
        for commands, rest in rows
        for command in re.findall(r"`(.+?)`", commands)
    }
    completions = re.findall(r"'stripeline ?(.*?)'\) (.*)", capture([paths.CLI, "completion"]))
    missing = {}
    count = 0
    for command, completion in completions:
        words = command.split()
        pages = linked.get(words[0], []) if words else [index]
        options = re.findall(r"--[a-z-]+", completion)
        count += len(options)
        if lacking := _missing(words, pages) + _missing(options, [index, *pages]):
            missing[command] = lacking
    assert len(completions) >= 35
    assert count >= 150
    assert missing == {}


def _prose(page: Path) -> str:
    return _FENCED.sub("", page.read_text())


def _anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", _prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def _relative_links(page: Path) -> list[tuple[Path, str]]:
    links = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", _prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in links]


def test_every_link_leads_somewhere() -> None:
    links = [(page, *link) for page in PAGES for link in _relative_links(page)]
    assert len(links) >= 250
    broken = [
        f"{page.name} links to {target}#{anchor}"
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in _anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page() -> None:
    readme, *pages = PAGES
    assert set(pages) - {target for target, _ in _relative_links(readme)} == set()
