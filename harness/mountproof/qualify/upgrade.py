"""Says what one scenario shows of an upgrade from one origin.

A bug counts as absent only if the cases that could show it ran to their end.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mountproof.checks.recognition import Resemblance
from mountproof.qualify.evidence import CaseFinding, Evidence, identities, identity, recovery_in
from mountproof.qualify.model import (
    Change,
    Item,
)
from mountproof.qualify.own_scenarios import damage, never_ran, ran_no_job
from mountproof.qualify.procedure import SUPPORTED_ORDER
from mountproof.results.case import Bug
from mountproof.scenario.bugs import bug_parts, catalogue_bugs
from mountproof.scenario.fields import short_name
from mountproof.scenario.rules import harm_rank

SOMETIMES = "it shows only sometimes"


@dataclass(frozen=True)
class Upgrade:
    """What one scenario showed on one origin, during the upgrade from that origin, and on the candidate."""

    scenario: str
    old: str
    new: str
    before: Evidence
    across: Evidence
    after: Evidence

    def items(self) -> Iterator[Item]:
        sides = (self.before, self.across, self.after)
        shown = {key: bug for side in sides for key, bug in side.shown.items()}
        yield from self._failures()
        yield from map(self._known, shown.values())
        yield from self._idle()
        for side in (self.after, self.across):
            for bug in (side.due | side.sometimes).values():
                if bug.id not in shown and not side.gaps:
                    why = "the catalogue expects it" if bug.id in side.due else SOMETIMES
                    yield self._item("not-seen", bug, [], [why], cases=tuple(each.dir for each in side.results))

    def _failures(self) -> Iterator[Item]:
        """Classify the findings that no known bug explains."""
        earlier = self.before.of(None)
        old = identities(earlier)
        later = self.after.of(None) + self.across.of(None)
        if new := [each for each in later if identity(each.finding) not in old]:
            found = identities(new)
            known = self.before.where(lambda finding: identity(finding) in found)
            notes = [f"on {self.old} this is {each.explained_by}, which should be gone" for _, each in known]
            lasting = bool(found & identities(self.after.of(None)))
            item = self._introduced("new-failure", None, new, notes, lasting)
            if races := [each.id for each in item.resembles if _is_a_race(each.id)]:
                note = f"it resembles the race {races[0]}, which the run on {self.old} may have missed by chance"
                item = item.model_copy(update={"notes": (*item.notes, note)})
            yield item
        # On the candidate, a known bug may explain a finding that nothing explains on the origin.
        remaining = self.after.where(lambda finding: identity(finding) in old)
        same = [each for each in remaining if each.finding.explained_by is None]
        damaged = [each for each in damage(self.across) if each in later and each not in new]
        if damaged:
            yield self._damage(None, damaged)
        # A case's other findings on the damaged job or volume are the same trouble, and are not listed again.
        subjects = {each.finding.subject for each in damaged}
        if same := [each for each in same if each.finding.subject not in subjects]:
            note = f"it fails in the same way on {self.old} and on {self.new}"
            yield self._item("undecided", None, same, [note], obstacle="fails-on-both")
        compared = [each for each in earlier if each.finding.subject not in subjects]
        if gone := [each for each in compared if identity(each.finding) not in identities(remaining)]:
            yield self._removed(None, gone, self.across.where(lambda finding: identity(finding) in old))

    def _known(self, bug: Bug) -> Item:
        """Classify one known bug. Damage to a user's job is excused only by a catalogue bug that both builds have."""
        item = self._compared(bug)
        damaged = [each for each in damage(self.across) if each.finding.explained_by == bug.id]
        if not damaged or item.change == "brings":
            return item
        if item.change == "fixes" or bug.id not in catalogue_bugs():
            return self._damage(bug, damaged)
        note = f"in {self.scenario}, it harms a job that runs through the upgrade"
        return item.model_copy(update={"notes": (*item.notes, note)})

    def _damage(self, bug: Bug | None, damaged: list[CaseFinding]) -> Item:
        notes = []
        for label, side in ((self.old, self.before), (self.new, self.after)):
            if side.where(lambda finding: identity(finding) in identities(damaged)):
                notes.append(f"the same steps do it on {label} alone, where the agents only restart")
        return self._item("brings", bug, damaged, notes, obstacle="damage")

    def _idle(self) -> Iterator[Item]:
        """Report a scenario of the user's own whose jobs did not run, since it then tried nothing."""
        if missing := never_ran(self.after, self.across):
            jobs = distinct(short_name(job) for jobs in missing.values() for job in jobs)
            symptoms = tuple(f"The job {job} never ran." for job in jobs)
            sides = (self.after, self.across)
            causes = [each for side in sides for _, each in side.where(lambda each: each.check == "expectation")]
            notes = [each.message for each in causes if short_name(each.subject) in jobs][:1]
            yield self._item("undecided", None, [], notes, obstacle="never-ran", symptoms=symptoms, cases=(*missing,))
        elif ran_no_job(self.after):
            cases = tuple(each.dir for each in self.after.results)
            symptoms = ("None of its jobs ran, so it does not count for the candidate.",)
            yield self._item("undecided", None, [], obstacle="no-job", symptoms=symptoms, cases=cases)

    def _compared(self, bug: Bug) -> Item:
        """Classify one known bug by where it showed."""
        before, across, after = (side.of(bug.id) for side in (self.before, self.across, self.after))
        if before and after:
            return self._item("stays", bug, after + before)
        if before and bug.id in self.after.sometimes:
            return self._item("stays", bug, before, [f"it shows only sometimes, and did not on {self.new} this time"])
        if before:
            return self._removed(bug, before, across)
        later = after + across
        if bug.id in self.before.sometimes:
            return self._item("stays", bug, later, [f"it shows only sometimes, and did not on {self.old} this time"])
        if after and identities(later) <= identities(self.before.of(None)):
            return self._item("stays", bug, later, [f"{self.old} does the same, though the catalogue does not say so"])
        if self.before.gaps - {"skip"}:
            return self._item("undecided", bug, later, [f"the scenario {self.before.why_incomplete} on {self.old}"])
        notes = []
        if bug.id in self.before.due:
            notes.append(f"the catalogue lists it for {self.old} too, where it did not show")
        return self._introduced("brings", bug, later, notes, bool(after))

    def _introduced(
        self, change: Change, bug: Bug | None, seen: list[CaseFinding], notes: list[str], lasting: bool
    ) -> Item:
        if not self.before.complete:
            notes.append(f"the scenario {self.before.why_incomplete} on {self.old}")
        if not lasting and self.after.complete:
            notes.append(f"it takes both versions: neither {self.old} nor {self.new} shows it alone")
        return self._item(change, bug, seen, notes, measured=self.before.complete, lasting=lasting)

    def _removed(self, bug: Bug | None, before: list[CaseFinding], across: list[CaseFinding]) -> Item:
        if not self.after.complete:
            return self._item("undecided", bug, before, [f"the scenario {self.after.why_incomplete} on {self.new}"])
        if self.after.of(None):
            return self._item("undecided", bug, before, [f"the scenario fails on {self.new}"])
        if others := self.after.where(lambda finding: identity(finding) in identities(before)):
            note = f"{self.new} has the same finding, put down to {others[0].finding.explained_by}"
            return self._item("undecided", bug, before, [note])
        notes = [f"it can still strike during the upgrade from {self.old}"] if across else []
        if bug and bug.id in self.after.due:
            notes.append(f"the catalogue expects it on {self.new}, so confirm the fix with a second run")
        return self._item("fixes", bug, before + across, notes)

    def _item(
        self, change: Change, bug: Bug | None, seen: list[CaseFinding], notes: Sequence[str] = (), **fields: Any
    ) -> Item:
        findings = sorted((finding for _, finding in seen), key=lambda finding: harm_rank(finding.harm))
        symptom = findings[0].message if findings else ""
        if bug and bug.description:
            symptom = bug.description
        cases = distinct(folder for folder, _ in seen)
        results = (*self.across.results, *self.after.results, *self.before.results)
        showing = [result for result in results if result.dir in cases]
        mixed = [each for each in self.across.results if each.dir in cases and each.order in (None, SUPPORTED_ORDER)]
        harms = [finding.harm for finding in findings] + ([bug.harm] if bug and bug.harm else [])
        heals = catalogue_bugs()[bug.id].heals if bug and bug.id in catalogue_bugs() else None
        return Item(
            trigger=bug.trigger if bug else None,
            workaround=bug.workaround if bug else None,
            recovery=recovery_in(showing) or heals or None,
            while_mixed=bool(mixed) and not any(each.dir in cases for each in self.after.results),
            cut_short=bug is None and any(each.reason for each in showing),
            change=change,
            bug=bug.id if bug else None,
            url=bug.url if bug else None,
            harm=min(harms, key=harm_rank, default=None),
            rules=distinct(finding.full_rule for finding in findings),
            origins=(self.old,),
            scenarios=(self.scenario,),
            notes=distinct(notes),
            resembles=() if bug else distinct_bugs(each for result in showing for each in result.resembles),
            **{"symptoms": distinct([" ".join(symptom.split())]), "cases": cases, **fields},
        )


def _is_a_race(bug: str) -> bool:
    return any(part.sometimes for part in bug_parts(bug).values())


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))


def distinct_bugs(resembled: Iterable[Resemblance]) -> tuple[Resemblance, ...]:
    found: dict[str, Resemblance] = {}
    for each in resembled:
        found[each.id] = each.model_copy(update={"rules": distinct((*found.get(each.id, each).rules, *each.rules))})
    return tuple(found.values())
