"""Recognises a case's tokens, secrets and mount flags by where its scenario and its steps have them."""

import contextlib
import json
import re
import shlex
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_plus

from mountproof.plan.model import Plan
from mountproof.runner.redactor import (
    DISTINCTIVE,
    MOUNT_FLAGS,
    REDACTED,
    SECRET_NAME,
    Redactor,
    spellings,
    with_secrets_replaced,
)
from mountproof.scenario import distinct_values
from mountproof.scenario.agent_settings import NotSettings, read_settings, walk
from mountproof.scenario.harmless import is_harmless
from mountproof.scenario.model import Scenario
from mountproof.scenario.outline import outline
from mountproof.scenario.setup import Job, Volume
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.expectations import ExpectCalls
from mountproof.scenario.steps.requests import Api, Cli, Shell

_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\{\{.*?\}\}|\\.|\S)+"""
_FLAG_NAME = r"--?(secret|(?:[a-z]+-)?token)"
_FLAG = re.compile(rf"(?<!\S){_FLAG_NAME}(?:=|\s+)({_WORD})")
_QUOTED_FLAG = re.compile(rf"""(?<=['"]){_FLAG_NAME}=((?:\\.|[^'"\\])+)""")
_QUERY = re.compile(r"[?&](secrets?|token|ott)=([^&\s]+)")
_ASSIGNMENT = re.compile(rf"(?<![^\s=,])([\w.][\w.-]*)=(?=({_WORD}))")
_MOUNT_COMMAND = re.compile(r"""\bmount\b.*?\s(?:-o\s*|--options[ =])(?:'([^']*)'|"([^"]*)"|([^\s'"]+))""")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_OWN_FORMAT = re.compile(r"(?=\s*(acl|login)\b|.*Secret).*\s--?t[ =]", re.DOTALL)
"""A command that may print a token through a template of the user's, and so with no label beside it."""


class Secrets(Redactor):
    def __init__(self, plan: Plan) -> None:
        scenario = plan.scenario
        super().__init__(has_distinct_values=distinct_values.apply_to(scenario))
        owners: list[Volume | Job] = [*scenario.volumes.values(), *scenario.jobs.values()]
        self._keep_mount_flags(flag for each in owners if each.mount_options for flag in each.mount_options.flags)
        self.keep(each.get_secret_value() for volume in scenario.volumes.values() for each in volume.secrets.values())
        self.keep(scenario.plugin.hidden)
        self._of_volumes = _distinctive_secrets(scenario)
        files = [each.file for each in scenario.volumes.values()] + [each.file for each in scenario.jobs.values()]
        files += scenario.plugin.jobs
        config = scenario.cluster.config
        settings = [*config.texts("server"), *config.texts("client")]
        for text in (*settings, *(each.text for each in files if each)):
            self._find_in_hcl(text or "")
        for text in settings:
            self._find_in_settings(text)
        for step in [each for _, _, each in scenario.all_steps()] + [planned.step for planned in plan.listing]:
            self.find_in_step(step)

    def revealing_lines(self, log: str) -> Iterator[tuple[str, str]]:
        """Yield each volume whose secret stands in the log, with the first such line."""
        for spelling, volume in self._of_volumes.items():
            if (start := log.find(spelling)) >= 0:
                after = log[start + len(spelling) :].partition("\n")[0]
                yield volume, log[log.rfind("\n", 0, start) + 1 : start] + REDACTED + after

    def find_in_step(self, step: Step) -> None:
        if isinstance(step, Shell):
            self.find_in_step(Cli(cli=f"{shlex.join(step.command)}\n{step.stdin}", stdin=step.stdin))
        elif isinstance(step, Cli):
            for match in _FLAG.finditer(step.cli):
                with contextlib.suppress(ValueError):
                    self._find_pair(match, "".join(shlex.split(match[2])))
            for match in _QUOTED_FLAG.finditer(step.cli):
                self._find_pair(match, match[2])
            for match in _ASSIGNMENT.finditer(step.cli):
                if SECRET_NAME.fullmatch(match[1]) and "{{" not in match[2] and REDACTED not in match[2]:
                    with contextlib.suppress(ValueError):
                        self.keep(["".join(shlex.split(match[2]))])
            self._keep_mount_flags(each for match in _MOUNT_COMMAND.findall(step.cli) for each in match)
            self._find_in_hcl(step.stdin)
            if step.cli.split()[:2] == ["acl", "bootstrap"]:
                self.keep([step.stdin.strip()])
        elif isinstance(step, Api):
            for match in _QUERY.finditer(step.api):
                self._find_pair(match, unquote_plus(match[2]))
            self._find_in_body(step.body, secret=False)
            self._find_mount_flags(step.body)
        elif isinstance(step, ExpectCalls):
            with_secrets_replaced(step.expect_calls.request, self._tag)
            self._find_mount_flags(step.expect_calls.request)

    def find_in_output(self, step: Step, text: str) -> None:
        if isinstance(step, Cli) and _OWN_FORMAT.match(step.cli):
            self.keep(_UUID.findall(text))
        self.find_in_answer(text)

    def _find_pair(self, match: re.Match[str], plain: str) -> None:
        """The match has a flag or a parameter, and then its value as it was written."""
        if "{{" not in match[2]:
            name, value = _split_pair(match[1], plain)
            self.keep([value])
            self._add({match[0]: match[0].removesuffix(match[2]) + name + REDACTED})

    def _find_in_hcl(self, text: str) -> None:
        for block in outline(text).walk():
            for entry in block.entries:
                self._keep_mount_flags(entry.items if MOUNT_FLAGS.fullmatch(entry.name) else ())
                start, end = entry.value_span
                secret = block.name.lower() == "secrets" or SECRET_NAME.fullmatch(entry.name)
                if secret and entry.value and not re.fullmatch(r"true|false|null|var\..*|\$\{.*\}|\{\{.*", entry.value):
                    self.keep([entry.value.strip()])
                    self._add({text[entry.span[0] : end]: f'{text[entry.span[0] : start]}"{REDACTED}"'})
                elif (
                    entry.name == "default"
                    and block.name == "variable"
                    and SECRET_NAME.fullmatch("".join(block.labels))
                ):
                    self.keep([entry.value or ""])

    def _find_in_settings(self, text: str) -> None:
        """A value that could stand in a log by chance is hidden only beside its key."""
        with contextlib.suppress(NotSettings):
            unsafe = [each for path, each in walk(read_settings(text)) if not is_harmless(path, each)]
            self.keep(value for each in unsafe for value in each.values if DISTINCTIVE.fullmatch(value))
            for each in unsafe:
                hidden = json.dumps([REDACTED] if each.is_list else REDACTED)
                pattern = rf'(?i)({re.escape(each.keys[-1])}"?\s*[=:]\s*){re.escape(each.source or "")}'
                self._add({match[0]: match[1] + hidden for match in re.finditer(pattern, text)})

    def _find_in_body(self, value: Any, *, secret: bool) -> None:
        if isinstance(value, dict):
            for key, each in value.items():
                self._find_in_body(each, secret=secret or bool(SECRET_NAME.fullmatch(key)))
        elif isinstance(value, list):
            for each in value:
                self._find_in_body(each, secret=secret)
        elif secret and isinstance(value, str | int) and not isinstance(value, bool) and "{{" not in str(value):
            self.keep([str(value)])
        elif isinstance(value, str):
            self._find_in_hcl(value)


def _distinctive_secrets(scenario: Scenario) -> dict[str, str]:
    """Map each spelling of the volumes' secrets to its volume. A value that is also a name or a setting is left out."""
    public = repr(
        scenario.model_dump(mode="json", include={"volumes", "jobs"}, exclude={"volumes": {"__all__": {"file"}}})
    )
    ours = {distinct_values.secret(name): name for name in scenario.volumes if distinct_values.apply_to(scenario)}
    return ours | {
        spelling: name
        for name, volume in scenario.volumes.items()
        for value in (each.get_secret_value() for each in volume.secrets.values())
        if DISTINCTIVE.fullmatch(value) and value not in public
        for spelling in spellings(value)
    }


def _split_pair(flag: str, text: str) -> tuple[str, str]:
    """`KEY=` and the value of a volume's secret. A token has no key."""
    key, sign, value = text.partition("=")
    return (key + sign, value) if sign and flag.startswith("secret") else ("", text)
