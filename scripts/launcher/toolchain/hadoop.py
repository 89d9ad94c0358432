"""Released Hadoop jars from Maven Central, and the command that runs a class from them."""

import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from launcher import paths
from launcher.shell import capture, exclusive, say

DEFAULT_VERSION = "3.4.2"
OTHER_VERSIONS = ("3.3.6", "3.5.0")

_POM = Path(__file__).with_name("hadoop-pom.xml")
_SHADED_POM = Path(__file__).with_name("hadoop-shaded-pom.xml")
# The daemons' web pages, and a rack mapping by host name: on loopback all nodes share one address.
_TAKEN_FROM_TEST_JARS = ("webapps/", "org/apache/hadoop/net/StaticMapping")

# For short or light work. These trade peak speed for start-up time, so never time a JVM with them.
QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms24m", "-Xmx400m")
FULL_SPEED_JVM = ("-Xmx1g",)


@dataclass(frozen=True)
class Hadoop:
    version: str

    @property
    def cache(self) -> Path:
        return paths.BUILD / "hadoop" / self.version

    @property
    def class_archive(self) -> Path:
        """A CDS archive of the jars. The JVM does without it if it is absent or stale."""
        return self.cache / "classes.jsa"

    def jars(self) -> list[Path]:
        """Hadoop's class path, fetched on first use."""
        return self._listed("classpath", self._fetch)

    def shaded_client_jars(self) -> list[Path]:
        """What applications such as Spark run on instead."""
        return self._listed("shaded-classpath", lambda: self._resolve(_SHADED_POM))

    def _listed(self, name: str, fetch: Callable[[], list[Path]]) -> list[Path]:
        listing = self.cache / name
        with exclusive(self.cache / "lock"):
            # The jars may lie in the Maven repository of another user.
            known = _read_classpath(listing) if listing.exists() else []
            if not (known and all(os.access(jar, os.R_OK) for jar in known)):
                listing.write_text(join_classpath(fetch()))
            return _read_classpath(listing)

    def java(self, *extra_classpath: Path) -> list[str]:
        """A command that JVM options, a class and its arguments may follow."""
        return [
            java_program(),
            # The JVM's own warnings would go to standard output, into the data of `dfs -cat`.
            "-Xlog:disable",
            "-XX:-UsePerfData",
            # WebHDFS fails without this, which Hadoop's own scripts also pass.
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            f"-XX:SharedArchiveFile={self.class_archive}",
            "-cp",
            # The archive is used only while the jars come first.
            join_classpath([*self.jars(), *extra_classpath]),
        ]

    def _resolve(self, pom: Path) -> list[Path]:
        say(f"Fetching Hadoop {self.version}")
        resolved = self.cache / "resolved"
        resolved.unlink(missing_ok=True)
        options = [f"-Dhadoop.version={self.version}", f"-Dmdep.outputFile={resolved}"]
        capture(["mvn", "-B", "-q", "-f", pom, "dependency:build-classpath", *options])
        return _read_classpath(resolved)

    def _fetch(self) -> list[Path]:
        self.class_archive.unlink(missing_ok=True)
        jars = self._resolve(_POM)
        test_jars = [jar for jar in jars if jar.name.endswith("-tests.jar")]
        extras = self.cache / "extras.jar"
        _copy_entries(test_jars, extras)
        return [*(jar for jar in jars if jar not in test_jars), extras]


def java_program(name: str = "java") -> str:
    home = os.environ.get("JAVA_HOME")
    return f"{home}/bin/{name}" if home else name


def join_classpath(entries: list[Path]) -> str:
    return ":".join(map(str, entries))


def _read_classpath(file: Path) -> list[Path]:
    return [Path(entry) for entry in file.read_text().strip().split(":")]


def _copy_entries(sources: list[Path], destination: Path) -> None:
    entries = {}
    for source in sources:
        with zipfile.ZipFile(source) as jar:
            wanted = (name for name in jar.namelist() if name.startswith(_TAKEN_FROM_TEST_JARS))
            entries.update({name: jar.read(name) for name in wanted})
    with zipfile.ZipFile(destination, "w") as jar:
        for name, content in entries.items():
            jar.writestr(name, content)
