"""What the .rpm and the tarball need of their host."""

import shutil
from pathlib import Path

import pytest

from launcher import paths
from launcher.package import elf, toolchain
from launcher.shell import capture

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", [".rpm", ".gz"])
def test_it_needs_only_the_old_glibc(built: dict[str, Path], folder: Path, kind: str) -> None:
    prefix = _unpack(built[kind], folder)
    assert elf.unmet_needs(folder) == []
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert [file for file in files if bytes(paths.ROOT) in file.read_bytes()] == []

    old = toolchain.SYSROOT / "lib64"
    loader = [old / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", old]
    for program in [*(prefix / "bin").iterdir(), prefix / "lib/stripeline/redis-server"]:
        loaded = capture([*loader, "--list", program]).splitlines()
        assert all(str(old) in line or str(prefix) in line or "vdso" in line for line in loaded)
        assert capture([*loader, program, "--version"], env={"LD_BIND_NOW": "1"})


def test_the_check_objects_to_a_plain_build(folder: Path) -> None:
    for file in (paths.HELPER, paths.PLUGIN_JAR):
        shutil.copy(file, folder)
    problems = "\n".join(elf.unmet_needs(folder))
    assert "stripeline-helper needs libisal.so.2" in problems
    assert "libstripeline.so needs glibc 2.3" in problems


def _unpack(package: Path, folder: Path) -> Path:
    """Returns the prefix."""
    if package.suffix == ".rpm":
        capture(["sh", "-c", 'rpm2archive - < "$1" | tar -xz', "sh", package], cwd=folder)
        return folder / "usr"
    capture(["tar", "-xzf", package], cwd=folder)
    (prefix,) = folder.iterdir()
    return prefix
