"""An agent's configuration as a tree of settings, read from HCL 1 or JSON and written back as HCL 1.

Values stay as they were written, and whether they are valid is for Nomad to say.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from mountproof.scenario.outline import COMMENT, HEREDOC, STRING, WORD, plain, tokens

if TYPE_CHECKING:
    from lark import Lark

_GRAMMAR = rf"""
    start: _settings | block
    block: "{{" _settings "}}"
    _settings: (setting ","?)*
    setting: _word+ block | _word ("=" | ":") (block | list | _literal)
    list: "[" ((block | _literal) ","?)* "]"
    _word: WORD | STRING
    _literal: _word | HEREDOC
    WORD: /{WORD}/
    STRING: /{STRING}"/
    HEREDOC: /{HEREDOC}/
    COMMENT: /{COMMENT}/
    %ignore COMMENT
    %ignore /\s+/
"""
_LABELLED = ("plugin", "host_volume", "host_network", "keyring")
"""The blocks whose label JSON writes as one more level of nesting."""
_FREE_FORM = ("client.meta.", "client.options.", "client.chroot_env.", "http_api_response_headers.")
_DEEPEST = 40


class NotSettings(ValueError):
    """The text is neither HCL 1 nor JSON."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Setting:
    keys: tuple[str, ...]
    """The name, and then any labels. Nomad reads its own keys in any letter case, so those are in lower case."""
    source: str | None = None
    """The value as it was written, or None for a block."""
    children: tuple["Setting", ...] = ()
    line: int = 0
    is_free_form: bool = False
    """Whether the key is the user's own, as in `client.meta`."""

    @property
    def values(self) -> list[str]:
        """The value, or the items of a list."""
        return [plain(each) for each in tokens(self.source or "") if each.lastgroup]

    @property
    def is_list(self) -> bool:
        return (self.source or "").startswith("[")

    @property
    def value(self) -> str | None:
        return next(iter(self.values), None)


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", regex=True)


def read_settings(text: str) -> tuple[Setting, ...]:
    from lark import UnexpectedInput, UnexpectedToken

    try:
        nodes: list[Any] = _parser().parse(text).children
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise NotSettings(text.rstrip().count("\n") + 1, "it ends in the middle of a setting or a block") from None
        raise NotSettings(error.line, f"what stands in column {error.column} was not expected") from None
    return _settings([each for node in nodes for each in (node.children if node.data == "block" else [node])], ())


def _settings(nodes: Sequence[Any], above: tuple[str, ...]) -> tuple[Setting, ...]:
    return tuple(setting for node in nodes for setting in _setting(*node.children, above=above))


def _setting(*parts: Any, above: tuple[str, ...]) -> list[Setting]:
    """JSON writes a block that is repeated as a list, so one entry can be several settings."""
    *words, value = parts
    path = above
    for word in words:
        key = plain(next(tokens(word)))
        path += (key if _is_free_form(path) or (path and path[-1] in _LABELLED) else key.lower(),)
    if len(path) > _DEEPEST:
        raise NotSettings(words[0].line, "its blocks are nested too deeply")
    named = Setting(path[len(above) :], line=words[0].line, is_free_form=_is_free_form(path[:-1]))
    if isinstance(value, str):
        return [] if value == "null" else [replace(named, source=_literal(value))]
    items = value.children if value.data == "list" else [value]
    blocks = [replace(named, children=_settings(each.children, path)) for each in items if not isinstance(each, str)]
    labelled = [each for block in blocks for each in _with_labels(block)]
    return labelled if blocks else [replace(named, source=f"[{', '.join(map(_literal, items))}]")]


def _is_free_form(block: tuple[str, ...]) -> bool:
    return f"{'.'.join(block)}.".startswith(_FREE_FORM)


def _literal(word: str) -> str:
    """HCL 1 has no `\\/`, and a heredoc can't be indented."""
    is_rewritten = word.startswith("<<") or "\\/" in word
    return json.dumps(plain(next(tokens(word))), ensure_ascii=False) if is_rewritten else str(word)


def _with_labels(block: Setting) -> list[Setting]:
    if len(block.keys) == 1 and block.keys[0] in _LABELLED and all(each.source is None for each in block.children):
        return [replace(each, keys=(*block.keys, *each.keys)) for each in block.children]
    return [block]


def walk(settings: Sequence[Setting], above: tuple[str, ...] = ()) -> Iterator[tuple[str, Setting]]:
    """Each setting at any depth, with a path such as `client.node_pool`."""
    for setting in settings:
        yield ".".join((*above, *setting.keys)), setting
        yield from walk(setting.children, (*above, *setting.keys))


def settings_text(settings: Sequence[Setting], indent: str = "") -> str:
    lines = []
    for setting in settings:
        name = setting.keys[0]
        quoted = [json.dumps(key, ensure_ascii=False) for key in setting.keys]
        head = indent + " ".join([name if re.fullmatch(r"[a-z_]\w*", name, re.ASCII) else quoted[0], *quoted[1:]])
        if setting.source is None:
            lines.append(f"{head} {{\n{settings_text(setting.children, indent + '  ')}{indent}}}\n")
        else:
            lines.append(f"{head} = {setting.source}\n")
    return "".join(lines)
