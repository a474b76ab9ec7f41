"""Which of Nomad's commands and API requests can end an allocation or change a volume, and what they mean."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from mountproof.scenario.fields import parse_duration, split_name

Scope = Literal["registration", "job", "allocation", "node", "cluster", "anything", "nothing"]
RESTORE, REGISTER, DELETE, RELEASE = "restore_snapshot", "register", "delete", "the removal of a sticky claim"


class _Kind(NamedTuple):
    command: str
    path: str
    scope: Scope
    like: str | None = None
    """The key of the step that does the same thing."""


_NONE = "(?!)"
_KINDS = (
    _Kind(r"(job )?run", r"jobs", "registration"),
    _Kind(r"(job )?stop|job (scale|revert|promote|start|action)", r"job/([^/]+)(/(revert|scale|action))?", "job"),
    _Kind(r"job restart", _NONE, "job", "restart_job"),
    _Kind(r"alloc stop", r"allocation/([^/]+)/stop", "allocation", "restart_job"),
    _Kind(r"alloc restart", r"client/allocation/([^/]+)/restart", "allocation", "restart_alloc"),
    _Kind(r"(alloc )?exec|alloc (signal|pause)", r"client/allocation/([^/]+)/(signal|pause)", "allocation"),
    _Kind(r"node[ -]drain(?!.* -disable)", r"node/([^/]+)/drain", "node", "drain"),
    _Kind(_NONE, r"node/([^/]+)/purge", "node", "purge_node"),
    _Kind(r"node meta apply", r"client/metadata", "cluster"),
    _Kind(r"deployment (fail|promote|resume|unblock)", r"deployment/.+", "cluster"),
    _Kind(r"operator snapshot restore", r"operator/snapshot", "cluster", RESTORE),
    _Kind(r"var (put|purge)", r"var/.+", "cluster"),  # A template may restart its task when a variable changes.
    _Kind(r"recommendation apply", r"recommendations/apply", "cluster"),
    _Kind(r"system gc", r"system/gc", "nothing", "gc"),
    _Kind(r"volume (create|register)", r"volumes|volume/csi/[^/]+(?:/create)?", "nothing", REGISTER),
    _Kind(_NONE, r"volume/host/(?:create|register)", "nothing", REGISTER),
    _Kind(r"volume (delete|deregister)", r"volume/csi/[^/]+/delete|volume/host/[^/]+", "nothing", DELETE),
    _Kind(r"volume claim delete", r"volumes/claim/[^/]+", "nothing", RELEASE),
)

_TEMPLATE = re.compile(r"""\{\{\s*\w+(?:\[\s*["']([^"']+)["']\s*\]|\.([\w-]+))[^}]*\}\}""")
_REGISTERED = re.compile(r'(?:\bjob\s+|\b(?:id|ID)"?\s*[:=]\s*)"([^"$]+)"')


@dataclass(frozen=True)
class Effect:
    scope: Scope = "nothing"
    targets: tuple[str, ...] = ()
    """The words that may name a job or a node. A template stands for the name that it looks up."""
    like: str | None = None

    def may_end(self, job: str, node: str) -> bool:
        """A request that does not show what it means has a right to end any allocation."""
        if self.scope == "nothing":
            return False
        if self.scope == "node":
            clients = [target for target in self.targets if target.startswith("client-")]
            return node in clients or not clients
        if self.scope == "cluster" or not self.targets:
            return True
        identifier = split_name(job)[1]
        # Commands take a prefix of a job's ID, and the jobs that a job launches have its ID in front of theirs.
        return any(identifier.startswith(target) for target in self.targets)


def of_command(arguments: str, stdin: str) -> Effect:
    """The effect of `nomad ARGUMENTS`."""
    text = " ".join(_without_templates(arguments).split())
    if text.startswith("operator api ") and (path := re.search(r"/v1/[^\s'\"]*", text)):
        method = re.search(r"-X[ =]?(\w+)", text)
        return of_request(f"{method[1] if method else 'POST' if stdin else 'GET'} {path[0]}", stdin)
    for kind in _KINDS:
        if match := re.match(rf"(?:{kind.command})(?= |$)", text):
            words = [word.strip("'\"") for word in text[match.end() :].split() if not word.startswith("-")]
            by_id = kind.scope == "allocation" and "{{" not in arguments and " -job " not in text
            return _effect(kind, [] if by_id else words, stdin)
    return Effect()


def of_request(line: str, body: Any) -> Effect:
    """The effect of a request such as `PUT /v1/jobs`."""
    method, _, url = _without_templates(line).partition(" ")
    path = url.strip().partition("?")[0].removeprefix("/v1/").rstrip("/")
    for kind in _KINDS if method != "GET" else ():
        if match := re.fullmatch(kind.path, path):
            by_id = kind.scope == "allocation" and "{{" not in line
            words = [] if by_id else [unquote(word) for word in match.groups()[:1]]
            return _effect(kind, words, body if isinstance(body, str) else json.dumps(body, default=str))
    return Effect()


def deadline_of(request: str) -> float | None:
    """The seconds that a request for a drain allows it, if it says. A forced drain has none."""
    if found := re.search(r'"Deadline\\?": ?(-?[1-9]\d*)', request):
        return max(int(found[1]), 0) / 10**9
    with suppress(ValueError):
        if found := re.search(r" -deadline[ =]([\w.]+)", request):
            return parse_duration(found[1])
    return 0 if " -force" in request else None


def _effect(kind: _Kind, words: list[str], body: str) -> Effect:
    targets = _REGISTERED.findall(body) if kind.scope == "registration" else words
    return Effect(kind.scope, tuple(targets), kind.like)


def _without_templates(text: str) -> str:
    return _TEMPLATE.sub(lambda match: split_name(match[1] or match[2])[1], text)
