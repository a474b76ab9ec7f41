"""Answers a qualification's question from the results of its cases."""

from contextlib import suppress
from pathlib import Path

from mountproof.diff.runs import Changes, changes_between
from mountproof.errors import BadInput
from mountproof.qualify.exposure import exposures
from mountproof.qualify.gaps import gaps_in, uncovered
from mountproof.qualify.items import items_of
from mountproof.qualify.model import Qualification, Question
from mountproof.qualify.own_scenarios import rows_of_idle_jobs
from mountproof.qualify.policy import decide
from mountproof.qualify.procedure import compare_orders, procedure_from, proofs
from mountproof.qualify.table import comparisons, rows_of
from mountproof.results.case import CaseResult
from mountproof.results.run import Results


def answer(whole: Question, results: Results, changes: tuple[Changes, ...] = ()) -> Qualification:
    """This does no I/O. The results of a shard give the answer for the scenarios of that shard."""
    question = _of_this_shard(whole, results) if results.shard else whole
    found, origins = {case.dir: case for case in results.cases}, [origin.label for origin in question.origins]
    rows = (*rows_of(question, results), *rows_of_idle_jobs(question, found))
    gaps = tuple(gaps_in(question, results))
    decision = decide(question, rows, gaps, results)
    items = items_of(rows, question.decisions, question.candidate.label, found)
    compared = comparisons(question, results, question.cases)
    return Qualification(
        question=whole,
        exit_status=decision.exit_status,
        reasons=decision.reasons,
        rows=rows,
        items=items,
        orders=tuple(compare_orders(old, compared) for old in origins),
        gaps=gaps,
        changes=changes,
        procedures=tuple(filter(None, (procedure_from(old, question, found) for old in origins))),
        proofs=tuple(proofs(question, found)),
        exposures=exposures(question, items, found),
        uncovered=uncovered(question, gaps, results),
        shard=f"{results.shard.index}/{results.shard.count}" if results.shard else None,
    )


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
