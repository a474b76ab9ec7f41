"""Finds the two neighbouring releases between which a finding comes or goes, and whose version decides.

This module does no I/O. A `Bisection` says which probes to run next, and its caller puts their results into `results`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from mountproof.errors import BadInput, HarnessError
from mountproof.results.case import SavedFinding

Part = Literal["server", "client", "cli"]
Role = Literal["server", "client", "cli", "both", "either"]
Obstacle = Literal["unavailable", "skip", "unsupported", "error", "masked"]


@dataclass(frozen=True)
class Probe:
    """One run of the scenario on one release."""

    release: str
    swap: tuple[Part, str] | None = None
    """If this is set, it names one part of Nomad and the other release that this part runs."""
    attempt: int = 1

    def version(self, part: Part) -> str:
        return self.swap[1] if self.swap and self.swap[0] == part else self.release


@dataclass(frozen=True)
class ProbeResult:
    """How a probe came out, over all of its cases."""

    findings: tuple[SavedFinding, ...] = ()
    obstacle: Obstacle | None = None
    """What kept the probe from running to its end, if anything did."""
    reason: str = ""


class Bisection:
    def __init__(self, releases: Sequence[str], parts: Sequence[Part]) -> None:
        """`releases` are in order from the bad one to the good one. Each of `parts` can be given its own version."""
        self.releases = releases
        self.parts = parts
        self.bad, self.good = releases[0], releases[-1]
        self.results: dict[Probe, ProbeResult] = {}

    def next_probes(self, width: int) -> list[Probe]:
        """Return the next round of probes, given that `width` can run at once. An empty list ends the search."""
        if ends := self._untried(Probe(self.bad), Probe(self.good)):
            return ends
        self._check_ends()
        if again := self._untried(Probe(self.bad, attempt=2)):
            return again + self._midpoints(width - 1) if self.target_findings else again
        self._require_repeat(self.bad)
        if midpoints := self._midpoints(width):
            return midpoints
        bad, good = self.bounds
        if last := self._untried(Probe(bad, attempt=2), Probe(good, attempt=2), *self.swaps.values()):
            return last
        self._require_repeat(bad)
        self._require_repeat(good)
        return []

    @property
    def target_findings(self) -> list[SavedFinding]:
        """The findings that the bad end has and the good end does not."""
        return self._absent_from_good(Probe(self.bad))

    @property
    def common_findings(self) -> list[SavedFinding]:
        """The findings that both ends have, which say nothing about the releases between them."""
        target_findings = self.target_findings
        return [
            each for each in self.results.get(Probe(self.bad), ProbeResult()).findings if each not in target_findings
        ]

    def target_findings_in(self, probe: Probe) -> list[SavedFinding]:
        """Return the target findings that a probe showed.

        They are matched by rule alone, because a race can hit another volume or job in each run.
        """
        rules = {each.full_rule for each in self.target_findings}
        return [each for each in self._absent_from_good(probe) if each.full_rule in rules]

    def has(self, probe: Probe) -> bool | None:
        """Return whether the probe showed a target finding, or None if it has not run or was inconclusive."""
        if probe not in self.results or self.inconclusive(probe):
            return None
        return bool(self.target_findings_in(probe))

    def inconclusive(self, probe: Probe) -> ProbeResult | None:
        """If the probe ran and can't be called good or bad, return a result that says why.

        A probe that showed a target finding is bad, whatever happened after the finding.
        """
        result = self.results.get(probe)
        if result is None or self.target_findings_in(probe):
            return None
        if result.obstacle:
            return result
        last = max((each.step for each in self.target_findings), default=-1)
        for each in self._absent_from_good(probe):
            if _masks_later_steps(each) and each.step <= last:
                return ProbeResult(
                    obstacle="masked", reason=f"step {each.step} went wrong in another way: {each.message}"
                )
        return None

    @property
    def changes(self) -> list[tuple[str, str]]:
        """The pairs of releases that differ and have no judged release between them, starting from the bad end."""
        known = [(each, has) for each in self.releases if (has := self.has(Probe(each))) is not None]
        return [(one, other) for (one, first), (other, second) in pairwise(known) if first != second]

    @property
    def bounds(self) -> tuple[str, str]:
        """The bad and the good release of the narrowest range so far.

        If the findings change more than once, this is the change nearest to the bad end.
        """
        return next(iter(self.changes), (self.bad, self.good))

    @property
    def between(self) -> Sequence[str]:
        bad, good = map(self.releases.index, self.bounds)
        return self.releases[bad + 1 : good]

    @property
    def swaps(self) -> dict[Part, Probe]:
        """For each part, the probe that runs this part on the bad release and the other parts on the good release."""
        bad, good = self.bounds
        return {part: Probe(good, (part, bad)) for part in self.parts}

    @property
    def role(self) -> Role | None:
        """The part whose version decides, or None if that is not known."""
        answers = {part: self.has(probe) for part, probe in self.swaps.items()}
        enough = [part for part, has in answers.items() if has]
        unknown = [part for part, has in answers.items() if has is None]
        if not answers or self._untried(*self.swaps.values()):
            return None
        if enough:
            return enough[0] if len(enough) == 1 else "either"
        if not unknown:
            return "both"
        # With two parts, the probe that ran shows that moving the unknown part alone to the good release is the fix.
        return unknown[0] if len(answers) == 2 and len(unknown) == 1 else None

    def _absent_from_good(self, probe: Probe) -> list[SavedFinding]:
        good, other = (self.results.get(each, ProbeResult()).findings for each in (Probe(self.good), probe))
        usual = {(each.full_rule, each.subject) for each in good}
        return [each for each in other if (each.full_rule, each.subject) not in usual]

    def _untried(self, *probes: Probe) -> list[Probe]:
        return [probe for probe in dict.fromkeys(probes) if probe not in self.results]

    def _midpoints(self, width: int) -> list[Probe]:
        """Choose evenly spaced releases to try.

        Each may need a download, so this takes the fewest that finish the search in as few rounds as `width` would.
        """
        left = self._untried(*map(Probe, self.between))
        if not left or width < 1:
            return []
        gaps = len(left) + 1
        count = next(each for each in range(1, width + 1) if _rounds(gaps, each) == _rounds(gaps, width))
        return [left[gaps * number // (count + 1) - 1] for number in range(1, count + 1)]

    def _check_ends(self) -> None:
        if not self.target_findings and self.common_findings:
            raise BadInput(f"--good {self.good} has the finding too: {_rules(self.common_findings)}")
        self._require_judged("--bad", self.bad)
        if not self.target_findings and (good := self.results[Probe(self.good)].findings):
            raise BadInput(
                f"--good {self.good} has the finding ({_rules(good)}), and --bad {self.bad} does not; swap them, "
                "or see with `run --repeat N` whether it comes and goes by chance"
            )
        self._require_judged("--good", self.good)
        if not self.target_findings and (second := self.results.get(Probe(self.bad, attempt=2))):
            if second.findings:
                raise _wont_repeat(self.bad, second.findings)
            raise BadInput(f"--bad {self.bad} does not have the finding: the scenario finds nothing there")

    def _require_judged(self, flag: str, release: str) -> None:
        if result := self.inconclusive(Probe(release)):
            kind = HarnessError if result.obstacle == "error" else BadInput
            raise kind(f"{flag} {release} could not be judged: {result.reason}")

    def _require_repeat(self, release: str) -> None:
        first = Probe(release)
        second = replace(first, attempt=2)
        if result := self.inconclusive(second):
            raise HarnessError(f"the second run on {release} could not be judged: {result.reason}")
        if self.has(first) != self.has(second):
            raise _wont_repeat(release, self.target_findings_in(first) or self.target_findings_in(second))


def _masks_later_steps(finding: SavedFinding) -> bool:
    """After an agent fails or a step is not carried out, the cluster may not be in the state that later steps need."""
    return finding.check in ("agents", "expectation")


def _rounds(gaps: int, width: int) -> int:
    return 0 if gaps <= 1 else 1 + _rounds(math.ceil(gaps / (width + 1)), width)


def _rules(findings: Sequence[SavedFinding]) -> str:
    return ", ".join(dict.fromkeys(each.full_rule for each in findings))


def _wont_repeat(release: str, findings: Sequence[SavedFinding]) -> BadInput:
    return BadInput(
        f"the finding won't repeat: {_rules(findings)} showed in one of two runs on {release}, so a run without it "
        "proves nothing. `run --repeat N` says how often it shows; a `fault` that holds a call can make a race certain"
    )
