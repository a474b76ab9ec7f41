"""What Nomad said to a step's request, against what the step expects."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import regex

from mountproof.checks.base import Violation
from mountproof.checks.expectation.queries import mismatches
from mountproof.history.records import Answered
from mountproof.history.views import Sample
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.requests import Api, Cli, CliAnswer

PATTERN_SECONDS = 2.0
_TOO_LONG = "can't be evaluated: it takes too long"


def rule_of_answer(step: Step) -> Rule:
    if isinstance(step, Api):
        return rules.EXPECTED_API
    return rules.EXPECTED_CLI if isinstance(step, Cli) else rules.EXPECTED_REFUSAL


def gives_reason(text: str, reason: str | None) -> bool:
    return reason is None or " ".join(reason.casefold().split()) in " ".join(text.casefold().split())


def judge_answer(answer: Answered) -> Iterator[Violation]:
    step, instance = answer.planned.step, str(answer.planned.number)
    if isinstance(step, Api | Cli):
        faults: list[list[str]] = []
        for sample in answer.samples:
            faults.append(_api(step, sample) if isinstance(step, Api) else _cli(step.expect, sample))
            if any(_TOO_LONG in each for each in faults[-1]):
                break
        if answer.met is not None:
            faults = [] if answer.met else [["the answer is not the expected one, in a part that is secret"]]
        if wrong := [each for each in faults if each]:
            share = f" (in {len(wrong)} of {len(faults)} answers)" if len(faults) > 1 else ""
            message = f"`{step.value}`: {'; '.join(wrong[0])}{share}"
            violation = Violation(rule_of_answer(step), step.id or step.value, message, instance=instance)
            yield violation.with_grace(rules.CLEANUP) if step.eventually else violation
        return
    refusal = next((sample for sample in answer.samples if sample.status != 200), None)
    if (refusal is not None) != step.expects_refusal:
        outcome = f"refused with {refusal.status}: {_excerpt(refusal.text)}" if refusal else "accepted"
    elif refusal and not (gives_reason(refusal.text, step.expected_reason) if answer.met is None else answer.met):
        outcome = f"refused for another reason: {_excerpt(refusal.text)}"
    else:
        return
    yield Violation(rules.EXPECTED_REFUSAL, str(step.value), f"`{step.describe()}` was {outcome}", instance=instance)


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
    if not expect.json_:
        return []
    try:
        return mismatches(expect.json_, _documents(sample.text) if step.is_stream else json.loads(sample.text))
    except ValueError:
        return [f"the answer is not JSON: {_excerpt(sample.text)}"]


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
    """Python's own `re` has no time limit, and no signal or other thread gets a turn while it backtracks."""
    try:
        found = regex.search(pattern, text, regex.MULTILINE, timeout=PATTERN_SECONDS, concurrent=True)
    except TimeoutError:
        return f"{pattern!r} {_TOO_LONG}"
    except regex.error as error:
        return f"{pattern!r} can't be evaluated: {error}"
    return None if found else f"the output should match {pattern!r}"
