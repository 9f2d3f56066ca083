"""Whole numbers as compressed bytes, for what no view reads.

DuckDB gives every number in a run the bits of the largest. Here small ones cost less.
"""

import numpy as np
import pyarrow as pa

_ZSTD = pa.Codec("zstd", compression_level=1)


def pack(numbers: np.ndarray) -> bytes:
    """Compress an int64 array. The nearer its numbers are to zero, the smaller it gets."""
    flat = numbers.ravel()
    unsigned = (flat << 1 ^ flat >> 63).astype("<u8")
    width = int(unsigned.max(initial=1)).bit_length() + 7 >> 3
    # The first bytes of all numbers, then the second, and so on, each with a code of its own.
    planes = unsigned.view(np.uint8).reshape(-1, 8).T[:width].copy()
    return bytes([width]) + b"".join(_ZSTD.compress(plane, asbytes=True) for plane in planes)


def unpack(packed: bytes, count: int) -> np.ndarray:
    """Undo `pack`, given how many numbers there were. The result is flat."""
    planes = np.frombuffer(_ZSTD.decompress(packed[1:], packed[0] * count), np.uint8)
    unsigned = np.zeros(count, np.int64)
    for plane in planes.reshape(packed[0], count)[::-1]:
        unsigned = unsigned << 8 | plane
    return unsigned >> 1 ^ -(unsigned & 1)
