"""Packs the units, and writes a scenario for each pack."""

import math
from collections.abc import Iterator
from pathlib import Path

from mountproof.scenario.dump import scenario_text
from tools.workloads import requests
from tools.workloads.covering import FACTORS, units
from tools.workloads.packs import Pack

FOLDER = Path(__file__).parents[2] / "scenarios/generated"
_MOST_UNITS = 8
"""A larger pack would save starts, and would not end within a short budget."""


def files() -> Iterator[tuple[str, str]]:
    yield "generated-requests.yaml", scenario_text(requests.data())
    every, number = units(), 0
    for layout in FACTORS["layout"]:
        own = [each for each in every if each.layout == layout]
        packs = math.ceil(len(own) / _MOST_UNITS)
        for index in range(packs):
            number += 1
            text = scenario_text(Pack(own[index::packs], number).data())
            yield f"generated-{layout}-{index + 1}.yaml", text.replace("default/", "")


def main() -> None:
    wanted = dict(files())
    FOLDER.mkdir(exist_ok=True)
    for path in FOLDER.glob("generated-*.yaml"):
        path.unlink()
    for name, text in wanted.items():
        (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
