"""Runs the commands on objects as a user would, and finds their files."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from launcher import paths
from launcher.cluster.block_files import BlockFiles
from launcher.cluster.cluster import Cluster
from launcher.cluster.stripeline_services import Helper

Word = str | Path


@dataclass(frozen=True)
class StoredObject:
    name: str
    id: str
    content: bytes
    holders: list[Helper]  # By block index.

    def files(self, index: int, group: int = 0, helper: Helper | None = None) -> BlockFiles:
        data = self.pool(helper or self.holders[index]) / f"{group * len(self.holders) + index}_1"
        return BlockFiles(data, data.with_suffix(".meta"))

    def pool(self, helper: Helper) -> Path:
        return helper.plain_dir / f"object-{self.id}"

    def manifest(self, helper: Helper) -> Path:
        (file,) = helper.plain_dir.glob(f".manifests/*/{self.id}")
        return file


class Objects:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def start(self, *words: Word) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        environment = self.cluster.coordinator.cli_environment()
        return subprocess.Popen(
            [paths.CLI, *words], stdin=pipe, stdout=pipe, stderr=pipe, env=environment
        )

    def run(self, *words: Word, stdin: bytes = b"", status: int = 0) -> bytes:
        process = self.start(*words)
        output, errors = process.communicate(stdin, timeout=120)
        assert process.returncode == status, errors.decode()
        return output

    def json(self, command: str, *words: Word, stdin: bytes = b"", status: int = 0) -> Any:  # noqa: ANN401
        return json.loads(self.run(command, "--json", *words, stdin=stdin, status=status))

    def error(self, command: str, *words: Word) -> str:
        return self.json(command, *words, status=1)["error"]

    def put(self, name: str, content: bytes, *options: str) -> StoredObject:
        answer = self.json("put", *options, "-", name, stdin=content)
        return StoredObject(name, answer["id"], content, list(map(self.helper, answer["helpers"])))

    def get(self, name: str, *options: str) -> bytes:
        return self.run("get", *options, name)

    def repair(self, *words: str, status: int = 0) -> dict[str, Any]:
        """The report on the only object."""
        (report,) = self.json("repair", *words, status=status)["objects"]
        return report

    def names(self) -> list[str]:
        return [each["name"] for each in self.json("list")["objects"]]

    def helper(self, name: str) -> Helper:
        return next(helper for helper in self.cluster.helpers if helper.name == name)

    def pools(self) -> list[Path]:
        return [pool for each in self.cluster.helpers for pool in each.plain_dir.glob("object-*")]
