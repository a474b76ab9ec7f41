"""The blocks and attributes of HCL or JSON, and where each stands. Whether it is valid is for Nomad to say.

Jobs are HCL 2, volumes and agent configuration are HCL 1, and any of them may be JSON. No parser reads all three.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

COMMENT = r"\#[^\n]*|\/\/[^\n]*|\/\*(?s:.*?)(?:\*\/|\Z)"
HEREDOC = r"<<-?(?P<mark>[\w-]+)[ \t]*\n(?P<lines>(?s:.*?))(?:(?m:^[ \t]*(?P=mark)[ \t]*$)|\Z)"
STRING = r'"(?:\\(?s:.)|\$\$\{|[$%](?P<braces>\{(?:[^{}\n]++|(?&braces))*+\})|[^"\\\n])*+'
"""A string up to its closing quote. Between `${` and the brace that matches it, a quote does not end it."""
WORD = r"[\w.+-]+"
Token = regex.Match[str]
_TOKEN = regex.compile(
    rf'(?P<comment>{COMMENT})|(?P<heredoc>{HEREDOC})|(?P<string>{STRING}"?)|(?P<word>{WORD})|[^ \t\r]'
)


@dataclass
class HclNode:
    """An attribute, or a block. An attribute whose value is an object counts as a block."""

    name: str = ""
    labels: tuple[str, ...] = ()
    line: int = 1
    span: tuple[int, int] = (0, 0)
    """Where the name stands in the text."""
    value: str | None = None
    """The value, if it is one string, number or word."""
    value_span: tuple[int, int] = (0, 0)
    entries: list["HclNode"] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    """The strings, numbers and words of an attribute whose value is a list."""

    def all(self, name: str) -> list["HclNode"]:
        return [entry for entry in self.entries if entry.name == name]

    def first(self, name: str) -> "HclNode | None":
        return next(iter(self.all(name)), None)

    def get(self, name: str) -> str | None:
        entry = self.first(name)
        return entry.value if entry else None

    def walk(self) -> Iterator["HclNode"]:
        pending = [self]
        while pending:
            entry = pending.pop()
            yield entry
            pending += reversed(entry.entries)


def tokens(text: str) -> Iterator[Token]:
    """The text without its comments. Only a string, a heredoc and a word have a `lastgroup`."""
    return (token for token in _TOKEN.finditer(text) if not token["comment"])


def plain(token: Token) -> str:
    """What a token says, without its quotes."""
    if token["heredoc"]:
        return token["lines"]
    if token["string"]:
        try:
            return str(json.loads(token[0], strict=False))
        except ValueError:
            return token[0].strip('"')
    return token[0]


def bare_key(name: str) -> str:
    """A key with no case and no underscores, since JSON writes `a_b` as `AB`."""
    return name.lower().replace("_", "")


def outline(text: str) -> HclNode:
    """The blocks and attributes of a text. This never fails: it leaves out whatever it can't follow."""
    found = list(tokens(text))
    root, line = HclNode(), 1
    opened: list[tuple[HclNode, HclNode | None]] = []
    block, seen = root, 0
    words: list[Token] = []
    assigned: HclNode | None = None

    def add() -> HclNode:
        nonlocal line, seen
        line, seen = line + text.count("\n", seen, words[0].start()), words[0].start()
        block.entries.append(HclNode(plain(words[0]), tuple(map(plain, words[1:])), line, words[0].span()))
        return block.entries[-1]

    for index, token in enumerate(found):
        if token.lastgroup:
            following = found[index + 1][0] if index + 1 < len(found) else "\n"
            # HCL 1 allows several attributes on one line, with nothing between them.
            is_last = following in ("\n", ",", "}") or (
                [each[0] for each in found[index + 2 : index + 3]] == ["="] and found[index + 1].lastgroup
            )
            if assigned and found[index - 1][0] in ("=", ":") and is_last:
                assigned.value, assigned.value_span = plain(token), token.span()
            elif not assigned and not words and following in ("\n", ",", "]"):
                block.items.append(plain(token))
            words.append(token)
            continue
        if token[0] in "=:" and words:
            words = words[-1:]
            assigned = add()
        elif token[0] in "{[":
            inner = add() if words and token[0] == "{" else assigned or block
            opened.append((block, assigned))
            block, assigned = inner, None
        elif token[0] in "}]" and opened:
            block, assigned = opened.pop()
        elif token[0] in "\n,":
            assigned = None
        words = []
    return root


def csi_blocks(group: HclNode) -> list[HclNode]:
    """The `volume` blocks of a job's group that ask for a CSI volume."""
    return [each for each in group.all("volume") if each.get("type") == "csi"]
