"""The Jerasure library's own encoder, as the judge of parity that was made in place."""

import ctypes
from collections.abc import Sequence

_WORD_BITS = 8
_ALIGNMENT = 16  # It takes only lengths of whole machine words.


def parities_of(data: Sequence[bytes], k: int, m: int) -> list[bytes]:
    """Short and absent blocks count as zeros. Each parity is as long as the longest block."""
    library = ctypes.CDLL("libJerasure.so.2")
    library.reed_sol_vandermonde_coding_matrix.restype = ctypes.POINTER(ctypes.c_int)
    matrix = library.reed_sol_vandermonde_coding_matrix(k, m, _WORD_BITS)
    length = max(map(len, data))
    padded = length + -length % _ALIGNMENT
    blocks = [*data, *[b""] * (k + m - len(data))]
    buffers = [ctypes.create_string_buffer(block, padded) for block in blocks]
    sources, targets = (
        (ctypes.c_void_p * len(part))(*map(ctypes.addressof, part))
        for part in (buffers[:k], buffers[k:])
    )
    library.jerasure_matrix_encode(k, m, _WORD_BITS, matrix, sources, targets, padded)
    return [buffer.raw[:length] for buffer in buffers[k:]]
