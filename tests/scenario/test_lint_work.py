"""Loading a scenario takes work in line with its size. The work is counted in lines run, so no clock is involved."""

import sys

import pytest

from mountproof.scenario import templates
from mountproof.scenario.document import Document
from mountproof.scenario.load import scenario_from

HOLD = "- fault: {rpc: CreateVolume, hold: gate-N}"

# Each file is a list of parts. A part that has an N is repeated, with a different number each time.
FILES = {
    "templates": [
        *("volumes:", " vN: {secrets: {key: text}}", "jobs:", " jN: {volumes: [vN]}", "steps:"),
        "- cli: status {{ allocs.jN[0].id }} {{ volumes.vN.secrets.key }}",
    ],
    "holds-released-in-turn": ["steps:", f"{HOLD}\n- release: gate-N"],
    "holds-released-at-the-end": ["steps:", HOLD, "- release: gate-N"],
    "holds-and-heals": ["steps:", HOLD, "- {heal: all, when: {client: '>=1.N'}}", "- heal: all"],
    "known-bugs": [
        "known_bugs:",
        "- {id: bN, description: x, checks: data, at: sN}",
        "steps:",
        "- {gc: force, id: sN}",
    ],
}


def lines_run(parts, size):
    text = "\n".join(part.replace("N", str(n)) for part in parts for n in range(size if "N" in part else 1))
    count = 0
    templates._parse.cache_clear()

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        scenario_from(Document(text, "mine.yaml"), name="mine")
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("name", FILES)
def test_ten_times_the_file_takes_ten_times_the_work(name):
    lines_run(FILES[name], 1)  # The first load builds the models' validators.
    assert lines_run(FILES[name], 200) < 11 * lines_run(FILES[name], 20)
