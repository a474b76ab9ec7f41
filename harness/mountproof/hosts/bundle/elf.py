"""Reads and strips Linux programs, on any platform. Both of our architectures are 64-bit and little-endian."""

import struct
from dataclasses import dataclass

from mountproof.errors import HarnessError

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
    """Return the absolute path at which the kernel looks for a program's dynamic loader."""
    return next((_text(image, each.offset) for each in _segments(image) if each.kind == _PT_INTERP), None)


def needed(image: bytes) -> list[str]:
    """Return the names of the libraries that a program links to."""
    segments = _segments(image)
    entries = [
        entry
        for each in segments
        if each.kind == _PT_DYNAMIC
        for entry in struct.iter_unpack("<qQ", image[each.offset : each.offset + each.size // 16 * 16])
    ]
    if not entries:
        return []
    address = next((value for tag, value in entries if tag == _DT_STRTAB), -1)
    for home in segments:
        if home.kind == _PT_LOAD and 0 <= address - home.address < home.size:
            names = home.offset + address - home.address
            return [_text(image, names + value) for tag, value in entries if tag == _DT_NEEDED]
    raise _damaged("it has no table of names")


def stripped(image: bytes) -> bytes:
    """Keep only what the loader reads. Symbols and debug data are most of a conda-forge Python or libstdc++."""
    table, entry_size, count = _table(image)
    kept = [(0, 64), (table, entry_size * count), *((each.offset, each.size) for each in _segments(image))]
    result = bytearray(max(offset + size for offset, size in kept))
    for offset, size in kept:  # What lies between segments becomes zeros, which compress to nothing.
        result[offset : offset + size] = image[offset : offset + size]
    struct.pack_into("<Q", result, 40, 0)  # These two writes clear the offset, length and names of the section table.
    struct.pack_into("<HH", result, 60, 0, 0)
    return bytes(result)


def _table(image: bytes) -> tuple[int, int, int]:
    """Return the offset of the table of segments, the size of an entry, and the number of entries."""
    table, entry_size, count = struct.unpack_from("<32xQ14xHH", image.ljust(64))
    if len(image) < max(64, table + entry_size * count) or (count and entry_size < 56):
        raise _damaged("its header does not fit it")
    return table, entry_size, count


def _segments(image: bytes) -> list[_Segment]:
    table, entry_size, count = _table(image)
    found = [_Segment(*struct.unpack_from("<I4xQQ8xQ", image, table + index * entry_size)) for index in range(count)]
    if any(each.offset + each.size > len(image) for each in found):
        raise _damaged("it is cut short")
    return found


def _text(image: bytes, offset: int) -> str:
    try:
        return image[offset : image.index(b"\0", offset)].decode()
    except ValueError:
        raise _damaged("a name in it is not text") from None


def _damaged(how: str) -> HarnessError:
    return HarnessError(f"a program for the hosts' bundle is damaged: {how}")
