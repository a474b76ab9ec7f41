"""The format of `results.json`, and the exit status that follows from the results."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError, computed_field

from mountproof.errors import BadInput
from mountproof.plan.model import Stored
from mountproof.results.case import GAP, CaseResult, Folder
from mountproof.results.stored import read_json
from mountproof.results.verdict import Verdict

FORMAT = 1
NAME = "results.json"


def with_gaps(fail_on: tuple[str, ...], strict: bool) -> tuple[str, ...]:
    """Return what fails a run besides a `fail`: the verdicts of `--fail-on` and, with `--strict`, any gap."""
    return (*fail_on, GAP) if strict else fail_on


VariationCause = Literal["flaky", "machine", "sometimes"]


class Variation(Stored):
    """A repeated case whose runs did not all get one verdict."""

    case: str
    scenario: str
    label: str
    verdicts: dict[Verdict, int]
    """How many runs got each verdict, with the commonest verdict first."""
    cause: VariationCause

    @classmethod
    def of(cls, runs: Sequence[CaseResult]) -> "Variation":
        judged = [run for run in runs if run.verdict not in ("error", "unsupported")]
        by_design = {
            "pass" if run.verdict == "known-bug" and all(bug.sometimes for bug in run.known_bugs) else run.verdict
            for run in judged
        }
        cause: VariationCause = "sometimes"
        if len(by_design) > 1:
            cause = "flaky"
        elif len(judged) < len(runs):
            cause = "machine"
        return cls(
            case=runs[0].case,
            scenario=runs[0].scenario,
            label=runs[0].label,
            verdicts=dict(Counter(run.verdict for run in runs).most_common()),
            cause=cause,
        )


def variations(cases: Sequence[CaseResult]) -> list[Variation]:
    repeated: dict[str, list[CaseResult]] = defaultdict(list)
    for case in cases:
        if case.repeat:
            repeated[case.case].append(case)
    return [Variation.of(runs) for runs in repeated.values() if len({run.verdict for run in runs}) > 1]


class Shard(Stored):
    index: int
    """The shard's number, counted from 1."""
    count: int
    run: tuple[Folder, ...]
    """The folders of the cases in all the shards, so that a merge can tell which are missing."""
    identity: str = ""
    """A digest of the identities of those cases, which is the same in every shard of one run."""


class Results(Stored):
    format: int = FORMAT
    cases: tuple[CaseResult, ...]
    missing: tuple[Folder, ...] = ()
    """The folders of the cases that were to run and have no result."""
    shard: Shard | None = None
    left_out: tuple[Folder, ...] = ()
    """The folders of the cases for which `--budget` left no time. They have no bearing on the exit status."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def varying(self) -> list[Variation]:
        return variations(self.cases)

    @property
    def folders(self) -> list[str]:
        return [*(case.dir for case in self.cases), *self.missing, *self.left_out]


def exit_status(cases: Sequence[CaseResult], fail_on: Collection[str] = ()) -> int:
    verdicts = {case.verdict for case in cases}
    is_flagged = any(case.failing_flag(fail_on) for case in cases)
    if "fail" in verdicts or is_flagged or any(each.cause == "flaky" for each in variations(cases)):
        return 1
    if "error" in verdicts:
        return 3
    return 0 if verdicts - {"skip", "unsupported"} else 2


def closing_status(results: Results, fail_on: Collection[str] = ()) -> int:
    """Return the exit status of a command that ends with these results. Raise `BadInput` if no case ran."""
    status = exit_status(results.cases, fail_on)
    if results.missing and status != 1:
        return 3
    if status != 2:
        return status
    shard = results.shard
    if shard and len(shard.run) > len(results.cases) and all(case.verdict == "skip" for case in results.cases):
        return 0  # There are more shards than cases.
    raise BadInput("no case was left to run")


def read_results(folder: Path) -> Results:
    path = folder / NAME
    try:
        return read_json(path, Results, newest=FORMAT)
    except ValidationError as error:
        detail = error.errors()[0]
        where = ".".join(map(str, detail["loc"]))
        cause = f"{where}: {detail['msg']}" if where else detail["msg"]
        raise BadInput(f"{path}: these are not mountproof's results: {cause}") from None
