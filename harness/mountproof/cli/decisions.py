"""The flags with which someone decides what may keep a candidate from qualifying."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mountproof.cli import options

if TYPE_CHECKING:
    from mountproof.cli.display import Display
    from mountproof.diff.runs import Changes
    from mountproof.qualify.model import Decisions, Qualification, Question
    from mountproof.results.run import Results
    from mountproof.scenario.vocabulary import Method


def _harms(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    from mountproof.scenario.rules import HARM_MEANINGS

    choice = click.Choice(list(HARM_MEANINGS), case_sensitive=False)
    return tuple(choice.convert(word.strip(), parameter, context) for value in values for word in value.split(","))


decision_options = options.together(
    click.option(
        "--accept",
        metavar="ID",
        multiple=True,
        help="Do not refuse the candidate for this bug, for the findings of this scenario, or for this job or "
        "setting of the site. Repeatable.",
    ),
    click.option(
        "--waivers",
        type=options.FILE,
        multiple=True,
        help="Accept each `id` under this file's `waivers`, and print its `reason`. Repeatable.",
    ),
    click.option(
        "--upgrade",
        type=click.Choice(["in-place", "drain"]),
        help="Judge your own scenarios by this way of upgrading a client.  [default: their `cluster.upgrade`]",
    ),
    click.option(
        "--block-on",
        metavar="HARM",
        multiple=True,
        callback=_harms,
        help="Refuse the candidate only for this harm or a worse one. From the worst: data, storage (of a running "
        "task), agent, state, protocol, expectation.",
    ),
)


@dataclass(frozen=True)
class DecisionFlags:
    """The values of `decision_options`."""

    accept: tuple[str, ...] = ()
    waivers: tuple[Path, ...] = ()
    block_on: tuple[str, ...] = ()
    upgrade: "Method | None" = None

    def read(self) -> "Decisions | None":
        from mountproof.qualify.waivers import decisions_from

        return decisions_from(self.accept, self.waivers, self.block_on, self.upgrade)


def show_qualification(display: "Display", qualification: "Qualification", folder: Path) -> None:
    """Another shard may have what a waiver is for, so only the whole qualification warns of it."""
    from mountproof.report.qualification.text import details, summary

    for waiver in () if qualification.shard else qualification.unused_waivers:
        display.note(f"warning: the waiver for `{waiver.id}` matches nothing that would block")
    display.show([*details(qualification, folder), ""])
    display.answer(summary(qualification, folder))


def answered_again(
    question: "Question",
    results: "Results",
    decisions: "Decisions | None",
    fail_on: tuple[str, ...],
    changes: "tuple[Changes, ...]",
) -> "Qualification":
    """Answer a saved question from results that were merged or judged again. Flags replace its decisions."""
    from mountproof.qualify.answer import answer

    method = (decisions and decisions.method) or question.decisions.method
    excusing = decisions if decisions and (decisions.waivers or decisions.block_on) else question.decisions
    decisions = excusing.model_copy(update={"fail_on": fail_on, "method": method})
    return answer(question.model_copy(update={"decisions": decisions}), results, changes)
