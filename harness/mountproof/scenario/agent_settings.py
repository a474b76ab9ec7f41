"""An agent's configuration as a tree of settings, read from HCL 1 or JSON and written back as HCL 1.

Values stay as they were written, and whether they are valid is for Nomad to say.
"""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mountproof.scenario.outline import plain, tokens

_LABELLED = ("plugin", "host_volume", "host_network", "keyring")
"""The blocks whose label JSON writes as one more level of nesting."""


class NotSettings(ValueError):
    """The text is neither HCL 1 nor JSON."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Setting:
    keys: tuple[str, ...]
    """The name, and then any labels."""
    source: str | None = None
    """The value as it was written, or None for a block."""
    children: tuple["Setting", ...] = ()
    line: int = 0

    @property
    def value(self) -> str | None:
        return None if self.source is None else plain(next(tokens(self.source)))


def read_settings(text: str) -> tuple[Setting, ...]:
    try:
        return _Reader(text).file()
    except IndexError:
        raise NotSettings(text.rstrip().count("\n") + 1, "it ends in the middle of a setting or a block") from None
    except RecursionError:
        raise NotSettings(1, "its blocks are nested too deeply") from None


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = deque(token for token in tokens(text) if token[0] not in "\n,")

    def file(self) -> tuple[Setting, ...]:
        settings: list[Setting] = []
        while self._tokens:
            settings += self._block() if self._tokens[0][0] == "{" else self._setting()
        return tuple(settings)

    def _take(self, *marks: str) -> bool:
        if found := self._tokens[0][0] in marks:
            self._tokens.popleft()
        return found

    def _word(self) -> re.Match[str]:
        if not self._tokens[0].lastgroup:
            raise NotSettings(self._line(self._tokens[0]), f"`{self._tokens[0][0]}` was not expected")
        return self._tokens.popleft()

    def _line(self, token: re.Match[str]) -> int:
        return self._text.count("\n", 0, token.start()) + 1

    def _block(self) -> tuple[Setting, ...]:
        self._tokens.popleft()
        settings: list[Setting] = []
        while not self._take("}"):
            settings += self._setting()
        return tuple(settings)

    def _setting(self) -> list[Setting]:
        words = [self._word()]
        while self._tokens[0][0] != "{" and not self._take("=", ":"):
            words.append(self._word())
        named = Setting(tuple(map(plain, words)), line=self._line(words[0]))
        if self._tokens[0][0] == "{":
            return _with_labels(replace(named, children=self._block()))
        if not self._take("["):
            source = self._literal()
            return [] if source == "null" else [replace(named, source=source)]
        blocks, items = [], []
        while not self._take("]"):
            if self._tokens[0][0] == "{":
                blocks += _with_labels(replace(named, children=self._block()))
            else:
                items.append(self._literal())
        return blocks or [replace(named, source=f"[{', '.join(items)}]")]

    def _literal(self) -> str:
        token = self._word()
        return json.dumps(plain(token), ensure_ascii=False) if token["heredoc"] or "\\/" in token[0] else token[0]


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
