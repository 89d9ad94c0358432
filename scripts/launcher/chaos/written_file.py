"""Byte arrays that say what a file may hold after its writer was cut off."""

from dataclasses import dataclass

from launcher.errors import BrokenPromiseError


@dataclass
class WrittenFile:
    path: str
    acknowledged: bytes = b""
    attempted: bytes = b""

    def check(self, content: bytes) -> None:
        """An append that was not acknowledged may be cut short. An overwrite is all or nothing."""
        is_on_the_way = len(content) >= len(self.acknowledged) and self.attempted.startswith(
            content
        )
        if content != self.acknowledged and not is_on_the_way:
            pairs = enumerate(zip(content, self.attempted, strict=False))
            first = next((offset for offset, (got, wanted) in pairs if got != wanted), None)
            raise BrokenPromiseError(
                f"{self.path} has {len(content)} bytes, of {len(self.acknowledged)} acknowledged "
                f"and {len(self.attempted)} attempted; the first that differs is {first}"
            )
