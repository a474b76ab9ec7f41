"""Turns what a host has read of a task's volumes into the fields of that task."""

from collections.abc import Mapping
from typing import Any

from mountproof.history.views import MARK_SUFFIX
from mountproof.hosts.paths import READ_DEVICE, READ_ERROR, READ_START


def fields_of(reads: Mapping[str, dict[str, str] | None]) -> dict[str, Any]:
    """`reads` has what was read at each of the task's destinations."""
    fields: dict[str, dict[str, Any]] = {"reads": {}, "dead": {}, "devices": {}}
    for folder, read in reads.items():
        if read and READ_ERROR in read:
            fields["dead"][folder] = read[READ_ERROR]
        elif read and READ_START in read:
            marks = (line.partition(" ") for line in read[READ_START].splitlines())
            fields["reads"][folder] = {alloc + MARK_SUFFIX: volume for alloc, _, volume in marks}
            fields["devices"] |= {folder: read[READ_DEVICE]} if READ_DEVICE in read else {}
        else:
            fields["reads"][folder] = read
    return fields
