"""Fuzzing found each of these damages, which crashed the reader or made it ask for terabytes."""

import struct

import pytest

from mountproof.errors import HarnessError
from mountproof.hosts.bundle import elf

NAMES = b"/lib/ld.so\0libc.so.6\0"
DYNAMIC_AT, NAMES_AT = 64 + 3 * 56, 64 + 3 * 56 + 32


def program(*, names=NAMES, table_tag=5, table_at=NAMES_AT, loaded=None):
    """Make the smallest ELF file that has a loader and needs a library."""
    segments = [(1, 0, loaded or NAMES_AT + len(names)), (2, DYNAMIC_AT, 32), (3, NAMES_AT, 11)]
    return b"".join(
        [
            struct.pack("<6s26xQ14xHH6x", b"\x7fELF\x02\x01", 64, 56, len(segments)),
            *(struct.pack("<I4xQQ8xQ16x", kind, at, at, size) for kind, at, size in segments),
            struct.pack("<qQqQ", table_tag, table_at, 1, 11),
            names,
        ]
    )


def test_a_whole_program_is_read_and_loses_only_what_no_segment_holds():
    assert (elf.loader(program()), elf.needed(program())) == ("/lib/ld.so", ["libc.so.6"])
    assert elf.stripped(program() + b"symbols") == program()


@pytest.mark.parametrize(
    ("read", "image"),
    [
        pytest.param(elf.stripped, program()[:40], id="half-a-header"),
        pytest.param(elf.loader, program()[:100], id="half-a-table"),
        pytest.param(elf.stripped, program(loaded=2**45), id="huge-segment"),
        pytest.param(elf.stripped, program(loaded=2**64 - 1), id="endless-segment"),
        pytest.param(elf.needed, program(table_tag=6), id="no-names"),
        pytest.param(elf.needed, program(table_at=9999), id="names-elsewhere"),
        pytest.param(elf.needed, program(names=NAMES[:-1]), id="endless-name"),
        pytest.param(elf.loader, program(names=b"\x80" + NAMES), id="name-not-text"),
    ],
)
def test_a_damaged_program_is_an_error(read, image):
    with pytest.raises(HarnessError, match="is damaged"):
        read(image)
