"""Reads block traces in the CSV formats of MSR Cambridge, Alibaba and Tencent."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedIOBase, TextIOWrapper
from pathlib import Path

from launcher.errors import LauncherError
from launcher.units import MIB

MAX_WRITES = 20_000_000
_MAX_WRITE_BYTES = 64 * MIB
_MAX_END = 64 << 40
_MAX_LINE = 4096
_MAX_TITLE_ROWS = 3
_MAX_SHOWN = 12
_SECTOR_BYTES = 512
# A line is split by the first of these that it has, so that a host's name may hold a space.
_SEPARATORS = (re.compile("[,;|]"), re.compile("\t+"), re.compile(r"\s+"))
_DECOMPRESSORS: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\xfd7zXZ": lzma.LZMAFile,
    b"\x1f\x8b": gzip.GzipFile,
    b"BZh": bz2.BZ2File,
}
_REMEDY = "save the trace's own columns and no others, with numbers as plain digits"
_OTHER_ARCHIVES = (b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True, slots=True)
class Write:
    offset: int
    size: int


@dataclass(frozen=True)
class _Format:
    name: str
    columns: int
    kind: int  # This and the next two are columns.
    offset: int
    size: int
    unit_bytes: int
    is_write: dict[str, bool]

    def parse(self, fields: Sequence[str]) -> Write | None:
        """None for a read. Raises ValueError with the cause."""
        if len(fields) != self.columns:
            raise ValueError(f"it has {len(fields)} columns, and not {self.columns}")
        if fields[self.kind].lower() not in self.is_write:
            raise ValueError(f"{fields[self.kind]!r} is neither a read nor a write")
        for number in (fields[self.offset], fields[self.size]):
            if not (number.isascii() and number.isdigit()):
                raise ValueError(f"{number!r} is not a whole number")
        offset, size = (
            int(fields[column]) * self.unit_bytes for column in (self.offset, self.size)
        )
        if size > _MAX_WRITE_BYTES or offset + size > _MAX_END:
            raise ValueError("a request has at most 64 MiB, and ends within 64 TiB")
        return Write(offset, size) if self.is_write[fields[self.kind].lower()] and size else None

    def fits(self, fields: Sequence[str]) -> bool:
        return len(fields) == self.columns and fields[self.kind].lower() in self.is_write


_WORDS = {"write": True, "w": True, "read": False, "r": False}
_FORMATS = (
    _Format("MSR", 7, kind=3, offset=4, size=5, unit_bytes=1, is_write=_WORDS),
    _Format("Alibaba", 5, kind=1, offset=2, size=3, unit_bytes=1, is_write=_WORDS),
    _Format("Tencent", 5, 3, 1, 2, unit_bytes=_SECTOR_BYTES, is_write={"1": True, "0": False}),
)


def read_writes(path: Path) -> list[Write]:
    """Its writes, in the order of its lines. It may be compressed with xz, gzip or bzip2."""
    writes: list[Write] = []
    known: _Format | None = None
    titles = 0
    for number, fields in _rows(path):
        known = known or next((each for each in _FORMATS if each.fits(fields)), None)
        if known is None:
            titles += 1
            if titles > _MAX_TITLE_ROWS or sum(field[:1].isdigit() for field in fields) > 2:
                raise LauncherError(
                    f"{path}, line {number}: this is no MSR, Alibaba or Tencent row, which has 5 or"
                    f" 7 columns and a mark of read or write, but {fields[:_MAX_SHOWN]}; {_REMEDY}"
                )
            continue
        try:
            if write := known.parse(fields):
                writes.append(write)
        except ValueError as error:
            raise LauncherError(
                f"{path}, line {number}, read as {known.name}: {error}; {_REMEDY}"
            ) from None
        if len(writes) > MAX_WRITES:
            raise LauncherError(f"{path} has over {MAX_WRITES} writes; replay a part of it")
    if not writes:
        raise LauncherError(f"{path} has no writes; give an MSR, Alibaba or Tencent trace")
    return writes


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        with _open_text(path) as text:
            for number, line in enumerate(iter(lambda: text.readline(_MAX_LINE), ""), start=1):
                if len(line) == _MAX_LINE:
                    raise LauncherError(f"{path}, line {number}: it is too long for a trace")
                fields = _fields(line.strip(" \t\n\x1a"))
                # A spreadsheet's errors begin as comments do.
                is_comment = line.startswith("#") and not any(f.fits(fields) for f in _FORMATS)
                if fields and not is_comment:
                    yield number, fields
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise LauncherError(f"cannot read {path} past line {number}: {error}") from None


def _fields(line: str) -> list[str]:
    separator = next((each for each in _SEPARATORS if each.search(line)), _SEPARATORS[0])
    fields = [field.strip().strip("\"'") for field in separator.split(line)]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _open_text(path: Path) -> TextIOWrapper:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(_OTHER_ARCHIVES):
        raise LauncherError(
            f"{path} is an archive or a workbook; give CSV, plain or as xz, gz or bz2"
        )
    openers = (opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic))
    stream = next(openers, lambda plain: plain.open("rb"))(path)
    start = stream.read(2)
    stream.seek(0)
    if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        encoding = "utf-16"
    elif b"\0" in start:
        encoding = "utf-16-be" if start[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"
    return TextIOWrapper(stream, encoding=encoding, errors="replace")  # type: ignore[arg-type]
