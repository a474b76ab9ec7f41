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

    def read(self) -> "Decisions | None":
        from mountproof.qualify.waivers import decisions_from

        return decisions_from(self.accept, self.waivers, self.block_on)


def show_qualification(display: "Display", qualification: "Qualification", folder: Path) -> None:
    """Another shard may have what a waiver is for, so only the whole qualification warns of it."""
    from mountproof.report.qualification.text import summary

    for waiver in () if qualification.shard else qualification.unused_waivers:
        display.note(f"warning: the waiver for `{waiver.id}` matches nothing that would block")
    display.show(["", *summary(qualification, folder)])


def answered_again(
    question: "Question",
    results: "Results",
    decisions: "Decisions | None",
    fail_on: tuple[str, ...],
    changes: "tuple[Changes, ...]",
) -> "Qualification":
    """Answer a saved question from results that were merged or judged again. Flags replace its decisions."""
    from mountproof.qualify.answer import answer

    decisions = (decisions or question.decisions).model_copy(update={"fail_on": fail_on})
    return answer(question.model_copy(update={"decisions": decisions}), results, changes)
