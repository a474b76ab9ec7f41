"""Blanks out the parts of a job file that an import drops, so that Nomad need not evaluate them.

Every line keeps its number, for Nomad's messages.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mountproof.scenario.outline import Token, plain, tokens

_Keep = Mapping[str, "_Keep | None"]
"""The names that are kept. None keeps all that is below a name."""

_LITERAL: _Keep = {}
"""Marks what is kept only as far as it needs no variable, since nothing runs with it."""
_SCHEDULING = dict.fromkeys(("update", "migrate", "reschedule"))
_TASK: _Keep = {
    **dict.fromkeys(("lifecycle", "leader", "kill_timeout", "shutdown_delay", "volume_mount")),
    "csi_plugin": dict.fromkeys(("id", "type")),
    "config": dict.fromkeys(("image", "volumes", "mount", "mounts"), _LITERAL),
}
_GROUP: _Keep = {
    **_SCHEDULING,
    **dict.fromkeys(("count", "volume", "disconnect", "shutdown_delay", "ephemeral_disk")),
    **dict.fromkeys(("max_client_disconnect", "stop_after_client_disconnect", "prevent_reschedule_on_lost")),
    "task": _TASK,
}
_JOB: _Keep = {
    **_SCHEDULING,
    **dict.fromkeys(("id", "namespace", "type")),
    "periodic": {},
    "parameterized": {},
    "group": _GROUP,
    "task": _TASK,
}
_REFERENCE = re.compile(r"\b(var|local)\.([\w-]+)")


@dataclass(frozen=True)
class _Statement:
    words: list[str]
    start: int
    end: int
    body: list["_Statement"] | None


def pruned(text: str) -> str:
    text = _with_plain_configs(text)
    found = _statements(list(tokens(text)))
    dropped = [span for each in found if each.words[0] == "job" for span in _dropped(each.body or (), _JOB, text)]
    definitions = dict(_definitions(found))
    without = _blanked(text, [*dropped, *definitions.values()])
    needed, pending = set(), _references(without)
    while pending:
        if (name := pending.pop()) not in needed and name in definitions:
            needed.add(name)
            pending += _references(text[slice(*definitions[name])])
    return _blanked(text, [*dropped, *(span for name, span in definitions.items() if name not in needed)])


def _with_plain_configs(text: str) -> str:
    """A variable at the start of a path is taken for a folder of the host, and any other for a plain word."""
    for each in sorted(
        (each for each in _within(_statements(list(tokens(text)))) if each.words[0] == "config"),
        key=lambda each: -each.start,
    ):
        config = re.sub(
            r'("?)\$\{(?:var|local)\.[\w.-]+\}', lambda match: '"/x' if match[1] else "x", text[each.start : each.end]
        )
        text = text[: each.start] + config + text[each.end :]
    return text


def _within(statements: Sequence[_Statement]) -> Iterator[_Statement]:
    """Each block, down to a task's `config`."""
    for each in statements:
        yield each
        if each.words[0] != "config":
            yield from _within(each.body or ())


def declared_variables(text: str) -> dict[str, int]:
    """Map each input variable to its line."""
    definitions = _definitions(_statements(list(tokens(text))))
    return {name: text.count("\n", 0, span[0]) + 1 for (kind, name), span in definitions if kind == "var"}


def _references(text: str) -> list[tuple[str, str]]:
    return [each for token in tokens(text) for each in _REFERENCE.findall(token[0])]


def _definitions(statements: Sequence[_Statement]) -> Iterator[tuple[tuple[str, str], tuple[int, int]]]:
    for each in statements:
        if each.words[0] == "variable":
            yield ("var", each.words[-1]), (each.start, each.end)
        elif each.words[0] in ("variables", "locals"):
            kind = "var" if each.words[0] == "variables" else "local"
            yield from (((kind, entry.words[0]), (entry.start, entry.end)) for entry in each.body or ())


def _dropped(statements: Sequence[_Statement], keep: _Keep, text: str) -> Iterator[tuple[int, int]]:
    for each in statements:
        is_dynamic = each.words[0] == "dynamic"
        name = each.words[-1] if is_dynamic else each.words[0]
        if name not in keep:
            if name != "constraint" or "distinct_hosts" not in text[each.start : each.end]:
                yield each.start, each.end
        elif keep[name] is _LITERAL:
            if is_dynamic or re.search(r"\b(var|local)\.|\w\(", text[each.start : each.end]):
                yield each.start, each.end
        elif (below := keep[name]) is not None:
            blocks = [entry for entry in each.body or () if entry.words[0] == "content"] if is_dynamic else [each]
            for block in blocks:
                yield from _dropped(block.body or (), below, text)


def _statements(found: Sequence[Token], depth_left: int = 10) -> list[_Statement]:
    """Split tokens into attributes and blocks. Each ends with its line, unless a bracket is still open."""
    statements, first, depth = [], 0, 0
    for index, token in enumerate([*found, None]):
        if token is not None and (token[0] != "\n" or depth > 0):
            depth += (token[0] in ("{", "[", "(")) - (token[0] in ("}", "]", ")"))
            continue
        own, first = found[first:index], index + 1
        head = next((number for number, each in enumerate(own) if not each.lastgroup), 0)
        if head:
            is_block = own[head][0] == "{" and depth_left > 0
            body = _statements(own[head + 1 : -1], depth_left - 1) if is_block else None
            statements.append(_Statement([plain(each) for each in own[:head]], own[0].start(), own[-1].end(), body))
    return statements


def _blanked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        pieces += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end
    return "".join(pieces) + text[position:]
