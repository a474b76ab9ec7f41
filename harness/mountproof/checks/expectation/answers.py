"""What Nomad said to a step's request, against what the step expects."""

import json
import re
from collections.abc import Iterator

from mountproof.checks.base import Violation
from mountproof.checks.expectation.queries import mismatches
from mountproof.history.records import Answered
from mountproof.history.views import Sample
from mountproof.scenario import rules
from mountproof.scenario.steps.requests import Api, ApiAnswer, Cli, CliAnswer


def judge_answer(answer: Answered) -> Iterator[Violation]:
    step, instance = answer.planned.step, str(answer.planned.number)
    if isinstance(step, Api | Cli):
        faults = [
            _api(step.expect, sample) if isinstance(step, Api) else _cli(step.expect, sample)
            for sample in answer.samples
        ]
        if answer.met is not None:
            faults = [] if answer.met else [["the answer is not the expected one, in a part that is secret"]]
        if wrong := [each for each in faults if each]:
            share = f" (in {len(wrong)} of {len(faults)} answers)" if len(faults) > 1 else ""
            message = f"`{step.value}`: {'; '.join(wrong[0])}{share}"
            rule = rules.EXPECTED_API if isinstance(step, Api) else rules.EXPECTED_CLI
            violation = Violation(rule, step.id or step.value, message, instance=instance)
            yield violation.with_grace(rules.CLEANUP) if step.eventually else violation
        return
    refusal = next((sample for sample in answer.samples if sample.status != 200), None)
    if (refusal is not None) != step.expects_refusal:
        outcome = f"refused with {refusal.status}: {_excerpt(refusal.text)}" if refusal else "accepted"
        yield Violation(
            rules.EXPECTED_REFUSAL, str(step.value), f"`{step.describe()}` was {outcome}", instance=instance
        )


def _excerpt(text: str) -> str:
    return " ".join(text.split())[-300:]


def _api(expect: ApiAnswer, sample: Sample) -> list[str]:
    if sample.status != expect.status:
        return [f"the status should be {expect.status}, and is {sample.status}: {_excerpt(sample.text)}"]
    if not expect.json_:
        return []
    try:
        return mismatches(expect.json_, json.loads(sample.text))
    except ValueError:
        return [f"the answer is not JSON: {_excerpt(sample.text)}"]


def _cli(expect: CliAnswer, sample: Sample) -> list[str]:
    if sample.status != expect.exit:
        return [f"the exit status should be {expect.exit}, and is {sample.status}: {_excerpt(sample.text)}"]
    return [
        *(f"the output should have {text!r}" for text in expect.contains if text not in sample.text),
        *(f"the output should not have {text!r}" for text in expect.lacks if text in sample.text),
        *(f"the output should match {each!r}" for each in expect.matches if not re.search(each, sample.text, re.M)),
    ]
