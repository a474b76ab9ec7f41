"""Describes a case or a run for a person, as lines of plain text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import get_args

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.errors import BadInput
from mountproof.plan.model import Plan
from mountproof.plural import counted
from mountproof.report.tree import format_rows, heading, is_of_a_task, path_marks, tree_rows
from mountproof.results.case import Bug, CaseResult, Recovery
from mountproof.results.run import Variation, variations
from mountproof.results.saved import judge_case
from mountproof.results.verdict import Verdict, conclude
from mountproof.scenario.rules import HARM_MEANINGS
from mountproof.sweep.controls import describe_controls

NO_RESULT = "no result: its run was cut short, or its shard is not here"
_CAUSES = {
    "flaky": "and no entry marked `sometimes` accounts for it",
    "machine": "since not every run could be judged",
    "sometimes": "as an entry marked `sometimes` allows",
}


def case_lines(case: CaseResult, judge: Judge | None, results: Path) -> list[str]:
    """Return the headline and the details. The details of a failure are long, so an empty line follows them."""
    lines = [headline(case), *details(case, judge, results)]
    return [*lines, ""] if case.verdict == "fail" else lines


def headline(case: CaseResult) -> str:
    took = "" if case.verdict == "skip" else f"  ({case.seconds:.1f} s)"
    took = "  (reused)" if case.reused else took
    return f"{case.verdict.upper()}  {case.scenario}  {case.title}{took}"


def _bug(bug: Bug) -> str:
    return bug.url or f"{bug.id}: {' '.join((bug.description or '').split())}"


def about_bug(bug: Bug) -> list[str]:
    """Give the harm, trigger and workaround. A user's own entry may have none of them."""
    harm = f"{HARM_MEANINGS[bug.harm]}." if bug.harm else None
    facts = {"harm": harm, "trigger": bug.trigger, "workaround": bug.workaround or (harm and "None is known.")}
    return [f"{label}: {text}" for label, text in facts.items() if text]


def named_bugs(case: CaseResult) -> Iterator[tuple[str, Bug]]:
    """Each bug that the case showed or should have shown, after the words that say which."""
    yield from (("known", bug) for bug in case.known_bugs)
    unlisted = {(each.bug, each.regression) for each in case.findings if each.bug and not each.explained_by}
    for name, is_regression in sorted(unlisted):
        words = (
            "regression, since these versions should not have it" if is_regression else "recognised, and not excused"
        )
        yield words, Bug.named(name)
    yield from (("expected, and not seen", bug) for bug in case.not_seen)


def evidence_lines(case: CaseResult, bug: Bug) -> list[str]:
    """What the history shows of the bug's cause, the first time that it struck."""
    evidence = next((each.evidence for each in case.findings if bug.id in (each.bug, each.explained_by)), ())
    return [f"evidence: {line}" for line in evidence]


def short_reason(case: CaseResult) -> str:
    """Say in one line why the case has its verdict."""
    if case.verdict == "fail":
        first = next((each for each in case.findings if each.explained_by is None), None)
        reasons = [f"{first.check}: {first.message}" + f" (bug {first.bug})" * bool(first.bug)] if first else []
    elif case.verdict == "known-bug":
        reasons = [f"known: {_bug(bug)}" for bug in case.known_bugs]
    elif case.verdict == "unexpected-pass":
        reasons = [f"expected, and not seen: {_bug(bug)}" for bug in case.not_seen]
    else:
        reasons = [case.reason or ""]
    return " ".join("; ".join(reasons).split())


def details(case: CaseResult, judge: Judge | None, results: Path) -> list[str]:
    """Return the lines that stand under the headline. Mount trees are drawn only if the case's judge is given."""
    lines = [f"{case.reason}"] if case.reason else []
    if case.verdict == "fail" and judge:
        lines += _failure(judge)
    else:
        shown = case.findings if case.verdict == "fail" else case.findings[:1]
        lines += [f"step {each.step}, {each.full_rule}: {each.message}" for each in shown]
    for words, bug in named_bugs(case):
        lines += [f"{words}: {_bug(bug)}", *(f"  {line}" for line in (*evidence_lines(case, bug), *about_bug(bug)))]
    if unlisted := sorted(
        {each.bug for each in case.findings if each.bug and not each.explained_by and not each.regression}
    ):
        lines.append(f"to expect it, add: known_bugs: [{', '.join(f'id: {name}' for name in unlisted)}]")
    lines += follow_up_lines(case)
    lines += [f"gap: {gap}" for gap in case.gaps]
    if case.verdict == "fail":
        lines.append("")
    if case.verdict in ("fail", "error", "unexpected-pass"):
        lines += [f"again: {case.again}", f"files: {results / case.dir}"]
    if case.verdict == "error" and (log := results / case.dir / "harness.log").is_file():
        lines += [f"log:   {log}"]
    # Every line of a message is indented, so that none of them reads as a headline.
    return [f"  {part}" if part else "" for line in lines for part in line.split("\n")]


def saved_details(root: Path, case: CaseResult) -> str:
    """Return what the terminal says about a case, with paths relative to `root`, where the report files lie."""
    try:
        judge = judge_case(root / case.dir) if case.verdict == "fail" else None
    except BadInput:  # The results have the findings too, so only the mount trees are lost.
        judge = None
    if judge and conclude(judge).verdict != case.verdict:  # A release with other checks saved the case.
        judge = None
    return "\n".join(line.removeprefix("  ") for line in details(case, judge, Path()))


def follow_up_lines(case: CaseResult) -> list[str]:
    """Say what each finding of a sweep takes, and what came of `--recover`."""
    blamed: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in case.findings:
        if case.point and finding.explained_by is None:
            blamed[describe_controls(finding, case)][finding.full_rule] = None
    lines = [f"{', '.join(rules)}: {text}" for text, rules in blamed.items()]
    return [*lines, *_recovery_lines(case.recovery)] if case.recovery else lines


def _recovery_lines(recovery: Recovery) -> Iterator[str]:
    if recovery.healed_by:
        yield f"recovery: it is healed by {recovery.healed_by}"
    else:
        yield (
            f"recovery: not known, since {recovery.unfinished}" if recovery.unfinished else "recovery: no remedy worked"
        )
    for each in recovery.remedies:
        yield f"  {each.outcome.replace('-', ' ')}: {each.remedy}" + (f" ({each.note})" if each.note else "")


def _failure(judge: Judge) -> Iterator[str]:
    """List every finding that no known bug explains, and draw the mounts as they stood at the first one."""
    findings = [each for each in conclude(judge).findings if each.entry is None]
    plan = judge.state.plan
    for index, (step, group) in enumerate(groupby(findings, lambda finding: finding.step)):
        together = list(group)
        planned = together[0].planned
        if index:
            yield ""
        if planned:
            yield f"step {step}, {plan.describe(planned)}"
        else:
            yield f"after step {step}" if step else "before step 1"
        yield from (f"{finding.check}: {finding.violation.message}  [{finding.full_rule}]" for finding in together)
        yield from (f"logged by {line}" for line in judge.state.errors_logged_in(step))
        if not index:
            yield from _trees(together, plan)


def _trees(findings: Sequence[Finding], plan: Plan) -> Iterator[str]:
    """A task's own mounts are shown only where something is wrong with them."""
    moment = next((finding for finding in reversed(findings) if finding.violation.path), findings[0]).moment
    concerned = {finding.violation.node for finding in findings}
    for node in moment.hosts:
        marks = path_marks([finding.violation for finding in findings], node)
        rows = [row for row in tree_rows(moment, node, marks) if row.mark or not is_of_a_task(row)]
        if node in concerned or any(row.volume for row in rows):
            yield from ("", "  ".join([node, *heading(plan)]), *format_rows(rows))


def describe_variation(variation: Variation) -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in variation.verdicts.items())
    return f"{counts}, {_CAUSES[variation.cause]}"


def variation_summary(cases: Sequence[CaseResult]) -> str:
    """Say in how many repeated cases the verdict varies. The text is empty if no case was repeated."""
    repeated = sum(count > 1 for count in Counter(case.case for case in cases if case.repeat).values())
    if not repeated:
        return ""
    return f"the verdict varies in {len(variations(cases))} of {counted(repeated, 'repeated case')}"


def repeats(cases: Sequence[CaseResult]) -> list[str]:
    """Return the lines about repeated cases, which follow the summary."""
    lines = [f"VARIES  {each.scenario}  {each.label}: {describe_variation(each)}" for each in variations(cases)]
    return [line for line in (variation_summary(cases), *lines) if line]


def set_aside(cases: Sequence[CaseResult]) -> list[str]:
    """Return one line for each common bug that showed."""
    counts = Counter(bug for case in cases for bug in case.set_aside)
    return [f"set aside in {counted(count, 'case')}: {_bug(bug)}" for bug, count in counts.items()]


def missing(folders: Sequence[str]) -> list[str]:
    return [f"ERROR  {folder}  {NO_RESULT}" for folder in folders]


def count_missing(folders: Sequence[str]) -> str:
    return f"{len(folders)} more {'has' if len(folders) == 1 else 'have'} no result"


def summary(cases: Sequence[CaseResult]) -> str:
    counts = Counter(case.verdict for case in cases)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in reversed(get_args(Verdict)) if counts[verdict])
    if with_gaps := sum(bool(case.gaps) for case in cases):
        tally += f" ({with_gaps} with a gap in what was judged)"
    return f"{counted(len(cases), 'case')}: {tally}" if cases else "0 cases"
