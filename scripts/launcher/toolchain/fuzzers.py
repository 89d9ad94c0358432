"""Installs and builds each fuzzer. All three engines take libFuzzer's options."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from launcher import paths
from launcher.shell import Command, capture, exclusive, run
from launcher.toolchain.build import build_targets, cmake_build, install_packages, is_build_skipped
from launcher.toolchain.hadoop import DEFAULT_VERSION, Hadoop, java_program, join_classpath
from launcher.toolchain.packages import clang_tidy, install
from launcher.toolchain.python_tools import python_tool

SOURCES = paths.ROOT / "fuzz"
FUZZ_BUILD = paths.BUILD / "fuzz"

_ATHERIS_VERSION = "3.0.0"
_JAZZER_VERSION = "0.30.0"
_MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"


@dataclass(frozen=True)
class Fuzzer:
    summary: str
    # Builds it, and returns a command that first writes its seeds into the given folder.
    prepare: Callable[[Path], Command]


def _native(name: str, seeds: Path) -> Command:
    return [_native_program(), f"--fuzzer={name}", f"--seeds={seeds}", "-close_fd_mask=2"]


@cache
def _native_program() -> Path:
    install_packages()
    suffix = clang_tidy().removeprefix("clang-tidy")
    if shutil.which("apt-get"):
        install([f"clang{suffix}", f"libclang-rt{suffix}-dev", f"llvm{suffix}"])
    _build_native(suffix)
    return FUZZ_BUILD / "bin/stripeline-fuzz"


def _build_native(clang_suffix: str) -> None:
    """`clang_suffix` follows the compiler's name, as in "-22"."""
    if is_build_skipped():
        return
    options = [
        f"-DCMAKE_C_COMPILER=clang{clang_suffix}",
        f"-DCMAKE_CXX_COMPILER=clang++{clang_suffix}",
        "-DSTRIPELINE_SANITIZE=ON",
        "-DSTRIPELINE_FUZZ=ON",
        "-DBUILD_TESTING=OFF",
    ]
    with exclusive(paths.BUILD / "fuzz.lock"):
        cmake_build(FUZZ_BUILD, options, ["stripeline-fuzz"])


def _java(seeds: Path) -> Command:
    build_targets(["stripeline_client"])  # And the jars.
    classes = FUZZ_BUILD / "classes"
    hadoop = Hadoop(DEFAULT_VERSION).jars()
    jars = [*_jazzer_jars(), paths.PLUGIN_JAR, paths.QFS_BRIDGE_JAR, *hadoop]
    sources = SOURCES.glob("java/src/test/java/**/*.java")
    capture(
        [
            java_program("javac"),
            *("-proc:none", "-cp", join_classpath(jars), "-d", classes),
            *(file for file in sources if not file.name.endswith("Test.java")),
        ]
    )
    return [
        java_program(),
        *("-Xmx512m", "-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow"),
        *("-cp", join_classpath([*jars, classes])),
        "com.code_intelligence.jazzer.Jazzer",
        "--target_class=io.stripeline.fuzz.JavaFuzzer",
        f"--target_args={seeds}",
        "--instrumentation_includes=io.stripeline.**",
        f"--reproducer_path={seeds.parent}",
        # `doctor` looks up the classes that our own jar names.
        "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.ReflectiveCall",
    ]


def _jazzer_jars() -> list[Path]:
    jars = {name: FUZZ_BUILD / f"{name}-{_JAZZER_VERSION}.jar" for name in ("jazzer", "jazzer-api")}
    for name, jar in jars.items():
        if not jar.exists():
            artifact = f"-Dartifact=com.code-intelligence:{name}:{_JAZZER_VERSION}"
            folder = f"-DoutputDirectory={jar.parent}"
            capture(["mvn", "-B", "-q", "--non-recursive", _MAVEN_COPY, artifact, folder])
    return list(jars.values())


def _python(seeds: Path) -> Command:
    install_packages()
    pip = python_tool("pip")
    atheris = FUZZ_BUILD / f"atheris-{_ATHERIS_VERSION}"
    with exclusive(paths.BUILD / "fuzz.lock"):
        if not atheris.exists():
            options = ["--quiet", "--disable-pip-version-check", f"--target={atheris}"]
            run([*pip, "install", *options, f"atheris=={_ATHERIS_VERSION}"])
    modules = f"PYTHONPATH={atheris}:{paths.ROOT / 'scripts'}"
    return ["env", modules, pip[0], SOURCES / "trace_fuzzer.py", seeds]


FUZZERS = {
    "text": Fuzzer("settings, plan files, command lines, HTTP", partial(_native, "text")),
    "wire": Fuzzer("frames, plans, calls, replies, certificates", partial(_native, "wire")),
    "stored": Fuzzer("the files of helpers and volumes, Redis", partial(_native, "stored")),
    "qfs": Fuzzer("QFS's messages and chunks, saved strides", partial(_native, "qfs")),
    "java": Fuzzer("the plugin, the HDFS client and tools, the QFS bridge", _java),
    "python": Fuzzer("block traces", _python),
}
