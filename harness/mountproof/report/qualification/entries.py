"""Puts one bug into words: its harm, its trigger, its workaround and the way to recover from it."""

from collections.abc import Iterable, Iterator

from mountproof.qualify.model import Excuse, Exposure, Item, Qualification
from mountproof.report.qualification.document import Entry, Fact, Link
from mountproof.results.case import Bug
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.fields import short_name
from mountproof.scenario.rules import HARM_MEANINGS, Harm

_RECOVERY: dict[Harm, str] = {
    "data": "Stop every job that uses the volume, check its data, and only then run the jobs again.",
    "storage": "Replace the allocation with `nomad alloc stop`, so that its volume is staged and mounted anew.",
    "agent": "Start the agent again, and check the allocations on its node.",
    "state": "Run the case with `--recover`, which finds the mildest remedy that frees what is stuck.",
    "protocol": "Look for refused calls in your CSI driver's log, and replace an allocation that failed.",
    "expectation": "No volume is harmed. If a job did not start, run it again.",
}
_EXCUSES: dict[Excuse, str] = {
    "reaches-none": "it reaches none of your jobs",
    "advised-against": "it shows only in an order or by a method that is not advised",
    "met-already": "your jobs meet it already, with no agent restarted",
}
_MOST_NAMES = 12


def listed(names: Iterable[str], most: int = _MOST_NAMES) -> str:
    short = [short_name(name) for name in names]
    more = len(short) - most
    return ", ".join(short[:most]) + (f" and {more} more" if more > 0 else "")


def seen_in(cases: Iterable[str], words: str = "files") -> list[Link]:
    return [Link(words, case) for case in list(cases)[:1]]


def _harm(harm: Harm | None, rules: Iterable[str] = ()) -> Iterator[Fact]:
    if harm:
        broken = ", ".join(rules)
        yield Fact("harm", HARM_MEANINGS[harm] + (f" ({broken})" if broken else ""), harm=harm)


def _workaround(name: str, text: str | None, qualification: Qualification) -> Fact:
    if not text:
        return Fact("workaround", "None is known.")
    for proof in (each for each in qualification.proofs if each.bug == name):
        said = "Tested in this run." if proof.holds else "Its scenario did not pass in this run."
        return Fact("workaround", f"{text} {said}", [Link("without it", proof.without), Link("with it", proof.applied)])
    scenario = catalogue_bugs()[name].avoided_in if name in catalogue_bugs() else None
    is_tested = scenario and text == catalogue_bugs()[name].workaround
    return Fact("workaround", f"{text} " + (f"Tested by `{scenario}`, though not here." if is_tested else "Untested."))


def _about(bug: Bug, qualification: Qualification) -> Iterator[Fact]:
    yield Fact("trigger", bug.trigger or "Its `known_bugs` entry names none.")
    yield _workaround(bug.id, bug.workaround, qualification)


def _recovery(name: str, harm: Harm | None, measured: str | None = None) -> Iterator[Fact]:
    if known := measured or (name in catalogue_bugs() and catalogue_bugs()[name].heals):
        yield Fact("recovery", known)
    elif harm:
        yield Fact("recovery", f"{_RECOVERY[harm]} This is untested advice for such harm.")


def _why_excused(item: Item) -> str:
    if item.waived_by or item.is_tolerated:
        return "it is waived" if item.waived_by else "it is milder than `--block-on`"
    return _EXCUSES[item.excuse] if item.excuse else ""


def item_entry(item: Item, qualification: Qualification) -> Entry:
    facts = [*_harm(item.harm, item.rules)]
    if item.bug:
        facts += _about(Bug(id=item.bug, trigger=item.trigger, workaround=item.workaround), qualification)
    elif item.harm:
        facts.append(Fact("trigger", item.trigger or f"The steps of `{item.name}` bring it on."))
        facts.append(Fact("workaround", "None is known."))
    if item.change != "not-seen" and (item.change != "fixes" or item.while_mixed):
        facts += _recovery(item.name, item.harm, item.recovery)
    facts += [Fact("", remark) for remark in _remarks(item, qualification)]
    name = item.name if item.bug or not item.harm else f"{item.name} (no known bug)"
    return Entry(name, " ".join(item.symptoms), facts, item.url, item.harm, seen_in(item.cases))


def _remarks(item: Item, qualification: Qualification) -> Iterator[str]:
    origins = [origin.label for origin in qualification.question.origins]
    if (some := [origin for origin in origins if origin in item.origins]) != origins:
        yield f"only from {', '.join(some)}"
    yield from item.notes
    if why := _why_excused(item):
        yield f"it does not block, since {why}"
    elif item.obstacle == "fails-on-both":
        yield "mend the scenario, or list the bug under its `known_bugs` to accept it"
    elif item.section == "new-failure" and item.cut_short and qualification.question.decisions.block_on:
        yield "it cut its case short and may hide any harm, so `--block-on` does not excuse it"


def exposure_entry(exposure: Exposure, qualification: Qualification) -> Entry:
    bug = exposure.bug
    if exposure.volumes:
        verb = "reaches" if exposure.status == "seen" else "could reach"
        text = f"It {verb} {listed(exposure.jobs)}, through {exposure.needs}: {listed(exposure.volumes)}."
    elif exposure.status == "seen":
        text = bug.description or ""
    elif exposure.status == "could-reach":
        text = f"It takes {exposure.needs}, which a job that was not imported may have."
    elif exposure.cases:
        text = "Its race was forced on your jobs, and it did not show."
    elif exposure.needs:
        text = f"It takes {exposure.needs}, which none of your jobs has."
    else:
        text = "It is about a command or a record, and reaches no job."
    facts = [*_harm(bug.harm), *_about(bug, qualification)]
    if exposure.on:
        facts.append(Fact("", f"the catalogue lists it for {' and '.join(exposure.on)}"))
    elsewhere = [case for item in qualification.items if item.bug == bug.id for case in item.cases]
    return Entry(bug.id, text, facts, bug.url, bug.harm, seen_in((*exposure.cases, *elsewhere)))
