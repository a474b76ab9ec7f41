"""What Nomad said to a step's request, against what the step expects."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import regex

from mountproof.checks.base import Violation
from mountproof.checks.expectation.queries import evaluate, mismatches
from mountproof.history.records import Answered
from mountproof.history.views import Sample
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.requests import Api, CliAnswer, Program, Shell

PATTERN_SECONDS = 2.0
_TOO_LONG = "can't be evaluated: it takes too long"


def rule_of_answer(step: Step) -> Rule:
    if isinstance(step, Api):
        return rules.EXPECTED_API
    return rules.EXPECTED_CLI if isinstance(step, Program) else rules.EXPECTED_REFUSAL


def gives_reason(text: str, reason: str | None) -> bool:
    return reason is None or " ".join(reason.casefold().split()) in " ".join(text.casefold().split())


def judge_answer(answer: Answered) -> Iterator[Violation]:
    step, instance = answer.planned.step, str(answer.planned.number)
    if isinstance(step, Api | Program):
        faults: list[list[str]] = []
        for sample in answer.samples:
            unexpected = _api(step, sample) if isinstance(step, Api) else _cli(step.expect, sample)
            faults.append(unexpected or kept_values(step, sample)[1])
            if any(_TOO_LONG in each for each in faults[-1]):
                break
        if answer.met is not None:
            faults = [] if answer.met else [["the answer is not the expected one, in a part that is secret"]]
        if wrong := [each for each in faults if each]:
            share = f" (in {len(wrong)} of {len(faults)} answers)" if len(faults) > 1 else ""
            message = (
                f"`{shlex.join(step.command) if isinstance(step, Shell) else step.value}`: {'; '.join(wrong[0])}{share}"
            )
            violation = Violation(rule_of_answer(step), step.id or step.value, message, instance=instance)
            yield violation.with_grace(rules.CLEANUP) if step.eventually else violation
        return
    if step.takes_any_answer:
        return
    refusal = next((sample for sample in answer.samples if sample.status != 200), None)
    if (refusal is not None) != step.expects_refusal:
        outcome = f"refused with {refusal.status}: {_excerpt(refusal.text)}" if refusal else "accepted"
    elif refusal and not (gives_reason(refusal.text, step.expected_reason) if answer.met is None else answer.met):
        outcome = f"refused for another reason: {_excerpt(refusal.text)}"
    else:
        return
    yield Violation(rules.EXPECTED_REFUSAL, str(step.value), f"`{step.describe()}` was {outcome}", instance=instance)


def kept_values(step: Api | Program, sample: Sample) -> tuple[dict[str, Any], list[str]]:
    """Return the values that the step keeps from this answer, and a message for each that the answer lacks."""
    values, missing = {}, []
    for name, query in step.keep.items():
        try:
            found = evaluate(query, _json(step, sample)) if isinstance(step, Api) else _search(query, sample.text)
            if found is None:
                raise ValueError(f"`{query}` finds nothing")
            values[name] = found
        except ValueError as error:
            missing.append(f"`{name}` can't be kept, since {error}")
    return values, missing


def _json(step: Api, sample: Sample) -> Any:
    try:
        return _documents(sample.text) if step.is_stream else json.loads(sample.text)
    except ValueError:
        raise ValueError(f"the answer is not JSON: {_excerpt(sample.text)}") from None


def _excerpt(text: str) -> str:
    return " ".join(text.split())[-300:]


def _documents(stream: str) -> list[Any]:
    """Return the JSON documents of a stream, without the last one if the stream was cut off in the middle of it."""
    documents, rest = [], stream
    with suppress(ValueError):
        while rest := rest.lstrip():
            document, end = json.JSONDecoder().raw_decode(rest)
            documents.append(document)
            rest = rest[end:]
    return documents


def _api(step: Api, sample: Sample) -> list[str]:
    expect = step.expect
    if sample.status != expect.status:
        return [f"the status should be {expect.status}, and is {sample.status}: {_excerpt(sample.text)}"]
    if lacking := [text for text in expect.contains if text not in sample.text]:
        return [f"the answer should have {lacking[0]!r}, and is: {_excerpt(sample.text)}"]
    if not expect.json_:
        return []
    try:
        return mismatches(expect.json_, _json(step, sample))
    except ValueError as error:
        return [str(error)]


def _cli(expect: CliAnswer, sample: Sample) -> list[str]:
    if sample.status != expect.exit:
        return [f"the exit status should be {expect.exit}, and is {sample.status}: {_excerpt(sample.text)}"]
    return [
        *(f"the output should have {text!r}" for text in expect.contains if text not in sample.text),
        *(f"the output should not have {text!r}" for text in expect.lacks if text in sample.text),
        *filter(None, (_mismatch(pattern, sample.text) for pattern in expect.matches)),
    ]


@lru_cache(maxsize=64)
def _mismatch(pattern: str, text: str) -> str | None:
    try:
        return f"the output should match {pattern!r}" if _search(pattern, text) is None else None
    except ValueError as error:
        return str(error)


def _search(pattern: str, text: str) -> str | None:
    """Return the first group that took part in the match, or else the whole match.

    Python's own `re` has no time limit, and no signal or other thread gets a turn while it backtracks.
    """
    try:
        found = regex.search(pattern, text, regex.MULTILINE, timeout=PATTERN_SECONDS, concurrent=True)
    except TimeoutError:
        raise ValueError(f"{pattern!r} {_TOO_LONG}") from None
    except regex.error as error:
        raise ValueError(f"{pattern!r} can't be evaluated: {error}") from None
    return next((each for each in found.groups() if each is not None), found[0]) if found else None
