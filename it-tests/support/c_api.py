"""stripeline.h, through ctypes."""

import ctypes
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from enum import IntEnum

from launcher import paths
from launcher.cluster.hdfs_client import BlockGroup, Policy


class Status(IntEnum):
    OK = 0
    OUT_OF_RANGE = 12
    TOKEN_MISSING = 14
    TOKEN_EXPIRED = 15
    TOKEN_FORGED = 16
    TOKEN_MISMATCHED = 17
    CERTIFICATE_MISSING = 18
    CERTIFICATE_UNKNOWN = 19
    CERTIFICATE_EXPIRED = 20


class _Options(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("ca", c_char_p),
        ("certificate", c_char_p),
        ("key", c_char_p),
        ("patience_ms", c_uint32),
        ("deadline_ms", c_uint32),
    )


class Block(Structure):
    _fields_ = (
        ("index", c_uint32),
        ("node", c_char_p),
        ("rack", c_char_p),
        ("helper", c_char_p),
        ("token", c_char_p),
        ("token_bytes", c_size_t),
    )


class _Group(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("store", c_char_p),
        ("pool", c_char_p),
        ("id", c_int64),
        ("generation", c_uint64),
        ("code", c_char_p),
        ("cell_bytes", c_uint64),
        ("data_bytes", c_uint64),
        ("blocks", POINTER(Block)),
        ("block_count", c_size_t),
    )


def read_block(
    tls_files: list[str], group: BlockGroup, policy: Policy, blocks: list[Block], span: range
) -> tuple[int, bytes]:
    """A span of block 0, with a new client. Gives the status, and what is then in the buffer."""
    library = ctypes.CDLL(str(paths.LIB / "libstripeline.so"))
    options = _Options(sizeof(_Options), *(file.encode() for file in tls_files))
    options.patience_ms = 20_000
    client = c_void_p()
    assert library.stripeline_open(byref(options), byref(client)) == Status.OK
    described = _Group(
        sizeof(_Group),
        b"hdfs",
        group.pool.encode(),
        group.id,
        group.generation,
        policy.name.encode(),
        policy.cell_bytes,
        group.data_bytes,
        (Block * len(blocks))(*blocks),
        len(blocks),
    )
    buffer = ctypes.create_string_buffer(len(span))
    status = library.stripeline_read(
        client, byref(described), 0, c_uint64(span.start), buffer, c_size_t(len(span))
    )
    library.stripeline_close(client)
    return status, buffer.raw
