"""Arranges a qualification into the parts that stand behind its answer."""

from collections import defaultdict
from collections.abc import Iterator

from mountproof.diff import runs as diff
from mountproof.plural import counted
from mountproof.qualify.model import Qualification, Section, Status
from mountproof.report.qualification import wording
from mountproof.report.qualification.advice import procedure_parts
from mountproof.report.qualification.document import Fact, Link, Part
from mountproof.report.qualification.entries import exposure_entry, item_entry, listed, seen_in
from mountproof.scenario.rules import HARM_MEANINGS

HEADINGS: dict[Section, str] = {
    "new-failure": "New failures",
    "brings": "Known bugs that this upgrade brings",
    "damage": "Damage that upgrading does to running jobs",
    "fails-on-both": "Scenarios that fail on both sides with no known bug, and so can't qualify anything",
    "never-ran": "Scenarios whose job never ran, and so can't qualify anything",
    "no-job": "Scenarios in which no job ran",
    "undecided": "Could not be compared",
    "fixes": "Bugs that it fixes",
    "stays": "Bugs that stay",
    "not-seen": "Listed for the candidate, and not seen",
}
_ALWAYS_SHOWN = ("new-failure", "brings", "fixes", "stays")
_EXPOSURES: dict[Status, str] = {
    "seen": "Bugs seen on your workload",
    "could-reach": "Bugs that could reach your workload, and were not tried on it",
    "does-not-apply": "Bugs that do not reach your workload",
}
_MOST_OPEN = 6
_MOST_GAPS = 8


def outline(qualification: Qualification) -> list[Part]:
    return [
        *_objections(qualification),
        *_sections(qualification),
        *_exposures(qualification),
        *procedure_parts(qualification),
        *_decisions(qualification),
        _not_covered(qualification),
        *_changes(qualification),
        *_import_changes(qualification),
        *_gaps(qualification),
        _binaries(qualification),
    ]


def _objections(qualification: Qualification) -> Iterator[Part]:
    question = qualification.question
    facts = [
        Fact(each.place, each.text + (" (waived)" if question.decisions.waives(each.name) else f" [{each.name}]"))
        for each in question.objections
    ]
    if facts:
        yield Part("settings", "Settings to change before you upgrade", facts, count=len(facts))


def _sections(qualification: Qualification) -> Iterator[Part]:
    for section, heading in HEADINGS.items():
        items = qualification.having(section)
        if items or section in _ALWAYS_SHOWN:
            is_folded = section == "not-seen" or (section in ("fixes", "stays") and len(items) > _MOST_OPEN)
            yield Part(section, heading, (), [item_entry(each, qualification) for each in items], len(items), is_folded)


def _exposures(qualification: Qualification) -> Iterator[Part]:
    for status, heading in _EXPOSURES.items() if qualification.question.workloads else ():
        entries = [exposure_entry(each, qualification) for each in qualification.exposures if each.status == status]
        yield Part(status, heading, (), entries, len(entries), status != "seen")


def _decisions(qualification: Qualification) -> Iterator[Part]:
    decisions, facts = qualification.question.decisions, []
    if decisions.block_on:
        facts.append(Fact("--block-on", f"Only the harm that {HARM_MEANINGS[decisions.block_on]}, or worse, blocks."))
    for waiver in decisions.waivers:
        cases = [case for item in qualification.items if waiver.id in item.waived_by for case in item.cases]
        warning = " Warning: this waiver matches nothing that would block." * (waiver in qualification.unused_waivers)
        facts.append(Fact(f"waived {waiver.id}", (waiver.reason or "No reason is given.") + warning, seen_in(cases)))
    if facts:
        yield Part("decisions", "Decisions", facts)


def _not_covered(qualification: Qualification) -> Part:
    question, uncovered = qualification.question, qualification.uncovered
    by_reason = defaultdict(list)
    for scenario, reason in uncovered.scenarios.items():
        by_reason[reason].append(scenario)
    facts = [
        Fact(f"{counted(len(names), 'scenario')} left out", f"{reason}: {listed(names)}")
        for reason, names in sorted(by_reason.items(), key=lambda entry: -len(entry[1]))
    ]
    if cut := sum(gap.verdict == "left-out" for gap in qualification.gaps):
        facts.append(Fact(f"{counted(cut, 'case')} left out", "`--budget` left no time, and `results.json` lists them"))
    early = [gap for gap in qualification.gaps if gap.verdict == "ended-early"]
    facts += [
        Fact(f"{counted(len(early), 'case')} ended early", each.reason, seen_in([each.dir])) for each in early[:1]
    ]
    facts += [Fact(f"{each.name} was not imported", each.reason) for each in question.not_imported]
    if question.not_validated:
        facts.append(
            Fact(f"{counted(len(question.not_validated), 'file')} not validated", listed(question.not_validated))
        )
    if rebuilt := [each.label for each in (question.candidate, *question.origins) if each.source == "conda-forge"]:
        text = f"conda-forge compiled {' and '.join(rebuilt)}; `--source hashicorp` tests HashiCorp's own"
        facts.append(Fact("HashiCorp's builds", text))
    if uncovered.rules:
        facts.append(Fact(f"{counted(len(uncovered.rules), 'rule')} with nothing to judge", ", ".join(uncovered.rules)))
    facts += [Fact(f"from {minor}", "not tried, since no release of it can be had") for minor in question.untried]
    if question.import_changes:
        facts.append(Fact("your site", f"its jobs ran as `import` changed them: {question.import_changes[-1]}"))
    return Part("uncovered", "What was not covered", [*facts, Fact("", wording.plugin(qualification))])


def _import_changes(qualification: Qualification) -> Iterator[Part]:
    """In `changes.txt`, the changes to a job or a volume stand indented under its name."""
    groups: list[list[str]] = []
    for line in filter(str.strip, qualification.question.import_changes[:-1]):
        if groups and line.startswith("    "):
            groups[-1].append(line.strip())
        else:
            groups.append([line.strip().removesuffix(":")])
    if facts := [Fact(first, "; ".join(rest)) if rest else Fact("", first) for first, *rest in groups]:
        yield Part("import", "What `import` changed", facts, is_folded=True)


def _changes(qualification: Qualification) -> Iterator[Part]:
    question = qualification.question
    alone = {case.scenario: case.dir for case in question.cases if case.builds == (question.candidate.label,)}
    for changes in qualification.changes:
        facts = [
            Fact(
                diff.HEADINGS[each.topic],
                f"{each.text} (seen in {diff.where(each)})",
                seen_in(alone[name] for name in each.scenarios if name in alone),
            )
            for each in changes.differences
        ]
        yield Part("changes", diff.title(changes), facts, is_folded=True)


def _gaps(qualification: Qualification) -> Iterator[Part]:
    cited = {case for reason in qualification.reasons for case in reason.cases}
    if gaps := [gap for gap in qualification.gaps if gap.dir in cited and gap.verdict != "left-out"]:
        gaps.sort(key=lambda gap: gap.verdict == "missing")
        facts = [
            Fact(f"{gap.verdict}  {gap.dir}", gap.reason, [Link("files", gap.dir)] * (gap.verdict != "missing"))
            for gap in gaps[:_MOST_GAPS]
        ]
        facts += [Fact("", f"and {len(gaps) - _MOST_GAPS} more")] * (len(gaps) > _MOST_GAPS)
        yield Part("gaps", "Cases that did not finish", facts, count=len(gaps))


def _binaries(qualification: Qualification) -> Part:
    question = qualification.question
    facts = [
        Fact("", f"{each.label}  from {wording.provenance(each)}, SHA-256 {each.sha256}")
        for each in (question.candidate, *question.origins)
    ]
    return Part("binaries", "Binaries", facts)
