"""Where things are in the source tree and under build/."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
NATIVE_BUILD = BUILD / "native"
SANITIZE_BUILD = BUILD / "sanitize"
THREAD_SANITIZE_BUILD = BUILD / "sanitize-threads"
PORTABLE_BUILD = BUILD / "portable"
DIST = BUILD / "dist"
PROBE = BUILD / "bin/stripeline-probe"

# Clusters, tests and benchmarks can run an installed Stripeline in place of the one that is built.
_INSTALLED = os.environ.get("STRIPELINE_PREFIX")
_PREFIX = Path(_INSTALLED).absolute() if _INSTALLED else BUILD
LIB = _PREFIX / ("lib/stripeline" if _INSTALLED else "lib")
CLI = _PREFIX / "bin/stripeline"
HELPER = _PREFIX / "bin/stripeline-helper"
COORDINATOR = _PREFIX / "bin/stripeline-coordinator"
QFS_RELAY = _PREFIX / "bin/stripeline-qfs-relay"
PLUGIN_JAR = LIB / "stripeline-hdfs-plugin.jar"
QFS_BRIDGE_JAR = LIB / "stripeline-qfs-bridge.jar"
