"""Volumes, through the C API and through a mount."""

import ctypes
import json
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from launcher import paths
from launcher.cluster.cluster import Cluster
from launcher.errors import LauncherError
from launcher.waiting import wait_for


class VolumeError(LauncherError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Volume:
    """Any number of threads may share one."""

    def __init__(self, helpers: Sequence[str], name: str) -> None:
        library = self._library = ctypes.CDLL(str(paths.LIB / "libstripeline.so"))
        library.stripeline_last_error.restype = c_char_p
        library.stripeline_volume_size.restype = c_uint64
        client, self._handle = c_void_p(), c_void_p()
        self._check(library.stripeline_open(None, byref(client)))
        addresses = ",".join(helpers).encode()
        status = library.stripeline_volume_open(
            client, addresses, name.encode(), byref(self._handle)
        )
        library.stripeline_close(client)
        self._check(status)
        self.size = int(library.stripeline_volume_size(self._handle))

    def read(self, offset: int, size: int) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        read = self._library.stripeline_volume_read
        self._check(read(self._handle, c_uint64(offset), buffer, c_size_t(size)))
        return buffer.raw

    def write(self, offset: int, data: bytes) -> None:
        write = self._library.stripeline_volume_write
        self._check(write(self._handle, c_uint64(offset), data, c_size_t(len(data))))

    def commit(self) -> None:
        self._check(self._library.stripeline_volume_commit(self._handle))

    def close(self) -> None:
        self._library.stripeline_volume_close(self._handle)

    def _check(self, status: int) -> None:
        if status != 0:
            raise VolumeError(status, self._library.stripeline_last_error().decode())


def create_volume(cluster: Cluster, name: str, size: int, *options: str) -> Volume:
    cluster.coordinator.cli("volume", "create", name, "--size", str(size), *options)
    return Volume([helper.address for helper in cluster.helpers], name)


def describe_volume(cluster: Cluster, name: str) -> dict[str, Any]:
    volumes = json.loads(cluster.coordinator.cli("volume", "list", "--json"))["volumes"]
    return dict(next(volume for volume in volumes if volume["name"] == name))


def await_health(cluster: Cluster, name: str) -> None:
    wait_for(f"{name} to be healthy", lambda: describe_volume(cluster, name)["state"] == "healthy")


@contextmanager
def mounted(folder: Path, environment: Mapping[str, str], *options: str) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    with subprocess.Popen([paths.CLI, "mount", folder, *options], env=environment) as mount:
        try:
            wait_for("the mount", lambda: os.path.ismount(folder) or mount.poll() is not None)
            if mount.returncode is not None:
                raise LauncherError(f"cannot mount on {folder}")
            yield
        finally:
            mount.terminate()
