"""Where things are in the source tree and under build/."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
NATIVE_BUILD = BUILD / "native"
SANITIZE_BUILD = BUILD / "sanitize"
LIB = BUILD / "lib"

CLI = BUILD / "bin/stripeline"
HELPER = BUILD / "bin/stripeline-helper"
COORDINATOR = BUILD / "bin/stripeline-coordinator"
QFS_RELAY = BUILD / "bin/stripeline-qfs-relay"
PROBE = BUILD / "bin/stripeline-probe"
PLUGIN_JAR = LIB / "stripeline-hdfs-plugin.jar"
QFS_BRIDGE_JAR = LIB / "stripeline-qfs-bridge.jar"
