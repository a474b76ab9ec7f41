"""Lists the plugin's calls that were open or ended during a step."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from mountproof.history.calls import Call
from mountproof.history.state import State
from mountproof.report.html import timeline
from mountproof.report.html.timeline import Axis, Bar


@dataclass(frozen=True)
class CallRow:
    rpc: str
    about: str
    times: str
    bar: Bar
    message: str


def clock(seconds: float) -> str:
    """Give the time of day in UTC, as the agents' logs do."""
    return time.strftime("%H:%M:%S", time.gmtime(seconds % 86400)) + f".{int(seconds % 1 * 1000):03}"


def call_rows(calls: Sequence[Call], began: float, ended: float, state: State, most: int) -> tuple[list[CallRow], int]:
    """Return the rows, and how many calls there were. If there are too many, those that outlast the step stay."""
    during = [call for call in calls if call.began < ended and (call.ended is None or call.ended >= began)]
    shown = sorted(during, key=lambda call: began <= call.began and (call.ended or ended) < ended)[:most]
    if not shown:
        return [], 0
    shown.sort(key=lambda call: call.began)
    # Calls take milliseconds, so the calls of each step get their own axis, on which overlaps can be seen.
    axis = Axis(max(shown[0].began, began), min(max(call.ended or ended for call in shown), ended))
    rows = []
    for call in shown:
        volume = state.now.volume_named(call.volume) or str(call.request.get("name") or "")
        outcome = timeline.outcome_of(call) + (", after this step" if call.ended and call.ended > ended else "")
        bar = Bar(axis.place(call.began, call.ended or ended), timeline.kind_of(call), outcome)
        times = f"{clock(call.began)} to {clock(call.ended) if call.ended else '…'}"
        rows.append(CallRow(call.rpc, f"{volume} on {call.node}".removeprefix(" on "), times, bar, call.message))
    return rows, len(during)
