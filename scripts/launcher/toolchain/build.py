"""Builds the programs into build/bin and the jars and libraries into build/lib."""

import os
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
    if not _is_skipped():
        with exclusive(_LOCK):
            install_missing_packages()


def build_product(*extra_targets: str) -> None:
    """Builds what a cluster runs, and no test program but `extra_targets`."""
    _build([*_PRODUCT_TARGETS, *extra_targets])


def build_everything() -> None:
    _build(["all"])


def build_sanitized() -> None:
    install_packages()
    _cmake(paths.SANITIZE_BUILD, ["-DSTRIPELINE_SANITIZE=ON"], ["all"])


def _is_skipped() -> bool:
    return os.environ.get("STRIPELINE_SKIP_BUILD") == "1"


def _build(targets: list[str]) -> None:
    if _is_skipped():
        return
    with exclusive(_LOCK):
        install_missing_packages()
        _cmake(paths.NATIVE_BUILD, [f"-DSTRIPELINE_OUTPUT_DIR={paths.BUILD}"], targets)
        _package_jars()


def _cmake(build_dir: Path, options: list[str], targets: list[str]) -> None:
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
