"""Turns what Nomad says of a user's file into a message that names the line, and quotes no value from the file."""

import re
from collections.abc import Iterable

from mountproof.scenario.outline import bare_key, outline, plain, tokens

_PLACE = re.compile(r"(\S*?):(\d+),\d+(?:-[\d,]+)?: |At (\d+):\d+: ")
_PREAMBLE = re.compile(
    r"Error getting job struct: (Error parsing job file from -:)?|\d+ errors? occurred:|^\s*\* "
    r"|Error loading \S+( from \S+)?: |Job validation errors:|Driver configuration not validated.*"
)
_QUOTED = re.compile(r"""(?<!\w)(["'`])((?:\\.|(?!\1).)*)(\1|$)""")
_KEY = re.compile(r"[A-Za-z][a-z_]*|[A-Z_]+|([A-Z][a-z]+|ID|CSI|FS)+")
_TYPES = {"string", "bool", "number", "int", "int64", "map", "slice", "list", "interface", "unconvertible"}
_HIDDEN = "…"


def complaint(text: str, output: str, others: Iterable[str] = ()) -> tuple[int, str]:
    """Return the line and the words of Nomad's first complaint. Where it gives no line, that of its key is taken.

    `others` are the values and the texts that Nomad was given besides the file.
    """
    cause = ""
    for line in filter(None, (_PREAMBLE.sub("", each).strip() for each in output.splitlines())):
        cause = f"{cause} {line}".strip()
        if not line.endswith(":"):
            break
    entries = [each for each in outline(text).walk() if _KEY.fullmatch(each.name)]
    if place := _PLACE.search(cause):
        number, cause = int(place[2] or place[3]), cause[place.end() :]
    else:
        lines = {bare_key(entry.name): entry.line for entry in reversed(entries)}
        words = [*(match[2] for match in _QUOTED.finditer(cause)), *re.findall(r"\w+", cause)[::-1]]
        number = next((lines[word] for word in map(bare_key, words) if word in lines), 1)
    return number, _without_values(cause, {bare_key(each.name) for each in entries} | _TYPES, [text, *others])[:300]


def _without_values(cause: str, keys: set[str], texts: list[str]) -> str:
    """Nomad's own prose stays. What it quotes goes unless it is a key, and so does whatever is a value of the texts."""

    def is_keys(words: str) -> bool:
        return all(bare_key(each) in keys for each in re.findall(r"[^\W\d]\w*|\d{2,}", words))

    def piece(match: re.Match[str]) -> str:
        word = match[0].strip(".,:;()")
        is_prose = re.fullmatch(r"[A-Z]?[a-z]*|.{0,2}", word) or is_keys(word)
        return match[0] if is_prose or not any(word in text for text in texts) else match[0].replace(word, _HIDDEN)

    cause = _QUOTED.sub(lambda match: match[0] if is_keys(match[2]) else f"{match[1]}{_HIDDEN}{match[3]}", cause)
    values = {plain(token).strip() for text in texts for token in tokens(text) if token.lastgroup} | {*texts}
    for value in sorted((each for each in values if len(each) > 3 and each in cause), key=len, reverse=True):
        cause = cause if is_keys(value) else re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", _HIDDEN, cause)
    return re.sub(r"\S+", piece, cause)
