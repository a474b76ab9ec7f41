"""Says in which forms, and on which builds, a qualification runs each scenario."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from mountproof.plan.matrix import Selection, Target
from mountproof.plan.site_files import SiteFacts
from mountproof.qualify import variants
from mountproof.qualify.model import SUPPORTED_ORDER
from mountproof.qualify.question import selection_for
from mountproof.qualify.races import races_of
from mountproof.qualify.saved_state import upgrade_of
from mountproof.scenario.load import Loaded
from mountproof.scenario.model import SavedState


class Batch(NamedTuple):
    scenarios: Sequence[Loaded]
    selection: Selection
    kind: Literal["plain", "acl", "derived", "alternative"] = "plain"
    """A derived scenario is in no file as it runs. Nor is an alternative, which the verdict rests on only if chosen."""


def upgrades_to(new: Target, origins: Sequence[Target]) -> Selection:
    return Selection(paths=tuple((origin, new) for origin in origins))


def batches(
    loaded: Sequence[Loaded],
    new: Target,
    origins: Sequence[Target],
    site: SiteFacts | None,
    state: SavedState | None = None,
) -> Iterator[Batch]:
    everywhere, upgrades = selection_for(new, origins), upgrades_to(new, origins)
    alone = Selection(paths=tuple((each, each) for each in (*origins, new)))
    mine = [each for each in loaded if each.own and each.scenario.is_upgrade]
    yield Batch([each for each in loaded if not (each.own and each.scenario.is_upgrade)], everywhere)
    if state:
        yield Batch([upgrade_of(state)], Selection(paths=(*alone.paths[:-1], *upgrades.paths)), "derived")
    yield Batch(variants.acl_twins(loaded), everywhere, "acl")
    if site is None:
        yield Batch(mine, alone)
    else:
        # On one release, all that is asked of a site is what a plain restart does to it.
        restarted = [replace(each, scenario=variants.upgraded_by(each.scenario, "in-place")) for each in mine]
        yield Batch(restarted, replace(alone, orders=(SUPPORTED_ORDER,)), "derived")
        yield Batch(list(map(variants.without_restarts, mine)), Selection(paths=alone.paths[:-1]), "alternative")
        shapes = [each for each in loaded if each.own and site.stands_for.get(each.scenario.name) != ()]
        versions = [each.version for each in (*origins, new)]
        yield Batch([race for each in shapes for race in races_of(each, versions)], alone, "derived")
    chosen = [
        replace(each, scenario=variants.by_the_runbook(each.scenario, each.scenario.cluster.upgrade)) for each in mine
    ]
    yield Batch(chosen, upgrades, "derived")
    yield Batch(list(map(variants.method_twin, mine)), upgrades, "alternative")
