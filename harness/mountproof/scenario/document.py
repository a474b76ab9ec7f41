"""Reads a YAML file as people save it, and remembers which line each value came from."""

import codecs
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from mountproof.errors import BadInput
from mountproof.inputs import note_input
from mountproof.scenario.fields import Numeral, short_name
from mountproof.scenario.messages import explain

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_ITEMS = 10_000
MAX_TEXT = 100_000
MAX_VALUES = 200_000
"""Values are counted with every alias written out."""

Keys = tuple[str | int, ...]
M = TypeVar("M", bound=BaseModel)

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LOOKALIKES = re.compile("[\u00a0\u2000-\u200b\u2010-\u2014\u2018\u2019\u201c\u201d\u202f\u2212\u3000\ufeff]")


def read_text(path: Path, *, is_input: bool = True) -> str:
    if is_input:
        note_input(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: can't be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path}: the file is over the limit of {MAX_BYTES:,} bytes")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}:{line}: this is not {(encoding or 'utf-8').upper()} text; save it as UTF-8") from None
    return re.sub(r"\r\n?", "\n", text).removesuffix("\x1a")


def _scalar(event: yaml.ScalarEvent) -> Any:
    """YAML 1.2's plain values. In PyYAML's 1.1, `no` is false, `010` is 8 and `1:30` is 90."""
    text = event.value
    if event.style or event.tag:
        return text
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?(0|[1-9]\d{0,18})", text, re.ASCII):
        return int(text)
    return Numeral(text) if re.fullmatch(r"-?\d+\.\d+", text, re.ASCII) else text


class Document:
    """The data of one YAML file. Its errors name the file and the line."""

    def __init__(self, text: str, origin: str) -> None:
        self.origin = origin
        # Trailing blanks are invisible, and YAML would keep them in a block of text or refuse a tab on an empty line.
        self._source = [line.rstrip(" \t") for line in text.split("\n")]
        text = "\n".join(self._source)
        self._lines: dict[Keys, int] = {}
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._deepest = 0
        try:
            self.data = self._document(yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
            raise self._at(line, f"the character U+{error.character:04X} is not allowed in YAML") from None

    @classmethod
    def read(cls, path: Path) -> "Document":
        return cls(read_text(path), str(path))

    def validate(self, model: type[M], **defaults: Any) -> M:
        if not isinstance(self.data, dict):
            found = "is empty" if self.data is None else "does not hold a mapping of keys to values"
            raise self._at(self._lines.get((), 1), f"the file {found}")
        data = {key: value for key, value in self.data.items() if (key, value) != ("description", None)}
        try:
            return model.model_validate(defaults | data)
        except ValidationError as error:
            raise self.errors([explain(each) for each in error.errors(include_url=False)]) from None

    def errors(self, problems: Sequence[tuple[Keys, str]]) -> BadInput:
        return BadInput("\n".join(self.located(problems)))

    def located(self, problems: Sequence[tuple[Keys, str]]) -> list[str]:
        """Put the file and the line before each of the first 20 messages."""
        lines = sorted({(self.line(keys), message) for keys, message in problems})
        shown = [f"{self.origin}:{line}: {_cut(message)}{self._lookalike(line)}" for line, message in lines[:20]]
        return [*shown, "and more"] if len(lines) > len(shown) else shown

    def line(self, keys: Keys) -> int:
        """The line of the value that these keys lead to, or of the nearest one above it."""
        found: Keys = ()
        for key in keys:
            for spelling in (key, short_name(key) if isinstance(key, str) else key):
                if (*found, spelling) in self._lines:
                    found = (*found, spelling)
                    break
        return self._lines.get(found, 1)

    def _at(self, line: int, message: str) -> BadInput:
        return BadInput(f"{self.origin}:{line}: {message}")

    def _lookalike(self, *lines: int) -> str:
        """A hint, if one of these lines has what a web page or a word processor puts in place of ASCII."""
        for line in lines:
            if found := _LOOKALIKES.search("".join(self._source[max(line - 1, 0) : line])):
                name = unicodedata.name(found[0]).lower()
                return f" (line {line} has U+{ord(found[0]):04X}, {name}; type the plain character instead)"
        return ""

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> BadInput:
        mark = error.problem_mark or error.context_mark
        number = min(mark.line + 1 if mark else 1, len(self._source))
        source = self._source[number - 1]
        message = f"this is not valid YAML: {error.problem or error.context}"
        if error.context_mark and error.context_mark.line + 1 < number and error.context:
            message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
        if hint := self._lookalike(number, number - 1):
            message += hint
        elif source.lstrip().startswith("```"):
            message += "; remove the Markdown fence"
        elif "\t" in source:
            message += "; YAML is indented with spaces, not tabs"
        elif re.search(r"[:,\[-]\s*(>=?|!=)\s*\d", source):
            message += '; put a range in quotes, as in ">=1.8"'
        elif re.search(r"\w\[\d+\]|[:,\[-]\s*(\*|\{\{)", source):
            message += "; put a value that has `[`, or starts with `*` or `{{`, in quotes"
        return self._at(number, message)

    def _document(self, events: Iterator[yaml.Event]) -> Any:
        data = None
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(events)
                if isinstance(first, yaml.ScalarEvent) and not first.value:
                    continue
                if data is not None:
                    raise self._at(_line(first), "a file holds one document, and a second one starts here")
                data = self._value(first, events, ())
        return data

    def _value(self, event: yaml.Event, events: Iterator[yaml.Event], keys: Keys) -> Any:
        line = _line(event)
        self._lines.setdefault(keys, line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._at(line, "a word that starts with `*` is an alias, and this has no anchor; quote it")
            value, size, height = self._anchors[event.anchor]
            self._count(line, size, len(keys) + height)
            return value
        tag = getattr(event, "tag", None)
        if tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self._at(line, "YAML tags are not supported; quote a word that starts with `!`")
        values, deepest, self._deepest = self._values, self._deepest, 0
        self._count(line, 1, len(keys))
        if isinstance(event, yaml.ScalarEvent):
            self._count_text(event, len(keys))
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                if len(value) == MAX_ITEMS:
                    raise self._at(line, f"this list is longer than the limit of {MAX_ITEMS:,} items")
                value.append(self._value(item, events, (*keys, len(value))))
        else:
            value = self._mapping(events, keys)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = (value, self._values - values, self._deepest - len(keys))
        self._deepest = max(deepest, self._deepest)
        return value

    def _count(self, line: int, values: int, depth: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._at(line, f"values are nested deeper than the limit of {MAX_DEPTH}")
        if self._values > MAX_VALUES:
            raise self._at(line, f"with its aliases written out, the file is over the limit of {MAX_VALUES:,} values")

    def _count_text(self, event: yaml.ScalarEvent, depth: int) -> None:
        if len(event.value) > MAX_TEXT:
            raise self._at(_line(event), f"this text is longer than the limit of {MAX_TEXT:,} characters")
        self._count(_line(event), len(event.value) // 100, depth)

    def _mapping(self, events: Iterator[yaml.Event], keys: Keys) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._at(_line(event), "a key must be plain text; if this value starts with `{{`, quote it")
            if len(mapping) == MAX_ITEMS:
                raise self._at(self._lines[keys], f"this mapping has more than the limit of {MAX_ITEMS:,} keys")
            self._count_text(event, len(keys))
            key = event.value
            if key in mapping:
                raise self._at(_line(event), f"duplicate key `{key}`; it is also on line {self._lines[*keys, key]}")
            self._lines[*keys, key] = _line(event)
            mapping[key] = self._value(next(events), events, (*keys, key))
        merged = mapping.pop("<<", [])
        inherited: dict[str, Any] = {}
        for base in reversed(merged if isinstance(merged, list) else [merged]):
            if not isinstance(base, dict):
                raise self._at(self._lines[*keys, "<<"], "`<<` merges mappings only")
            inherited |= base
        return inherited | mapping


def _cut(message: str) -> str:
    """A message may quote a huge value, and gives its cause at the end."""
    return message if len(message) <= 1000 else f"{message[:300]} ... {message[-300:]}"


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
