"""Finds, counts and describes the catalogue's bugs for a reader."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from mountproof.bugs.catalogue import entries_of
from mountproof.plan.matrix import Selection, Slot, Target, slots
from mountproof.plan.workload import TRAITS, needs_of
from mountproof.scenario.bugs import BugPart, CatalogueBug, bug_parts, catalogue_bugs
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.load import catalogue, load_scenario
from mountproof.scenario.ranges import Affected, PlainRange, describe_range
from mountproof.scenario.rules import HARM_MEANINGS, harm_rank
from mountproof.scenario.steps.nodes import NodeAction
from mountproof.scenario.steps.plugin import Fault

KINDS = {
    "unsupported": "It follows a downgrade, which Nomad forbids.",
    "caveat": "Nomad documents it as a caveat.",
    "by-design": "Nomad means it to be so.",
    "faulty-plugin": "It needs a plugin that breaks the CSI specification.",
}
_RELEASES = (
    "1.11.3",
    "1.11.2",
    "1.9.7",
    "1.7.7",
    "1.6.3",
    "1.5.6",
    "1.5.0",
    "1.4.9",
    "1.3.14",
    "2.0.5",
    "1.10.5",
    "1.8.4",
)
_UPGRADES = (("1.9.7", "1.11.3"), ("1.7.7", "1.9.7"), ("1.5.6", "1.6.3"), ("1.11.2", "1.11.3"))
"""The releases that the catalogue has been run on. Those that conda-forge lacks come last."""
_ROLES = {"client": "clients", "server": "servers", "from": "upgrades from", "to": "to", "cli": "the CLI"}


def worst_first() -> list[str]:
    bugs = catalogue_bugs()
    return sorted(
        bugs, key=lambda name: (harm_rank(bugs[name].harm), not name.isdecimal(), name.zfill(8 * name.isdecimal()))
    )


def needs_upgrade(name: str) -> bool:
    return all(each.from_ or each.to for each in entries_of(name))


class Count(NamedTuple):
    """Bugs that one fix ends count as one, and what is no bug does not count."""

    bugs: int
    unreported: int
    confirmed: int
    by_upgrade: int

    @classmethod
    def of_the_catalogue(cls) -> "Count":
        groups: dict[str, dict[str, CatalogueBug]] = {}
        for name, bug in catalogue_bugs().items():
            if bug.kind == "bug":
                groups.setdefault(bug.same_cause_as or name, {})[name] = bug
        unreported = [root for root, group in groups.items() if not any(each.url for each in group.values())]
        return cls(
            bugs=len(groups),
            unreported=len(unreported),
            confirmed=sum(bool(catalogue_bugs()[root].confirmed_in) for root in unreported),
            by_upgrade=sum(all(map(needs_upgrade, group)) for group in groups.values()),
        )

    def __str__(self) -> str:
        return (
            f"The catalogue has {self.bugs} bugs, of which {self.by_upgrade} show only through an upgrade. "
            f"We know of no upstream report for {self.unreported}.\n"
            f"Of those, {self.confirmed} have had their cause confirmed by a fix."
        )


def releases_of(name: str) -> str:
    def words(part: BugPart, entry: KnownBug) -> str:
        ranges = [f"{_ROLES[key]} {_range(each, part.versions[key])}" for key, each in entry.ranges().items()]
        acl = {True: "with ACLs", False: "without ACLs", None: None}[entry.acl]
        return ", ".join(filter(None, [*ranges, entry.order, acl])) or "every release"

    return "; ".join(dict.fromkeys(map(words, bug_parts(name).values(), entries_of(name))))


def _range(wanted: PlainRange, written: object) -> str:
    """What is left without another bug reads better as that bug's fix than as a list of specifiers."""
    if isinstance(written, dict) and written.keys() == {"without_bug"} and isinstance(written["without_bug"], str):
        ranges = [each for entry in entries_of(written["without_bug"]) for each in entry.ranges().values()]
        if ranges and isinstance(ranges[0], Affected):
            before = f"before {ranges[0].since} or " if ranges[0].since else ""
            return f"{before}with the fix of {', '.join(ranges[0].fixed_in)}"
    return describe_range(wanted)


def facts_of(name: str) -> Iterator[tuple[str, str]]:
    bug, bugs = catalogue_bugs()[name], catalogue_bugs()
    root = bugs[bug.same_cause_as or name]
    kin = [
        key for key, each in bugs.items() if key != name and (each.same_cause_as or key) == (bug.same_cause_as or name)
    ]
    needs, shown = " and ".join(TRAITS[each] for each in needs_of(name)), reproduction(name)
    facts = {
        "What happens": bug.symptoms,
        "Not counted": KINDS.get(bug.kind),
        "Harm": f"{HARM_MEANINGS[bug.harm][0].upper()}{HARM_MEANINGS[bug.harm][1:]}.",
        "Releases": f"{releases_of(name)}.",
        "Trigger": bug.trigger,
        "Exposed": f"Jobs that have {needs}." if needs else "Whoever makes that request. It reaches no running job.",
        "Workaround": bug.workaround or "None is known.",
        "Recovery": bug.heals or None,
        "Cause": f"{bug.cause or root.cause} {root.confirmation}".strip() if bug.cause or root.cause else None,
        "Fix": bug.fix or root.fix,
        "One fix also ends": ", ".join(kin),
        "Upstream": bug.url or "We know of no report.",
        "Related": " ".join(bug.related),
        "Reproduce": f"`mountproof run {' '.join(shown)}`" if shown else "No release that has it has been run.",
    }
    return ((label, text) for label, text in facts.items() if text)


def reproduction(name: str) -> list[str]:
    """The arguments of `run` for the simplest case that shows the bug, on the latest release that has it."""
    listing = re.compile(rf"\bid: {re.escape(name)}(?![\w-])")
    found = []
    for argument, path in catalogue().items():
        if listing.search(path.read_text(encoding="utf-8")):
            scenario = load_scenario(path)
            paths = [(each, each) for each in _RELEASES] + list(_UPGRADES)
            selection = Selection(paths=tuple(tuple(Target(each, each, each) for each in path) for path in paths))
            for entry in (each for each in scenario.known_bugs if each.name == name):
                if slot := next((each for each in slots(scenario, selection) if _is_due(entry, each)), None):
                    by_hand = sum(isinstance(each.step, Fault | NodeAction) for each in slot.plan.steps)
                    found.append(((entry.sometimes, by_hand, len(slot.plan.steps)), [argument, *slot.flags()]))
    return min(found)[1] if found else []


def _is_due(entry: KnownBug, slot: Slot) -> bool:
    plan = slot.plan
    builds = plan.first_builds
    for planned in () if slot.skip else plan.steps:
        if planned.step.restarts_agent and planned.build is not None:
            builds = builds | {planned.step.value: planned.build}
        running = plan.running(builds, planned)
        if entry.at in (None, planned.step.id) and entry.holds(
            replace(running, cli=running.cli if entry.cli else None)
        ):
            return True
    return False


def _words(text: str) -> set[str]:
    return {each.removesuffix("s") for each in re.findall(r"[a-z0-9_]+", text.lower())}


def matching(query: str) -> list[str]:
    """The bugs for which Nomad says that, or else those that have every word, or else the nearest few."""
    bugs, flat = catalogue_bugs(), " ".join(query.lower().split())
    if said := [name for name in worst_first() if any(each.lower() in flat for each in bugs[name].says)]:
        return said
    texts = {
        name: " ".join([name, bug.symptoms, bug.trigger, bug.cause, *bug.says, bug.url or "", *bug.related]).lower()
        for name in worst_first()
        if (bug := bugs[name])
    }
    asked = _words(query)
    if whole := [name for name, text in texts.items() if asked and all(each in text for each in asked)]:
        return whole
    words = {name: _words(text) for name, text in texts.items()}
    counts = Counter(each for own in words.values() for each in own)
    weight = {each: math.log(len(bugs) / (counts[each] or 1)) for each in asked if not each.isdecimal()}
    score = {name: sum(weight.get(each, 0) for each in own) for name, own in words.items()}
    near = [name for name in score if 0 < score[name] >= sum(weight.values()) / 2]
    return sorted(near, key=lambda name: -score[name])[:5]
