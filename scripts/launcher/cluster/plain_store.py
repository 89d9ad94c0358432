"""Groups in the helpers' plain stores, written and repaired through stripeline-probe."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from launcher import paths
from launcher.cluster.block_files import BlockFiles
from launcher.cluster.stripeline_services import Helper
from launcher.shell import capture
from launcher.units import MIB

_POOL = "pool"
_GENERATION = 1
_CELL_BYTES = MIB


@dataclass(frozen=True)
class PlainGroup:
    code: str
    id: int
    data_bytes: int
    holders: Sequence[Helper]  # By block index.

    def seed(self) -> None:
        """Writes every block, with content that depends on the id."""
        options = {
            "--code": self.code,
            "--cell": _CELL_BYTES,
            "--group-bytes": self.data_bytes,
            "--pool": _POOL,
            "--id": self.id,
            "--seed": self.id,
        }
        words = [str(word) for option in options.items() for word in option]
        capture([paths.PROBE, "seed", *words, *(helper.plain_dir for helper in self.holders)])

    def files(self, index: int, helper: Helper | None = None) -> BlockFiles:
        """Where `helper` keeps the block. By default that is its first holder."""
        folder = (helper or self.holders[index]).plain_dir / _POOL
        name = f"{self.id + index}_{_GENERATION}"
        return BlockFiles(folder / name, folder / f"{name}.meta")

    def repair_request(self, targets: Mapping[int, Helper], scheme: str = "") -> dict[str, Any]:
        """A RepairRequest for the indices in `targets`, with all others as survivors."""

        def place(index: int, helper: Helper) -> dict[str, Any]:
            return {"index": index, "node": {"id": helper.name, "helper_address": helper.address}}

        group = {
            "store": "plain",
            "pool": _POOL,
            "id": self.id,
            "generation": _GENERATION,
            "code": self.code,
            "cell_bytes": _CELL_BYTES,
            "data_bytes": self.data_bytes,
        }
        task = {
            "group": group,
            "survivors": [place(i, h) for i, h in enumerate(self.holders) if i not in targets],
            "targets": [place(index, helper) for index, helper in targets.items()],
        }
        return {"task": task, "scheme": scheme}

    def parity_call(
        self, replicas: Mapping[int, Sequence[Helper]], targets: Mapping[int, Helper], scheme: str
    ) -> dict[str, Any]:
        """An EncodeCall that takes the blocks, which must be of one length, for whole ones."""
        store = {"store": "plain", "pool": _POOL}
        block_bytes = self.data_bytes // int(self.code.split("-")[1])
        members = [
            {"id": self.id + index, "generation": _GENERATION, "bytes": block_bytes}
            for index in range(len(self.holders))
        ]
        return {
            "group": {**store, "code": self.code, "members": members},
            "sources": [
                {"block": {**store, **members[i]}, "replicas": [{"id": h.name} for h in helpers]}
                for i, helpers in replicas.items()
            ],
            "targets": [{"index": i, "node": {"id": h.name}} for i, h in targets.items()],
            "checksum_type": 2,
            "checksum_chunk_bytes": 512,
            "in_place": {"encode": scheme, "fingerprint_seed": self.id},
        }


@dataclass(frozen=True)
class RepairAnswer:
    seconds: float
    result: dict[str, Any]  # A RepairResult.

    @property
    def is_rebuilt(self) -> bool:
        return bool(self.result["outcome"] == "OUTCOME_REBUILT")


def run_repairs(driver: Helper, requests: Sequence[Mapping[str, Any]]) -> list[RepairAnswer]:
    """Hands all `requests` to one helper at once, as its shim would. Answers are in their order."""
    lines = "".join(f"{json.dumps(request)}\n" for request in requests)
    output = capture([paths.PROBE, "repair", driver.socket], cwd=driver.directory, stdin=lines)
    return [RepairAnswer(**json.loads(line)) for line in output.splitlines()]
