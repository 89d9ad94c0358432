"""Installs the Debian packages that the build and the tests need."""

import os
import re
import shutil
import subprocess

from launcher.errors import LauncherError
from launcher.shell import capture, run, say

_TO_BUILD = """
    g++ cmake ninja-build pkg-config ccache maven redis-server iproute2 python3
    libisal-dev libjerasure-dev libgf-complete-dev libhiredis-dev
    libgrpc++-dev protobuf-compiler protobuf-compiler-grpc libprotobuf-dev
    libcli11-dev libtomlplusplus-dev libspdlog-dev libfmt-dev nlohmann-json3-dev
    prometheus-cpp-dev libcivetweb-dev zlib1g-dev libgtest-dev libgmock-dev
    libssl-dev libprotozero-dev libfuse3-dev fuse3 libnghttp2-dev
"""
_TO_TEST = "python3-venv clang-format shellcheck fio groff-base nftables"
# Each is a package and its program. The first skips system headers, which halves its time.
_CLANG_TIDIES = ("clang-tidy-22", "clang-tidy")
_OLDEST_JDK = 17
_JDK = f"openjdk-{_OLDEST_JDK}-jdk-headless"


def install_missing_packages() -> None:
    wanted = (_TO_BUILD + _TO_TEST).split() + ([] if _has_jdk() else [_JDK])
    if not shutil.which(clang_tidy()):
        wanted.append(clang_tidy())
    if not shutil.which("apt-get"):
        say("Packages are installed only on Debian and its kin. If the build fails, install")
        say(f"your system's equivalents of: {' '.join(wanted)}")
        return
    install(wanted)


def install(wanted: list[str]) -> None:
    """Those that are missing, with apt."""
    if not (missing := _missing(wanted)):
        return
    say(f"Installing {' '.join(missing)}")
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-oDPkg::Lock::Timeout=300"]
    if os.geteuid() != 0:
        if not shutil.which("sudo"):
            raise LauncherError(f"ask root to run: apt-get install {' '.join(missing)}")
        apt.insert(0, "sudo")
    run([*apt, "update"])
    if clang_tidy() in missing and _is_offered(_CLANG_TIDIES[0]):
        missing[missing.index(clang_tidy())] = _CLANG_TIDIES[0]
    run([*apt, "install", "-y", "--no-install-recommends", *missing])


def clang_tidy() -> str:
    return next(filter(shutil.which, _CLANG_TIDIES), _CLANG_TIDIES[-1])


def _is_offered(package: str) -> bool:
    return bool(capture(["apt-cache", "search", "--names-only", f"^{package}$"]))


def _missing(packages: list[str]) -> list[str]:
    listing = capture(["dpkg-query", "-W", "-f=${db:Status-Status} ${Package}\n"]).splitlines()
    installed = {line.split()[1] for line in listing if line.startswith("installed ")}
    return [package for package in packages if package not in installed]


def _has_jdk() -> bool:
    if not shutil.which("javac"):
        return False
    answer = subprocess.run(["javac", "-version"], capture_output=True, text=True, check=False)
    major = re.search(r"javac (\d+)", answer.stdout)
    return major is not None and int(major[1]) >= _OLDEST_JDK
