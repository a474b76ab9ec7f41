"""Tells the cases that a verdict rests on from those that upgrade in another way."""

from typing import NamedTuple

from mountproof.qualify.model import SUPPORTED_ORDER, PlannedCase, Question
from mountproof.scenario.vocabulary import Method


class Way(NamedTuple):
    """One way of upgrading. In both questions, a scenario's twin has that scenario's name."""

    method: Method
    judged: Question
    others: Question
    """The upgrades by another method or in another order, and the cases on one build that they are compared with."""


def upgrading_by(question: Question, method: Method | None) -> Way:
    """With no method, each of the user's scenarios keeps its own. Only a site is judged in just one order."""
    twins = [each.model_copy(update={"scenario": each.base}) for each in question.alternatives if each.method]
    wanted = {_slot(each): each for each in twins if each.method == method}
    cases = [wanted.get(_slot(each), each) for each in question.cases]
    paired = set(map(_slot, twins))
    methods = {each.method for each in cases if _slot(each) in paired}

    def is_advised(case: PlannedCase) -> bool:
        return question.site is None or len(case.builds) == 1 or case.order in (None, SUPPORTED_ORDER)

    cases, swept = list(filter(is_advised, cases)), list(filter(is_advised, question.swept))
    counted = {each.dir for each in (*cases, *swept) if len(each.builds) > 1}
    rest = [each for each in question.every_case if each.dir not in counted]
    others = {
        "cases": [each for each in (*question.cases, *twins) if each.dir not in counted],
        "swept": [each for each in question.swept if each.dir not in counted],
    }
    return Way(
        method or ("drain" if methods == {"drain"} else "in-place"),
        question.model_copy(update={"cases": cases, "swept": swept, "alternatives": rest}),
        question.model_copy(update=others),
    )


def _slot(case: PlannedCase) -> tuple[object, ...]:
    return case.scenario, case.builds, case.order
