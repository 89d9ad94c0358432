"""Builds the programs into build/bin and the jars and libraries into build/lib."""

import os
from collections.abc import Sequence
from pathlib import Path

from launcher import paths
from launcher.shell import capture, exclusive, run, say
from launcher.toolchain.packages import install_missing_packages

_PRODUCT_TARGETS = [
    "stripeline",
    "stripeline-helper",
    "stripeline-coordinator",
    "stripeline-qfs-relay",
    "stripeline_client",
]
_LOCK = paths.BUILD / "build.lock"
_JAR_STAMP = paths.BUILD / "jars.stamp"


def cpu_count() -> int:
    return len(os.sched_getaffinity(0))


def install_packages() -> None:
    """All that stock Hadoop needs. The other functions here include it."""
    if not is_build_skipped():
        with exclusive(_LOCK):
            install_missing_packages()


def build_product(*extra_targets: str) -> None:
    """Builds what a cluster runs, and no test program but `extra_targets`."""
    build_targets([*_PRODUCT_TARGETS, *extra_targets])


def build_everything() -> None:
    build_targets(["all"])


def build_sanitized() -> None:
    install_packages()
    cmake_build(paths.SANITIZE_BUILD, ["-DSTRIPELINE_SANITIZE=ON"], ["all"])


def build_thread_sanitized(tests: Sequence[str]) -> None:
    install_packages()
    cmake_build(paths.THREAD_SANITIZE_BUILD, ["-DSTRIPELINE_SANITIZE_THREADS=ON"], list(tests))


def is_build_skipped() -> bool:
    return os.environ.get("STRIPELINE_SKIP_BUILD") == "1"


def build_targets(targets: list[str]) -> None:
    if is_build_skipped():
        return
    with exclusive(_LOCK):
        install_missing_packages()
        cmake_build(paths.NATIVE_BUILD, [f"-DSTRIPELINE_OUTPUT_DIR={paths.BUILD}"], targets)
        _package_jars()


def cmake_build(build_dir: Path, options: list[str], targets: list[str]) -> None:
    if not (build_dir / "build.ninja").exists():
        say("Building the C++ programs. The first build takes several minutes.")
        capture(["cmake", "-S", paths.ROOT, "-B", build_dir, "-G", "Ninja", *options])
    run(["cmake", "--build", build_dir, "--parallel", str(cpu_count()), "--target", *targets])


def _package_jars() -> None:
    inputs = _describe_jar_inputs()
    are_built = paths.PLUGIN_JAR.exists() and paths.QFS_BRIDGE_JAR.exists()
    if are_built and _JAR_STAMP.exists() and _JAR_STAMP.read_text() == inputs:
        return
    say("Building the jars")
    run(["mvn", "-B", "-q", "package", "-DskipTests"])
    _JAR_STAMP.write_text(inputs)


def _describe_jar_inputs() -> str:
    """A text that changes whenever a file that goes into a jar is added, changed or removed."""
    patterns = ["pom.xml", "java/*/pom.xml", "java/*/src/main/**/*", "native/wire/*.proto"]
    files = [file for pattern in patterns for file in paths.ROOT.glob(pattern)]
    files += paths.LIB.glob("*.so*")
    return "".join(f"{file} {file.stat().st_mtime_ns}\n" for file in sorted(files))
