"""Reads and strips Linux programs, on any platform. Both of our architectures are 64-bit and little-endian."""

import struct
from dataclasses import dataclass

_MAGIC = b"\x7fELF\x02\x01"
_PT_LOAD, _PT_DYNAMIC, _PT_INTERP = 1, 2, 3
_DT_NEEDED, _DT_STRTAB = 1, 5


@dataclass(frozen=True)
class _Segment:
    kind: int
    offset: int
    address: int
    size: int


def is_elf(image: bytes) -> bool:
    return image.startswith(_MAGIC)


def loader(image: bytes) -> str | None:
    """The absolute path at which the kernel looks for this program's dynamic loader."""
    return next((_text(image, each.offset) for each in _segments(image) if each.kind == _PT_INTERP), None)


def needed(image: bytes) -> list[str]:
    """The names of the libraries that it links to."""
    segments = _segments(image)
    entries = [
        entry
        for each in segments
        if each.kind == _PT_DYNAMIC
        for entry in struct.iter_unpack("<qQ", image[each.offset : each.offset + each.size // 16 * 16])
    ]
    if not entries:
        return []
    address = next(value for tag, value in entries if tag == _DT_STRTAB)
    home = next(each for each in segments if each.kind == _PT_LOAD and 0 <= address - each.address < each.size)
    return [_text(image, home.offset + address - home.address + value) for tag, value in entries if tag == _DT_NEEDED]


def stripped(image: bytes) -> bytes:
    """Only what the loader reads. Symbols and debug data are most of a conda-forge Python or libstdc++."""
    (table,), (entry_size, count) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<HH", image, 54)
    kept = [(0, 64), (table, entry_size * count), *((each.offset, each.size) for each in _segments(image))]
    result = bytearray(max(offset + size for offset, size in kept))
    for offset, size in kept:  # What lies between segments becomes zeros, which compress to nothing.
        result[offset : offset + size] = image[offset : offset + size]
    struct.pack_into("<Q", result, 40, 0)  # The section table is gone: its offset, its length, its names.
    struct.pack_into("<HH", result, 60, 0, 0)
    return bytes(result)


def _segments(image: bytes) -> list[_Segment]:
    (table,), (entry_size, count) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<HH", image, 54)
    return [_Segment(*struct.unpack_from("<I4xQQ8xQ", image, table + index * entry_size)) for index in range(count)]


def _text(image: bytes, offset: int) -> str:
    return image[offset : image.index(b"\0", offset)].decode()
