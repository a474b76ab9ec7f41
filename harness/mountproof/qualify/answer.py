"""Answers a qualification's question from the results of its cases."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mountproof.diff.runs import Changes, changes_between
from mountproof.errors import BadInput
from mountproof.qualify.exposure import exposures, met_already
from mountproof.qualify.gaps import gaps_in, uncovered
from mountproof.qualify.items import items_of
from mountproof.qualify.model import Exposure, Gap, Qualification, Question, Row
from mountproof.qualify.own_scenarios import rows_of_idle_jobs
from mountproof.qualify.policy import Decision, decide, for_a_site
from mountproof.qualify.procedure import compare_orders, procedure_from, proofs
from mountproof.qualify.table import comparisons, rows_of
from mountproof.qualify.ways import Way, upgrading_by
from mountproof.results.case import CaseResult
from mountproof.results.run import Results
from mountproof.scenario.vocabulary import Method


class _Judged(NamedTuple):
    way: Way
    rows: Sequence[Row]
    gaps: Sequence[Gap]
    exposures: Sequence[Exposure]
    decision: Decision


def answer(whole: Question, results: Results, changes: tuple[Changes, ...] = ()) -> Qualification:
    """This does no I/O. The results of a shard give the answer for the scenarios of that shard."""
    question = _of_this_shard(whole, results) if results.shard else whole
    found, origins = {case.dir: case for case in results.cases}, [origin.label for origin in question.origins]
    chosen = _judged(question, question.decisions.method, results, found)
    method, status = chosen.way.method, chosen.decision.exit_status
    other: Method = "drain" if method == "in-place" else "in-place"
    procedures = list(filter(None, (procedure_from(old, question, found, method) for old in origins)))
    is_safer = any(each.recommended == other for each in procedures)
    has_a_choice = any(each.method == other for each in (*question.cases, *question.alternatives) if each.own)
    other_qualifies = (
        has_a_choice and (status == 1 or is_safer) and not _judged(question, other, results, found).decision.exit_status
    )
    if other_qualifies or (is_safer and (status or not has_a_choice)):
        method = other
    compared = comparisons(question, results, question.cases)
    return Qualification(
        question=whole,
        exit_status=status,
        method=method,
        go_if=other if status == 1 and other_qualifies else None,
        reasons=chosen.decision.reasons,
        rows=tuple(chosen.rows),
        items=items_of(chosen.rows, question.decisions, question.candidate.label, found),
        orders=tuple(compare_orders(old, compared) for old in origins),
        gaps=tuple(chosen.gaps),
        changes=changes,
        procedures=tuple(each.model_copy(update={"recommended": each.recommended and method}) for each in procedures),
        proofs=tuple(proofs(question, found)),
        exposures=tuple(chosen.exposures),
        uncovered=uncovered(chosen.way.judged, chosen.gaps, results),
        shard=f"{results.shard.index}/{results.shard.count}" if results.shard else None,
    )


def _judged(question: Question, method: Method | None, results: Results, found: Mapping[str, CaseResult]) -> _Judged:
    way = upgrading_by(question, method)
    rows = [*rows_of(way.judged, results), *rows_of_idle_jobs(way.judged, found)]
    others = list(rows_of(way.others, results)) if question.site else []
    exposed = exposures(question, [*rows, *others], found)
    if question.site:
        rows = for_a_site(way, rows, others, exposed, met_already(question, found))
    gaps = list(gaps_in(way.judged, results))
    return _Judged(way, rows, gaps, exposed, decide(way.judged, rows, gaps, results))


def _of_this_shard(question: Question, results: Results) -> Question:
    own = set(results.folders)
    kinds = {"cases": question.cases, "swept": question.swept, "alternatives": question.alternatives}
    return question.model_copy(
        update={key: tuple(case for case in cases if case.dir in own) for key, cases in kinds.items()}
    )


def changes_in(folder: Path, question: Question, results: Results) -> tuple[Changes, ...]:
    """Read from the cases' histories what the candidate does differently from each origin."""

    def on(label: str) -> list[CaseResult]:
        alone = {case.dir for case in question.cases if case.builds == (label,)}
        return [case for case in results.cases if case.dir in alone]

    new, changes = question.candidate.label, []
    for old in question.origins:
        with suppress(BadInput):  # A damaged history must not cost the verdict, and its case's page reports it.
            found = changes_between(folder, on(old.label), folder, on(new))
            changes.append(found.model_copy(update={"old": old.label, "new": new}))
    return tuple(each for each in changes if each.compared)
