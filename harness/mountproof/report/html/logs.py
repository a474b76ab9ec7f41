"""Splits an agent's log by step, and keeps the most important lines of each step."""

import heapq
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from mountproof.report.results import CaseResult

_PAGE_BYTES = 5_000_000
_CASE_BYTES = 120_000
_SHARES = {"fail": 12, "error": 12, "unexpected-pass": 4, "known-bug": 3, "skip": 0}
_LONGEST_LINE = 300
_STAMP = re.compile(r"\s*(\d{4}-\d\d-\d\dT(\d\d:\d\d:\d\d\.\d+)(?:Z|[+-]\d\d:?\d\d)) ")
_POLLING = "http: request complete: method=GET"
_ALARMS = ("[ERROR]", "[WARN]", "panic", "fatal error")
_STORAGE = ("csi", "CSI", "volume", "claim")


def log_budgets(cases: Sequence[CaseResult]) -> dict[str, int]:
    """Decide how many bytes of log each case may show, so that the page stays small.

    The cases that went wrong get the most.
    """
    shares = {case.dir: _SHARES.get(case.verdict, 1) for case in cases}
    total = sum(shares.values()) or 1
    return {folder: min(_CASE_BYTES, _PAGE_BYTES * share // total) for folder, share in shares.items()}


@dataclass
class LogExcerpt:
    file: str
    """The log's path, relative to the case's folder."""
    first: int = 0
    last: int = 0
    """`first` and `last` are the numbers of the step's first and last line in the file."""
    lines: list[str] = field(default_factory=list)


def _importance(line: str) -> int:
    if any(word in line for word in _ALARMS):
        return 2
    return 1 if any(word in line for word in _STORAGE) else 0


def slice_log(path: Path, starts: Sequence[float], most: Sequence[int]) -> list[LogExcerpt]:
    """Return one excerpt for each step.

    `starts` has the time at which each step began, and `most` has the number of lines that each may keep.
    """
    slices = [LogExcerpt(f"logs/{path.name}") for _ in starts]
    kept: list[list[tuple[int, int, str]]] = [[] for _ in starts]
    index = 0
    with path.open(encoding="utf-8", errors="replace", newline="\n") as log:
        for number, line in enumerate(log, 1):
            if _POLLING not in line:
                # A line with no time, such as one of a stack trace, belongs with the line before it.
                if stamp := _STAMP.match(line):
                    index = max(index, bisect_right(starts, _seconds(stamp[1])) - 1)
                    line = line[stamp.start(2) : stamp.end(2)] + line[stamp.end() - 1 :]
                if text := line.rstrip():
                    push = heapq.heappush if len(kept[index]) < most[index] else heapq.heappushpop
                    push(kept[index], (_importance(text), -number, text))
            slices[index].first, slices[index].last = slices[index].first or number, number
    for each, lines in zip(slices, kept, strict=True):
        in_order = [text for _, _, text in sorted(lines, key=lambda entry: -entry[1])]
        each.lines = [text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…" for text in in_order]
    return slices


def _seconds(stamp: str) -> float:
    try:
        # The log has whole milliseconds, so a line may be stamped just before the step that it belongs to.
        return datetime.fromisoformat(stamp).timestamp() + 0.001
    except ValueError:
        return 0.0
