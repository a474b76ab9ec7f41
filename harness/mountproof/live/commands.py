"""Notes what a person does to a cluster that is up, as steps that would do it again in another cluster."""

import json
import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mountproof.errors import HarnessError
from mountproof.history.views import Alloc
from mountproof.live.tap import Answer
from mountproof.nomad.transport import object_path
from mountproof.runner.paused_case import PausedCase
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.jobs import Settle
from mountproof.scenario.steps.requests import Api, ApiAnswer, CliAnswer, Shell

_CHANGES_NOTHING = re.compile(r"/v1/(jobs/(parse|statuses)|job/.+/plan|validate/|search|acl/)")
_ID = re.compile(r"\b[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})?\b")
_FROM_THE_CLIENT = ("Submission", "SecretID", "AuthToken")
_AT_ONCE = 1.0
"""A command that follows another within so many seconds did not wait for it."""


@dataclass
class Command:
    after_step: int
    """How many steps of its plan the case had taken."""
    steps: list[Step]
    began: float
    ended: float | None = None


class Commands:
    def __init__(self, paused: PausedCase) -> None:
        self._paused = paused
        self._commands: list[Command] = []
        self._lock = threading.Lock()
        self._kept = 0
        self.unrecorded: dict[str, None] = {}
        """What the person did that no step can repeat."""

    def steps_after(self, number: int) -> list[Step]:
        """The commands that followed the plan's step with this number, and a wait wherever the person paused."""
        commands = [each for each in self._commands if each.after_step == number and each.steps]
        steps: list[Step] = []
        for command, following in zip(commands, [*commands[1:], None], strict=False):
            steps += command.steps
            if following is None or (command.ended is not None and following.began - command.ended > _AT_ONCE):
                steps.append(Settle(settle="all"))
        return steps

    def request(self, method: str, target: str, body: bytes | None) -> Answer:
        if (method in ("GET", "HEAD", "OPTIONS") and body is not None) or _CHANGES_NOTHING.match(target):
            return lambda status: None
        command = self._begin()
        try:
            if body is None:
                raise ValueError("a stream or a large upload")
            data = _without_blanks(json.loads(body or b"null"))
            line, data = self._portable([f"{method} {target}", data], command)
            step = Api(api=line, body=data)
        except ValueError:
            self.unrecorded[f"the request {method} {target.partition('?')[0]}"] = None
            return lambda status: None
        command.steps.append(step)

        def answered(status: int) -> None:
            command.ended = time.monotonic()
            if status == 403:  # Nothing came of it, and a step would have the right to make it.
                command.steps = []
            elif status != 200:
                command.steps[-1] = step.model_copy(update={"expect": ApiAnswer(status=status)})

        return answered

    def shell(self, node: str, argv: Sequence[str], stdin: str) -> Answer:
        command = self._begin()
        words, text = self._portable([list(argv), stdin], command)
        step = Shell(shell=node, command=words, stdin=text)
        command.steps.append(step)

        def ended(status: int) -> None:
            command.ended = time.monotonic()
            command.steps[-1] = step.model_copy(update={"expect": CliAnswer(exit=status)})

        return ended

    def _begin(self) -> Command:
        command = Command(self._paused.cluster.state.number, [], time.monotonic())
        self._commands.append(command)
        return command

    def _portable(self, value: Any, command: Command) -> Any:
        """The value with a template for each of Nomad's IDs. The steps that look those up are added to the command."""
        if not _ID.search(repr(value)):
            return _with_text(value, lambda text: text)
        lookups, templates = self._lookups(), dict[str, str]()

        def template(match: re.Match[str]) -> str:
            identifier = next((each for each in lookups if each.startswith(match[0])), None)
            if identifier is None:
                return match[0]
            if identifier not in templates:
                templates[identifier] = self._look_up(*lookups[identifier], command)
            return f"{{{{ {templates[identifier]}{'' if match[0] == identifier else '[:8]'} }}}}"

        return _with_text(value, lambda text: _ID.sub(template, text))

    def _look_up(self, path: str | None, query: str, command: Command) -> str:
        if path is None:
            return query
        with self._lock:
            self._kept += 1
            name = f"id{self._kept}"
        command.steps.append(Api(api=f"GET {path}", keep={name: query}, eventually=True))
        return f"kept.{name}"

    def _lookups(self) -> dict[str, tuple[str | None, str]]:
        """For each ID, the request and the query that find its like. A node has a template, and needs no request."""
        lookups: dict[str, tuple[str | None, str]] = {}
        with suppress(HarnessError):
            now = self._paused.present()
            lookups |= {node.id: (None, f'nodes["{name}"].id') for name, node in now.nomad.nodes.items()}
            for alloc in now.nomad.allocs:
                lookups[alloc.id] = object_path("/v1/job", alloc.job, "/allocations"), _query(alloc, now.nomad.allocs)
            for each in self._paused.cluster.nomad.transport.get_json("/v1/deployments?namespace=*") or ():
                job = f"{each['Namespace']}/{each['JobID']}"
                lookups[each["ID"]] = object_path("/v1/job", job, "/deployment"), "ID"
        return lookups


def _query(alloc: Alloc, allocs: Sequence[Alloc]) -> str:
    """Tells an allocation from the job's others by its name and age. Those of a system job differ by their client."""
    alike = [each for each in allocs if (each.job, each.group, each.index) == (alloc.job, alloc.group, alloc.index)]
    condition = f"TaskGroup == `{json.dumps(alloc.group)}` && ends_with(Name, '[{alloc.index}]')"
    if sum(each.wanted for each in alike) > 1:
        alike, condition = (
            [each for each in alike if each.node == alloc.node],
            f"{condition} && NodeName == '{alloc.node}'",
        )
    return f"sort_by([?{condition}], &CreateIndex)[{alike.index(alloc) - len(alike)}].ID"


def _with_text(value: Any, change: Callable[[str], str]) -> Any:
    """Change every text in a value. The person's own `{{` stays as it is."""
    if isinstance(value, dict):
        return {_with_text(key, change): _with_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_text(each, change) for each in value]
    return change(value.replace("{{", '{{ "{{" }}')) if isinstance(value, str) else value


def _without_blanks(value: Any) -> Any:
    """Nomad's command line sends every field, and a null means the same as none."""
    if isinstance(value, list):
        return list(map(_without_blanks, value))
    if not isinstance(value, dict):
        return value
    return {
        key: _without_blanks(each) for key, each in value.items() if each is not None and key not in _FROM_THE_CLIENT
    }
