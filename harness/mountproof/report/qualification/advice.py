"""Puts into words how to upgrade, and what not to do while the versions are mixed."""

from collections.abc import Iterator

from mountproof.plural import counted
from mountproof.qualify.model import SUPPORTED_ORDER, Orders, Procedure, Qualification, Trial, TrialFinding
from mountproof.report.qualification.document import Fact, Link, Part
from mountproof.report.qualification.entries import listed, seen_in
from mountproof.report.qualification.wording import WAYS
from mountproof.scenario.rules import HARM_MEANINGS
from mountproof.scenario.vocabulary import Method

_SERVERS_FIRST = "Upgrade the servers first, as Nomad's upgrade guide recommends."
_THEN: dict[Method, str] = {
    "in-place": "Then upgrade each client in place.",
    "drain": "Then drain each client as `runbook.md` says, before you upgrade it.",
}


def procedure_parts(qualification: Qualification) -> Iterator[Part]:
    procedures = {each.origin: each for each in qualification.procedures}
    for orders in qualification.orders:
        procedure = procedures.get(orders.origin)
        facts = [*_recommendation(procedure, qualification), *_on_the_order(orders, qualification)]
        yield Part("procedure", f"How to upgrade from {orders.origin}", facts)
    if avoid := list(_while_mixed(qualification)):
        yield Part("mixed", "What to avoid while the versions are mixed", avoid)


def _recommendation(procedure: Procedure | None, qualification: Qualification) -> Iterator[Fact]:
    if procedure is None:
        yield Fact("recommended", f"{_SERVERS_FIRST} No scenario ran both in place and by drain.")
        return
    supported = {each.method: each for each in procedure.trials if each.order == SUPPORTED_ORDER}
    if procedure.recommended is None:
        yield Fact("recommended", f"{_SERVERS_FIRST} A case did not finish, so neither method can be recommended.")
    else:
        chosen = supported.pop(procedure.recommended)
        (other,) = supported.values()
        yield Fact(
            "recommended", f"{_SERVERS_FIRST} {_THEN[chosen.method]}", seen_in(chosen.cases, WAYS[chosen.method])
        )
        left = {each.name for each in chosen.findings}
        yield from (_avoided(each, other, chosen, qualification) for each in other.findings if each.name not in left)
    yield Fact("workloads", listed(procedure.workloads))
    yield from map(_trial, procedure.trials)


def _avoided(finding: TrialFinding, other: Trial, chosen: Trial, qualification: Qualification) -> Fact:
    jobs = [job for each in qualification.exposures if each.bug.id == finding.name for job in each.jobs]
    text = f"Upgrading {WAYS[other.method]} exposes {listed(jobs) or 'jobs'} to {finding.name}"
    workload = finding.cases[0].partition("/")[0].partition("+")[0]
    twins = sorted(chosen.cases, key=lambda case: case.partition("/")[0].partition("+")[0] != workload)
    links = [*seen_in(finding.cases, WAYS[other.method]), *seen_in(twins, WAYS[chosen.method])]
    return Fact("why", f"{text}, by which {HARM_MEANINGS[finding.harm]}.", links, finding.harm)


def _trial(trial: Trial) -> Fact:
    found = [each.name for each in trial.findings] + ["a case did not finish"] * (not trial.finished)
    label = f"{trial.order}, {WAYS[trial.method]}" + " (not recommended)" * (trial.order != SUPPORTED_ORDER)
    links = seen_in((*(case for each in trial.findings for case in each.cases), *trial.cases))
    return Fact(label, ", ".join(found) or "no finding", links, trial.findings[0].harm if trial.findings else None)


def order_comparison(orders: Orders) -> str:
    if orders.unfinished:
        return f"They can't be compared, since {counted(orders.unfinished, 'upgrade scenario')} did not finish in both."
    if not orders.compared:
        return "They can't be compared, since no upgrade scenario ran."
    scenarios = counted(orders.compared, "upgrade scenario")
    return f"Their findings differ, in {scenarios}." if orders.only else f"Their findings are the same, in {scenarios}."


def _on_the_order(orders: Orders, qualification: Qualification) -> Iterator[Fact]:
    yield Fact("the two orders", order_comparison(orders))
    question = qualification.question
    across = [case for case in question.cases if case.builds == (orders.origin, question.candidate.label)]
    for order, found in orders.only.items():
        for text in found:
            cases = [case.dir for case in across if case.order == order and text.endswith(f" in {case.scenario}")]
            yield Fact(f"only {order}", text, seen_in(cases))


def _while_mixed(qualification: Qualification) -> Iterator[Fact]:
    """The trigger of a bug that shows during the upgrade, and not on the candidate alone, is a thing not to do."""
    question = qualification.question
    planned = (*question.cases, *question.swept)
    mixed = {case.dir for case in planned if len(case.builds) > 1 and case.order in (None, SUPPORTED_ORDER)}
    for item in {each.name: each for each in qualification.items if each.while_mixed and each.harm}.values():
        harm = HARM_MEANINGS[item.harm] if item.harm else ""
        text = f"{item.trigger or 'The steps of this scenario.'} Then {harm}."
        yield Fact(item.name, text, [Link("files", case) for case in item.cases if case in mixed][:1], item.harm)
