"""The small values that scenarios are made of: names, durations and sizes."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError


class Numeral(float):
    """A decimal as it was written, so that `1.10` can still be read as a version."""

    text: str

    def __new__(cls, text: str) -> "Numeral":
        self = super().__new__(cls, text)
        self.text = str(text)
        return self


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word. It names the nearest choice, or else every choice."""
    known = list(choices)
    by_case = {choice.lower(): choice for choice in known}
    near = get_close_matches(word.lower(), by_case, n=1)
    if near:
        return f"did you mean `{by_case[near[0]]}`?"
    return f"the choices are {', '.join(known)}" if known else "there are none"


def shown_key(key: str) -> str:
    """YAML takes `name=value` in braces for a key, and the value may be a secret."""
    name, sign, _ = key.partition("=")
    return name + sign + "…" * bool(sign)


def bad_key(key: str, message: str) -> PydanticCustomError:
    """An error that points at one key of the mapping being validated."""
    return PydanticCustomError("bad_key", "{message}", {"key": key, "message": message})


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if data is None:
            return {}
        if isinstance(data, dict):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in keys:
                    raise bad_key(key, f"unknown key `{shown_key(key)}`; {suggest(key, keys)}")
        return data


def as_text(value: Any) -> Any:
    """What the author typed, where YAML saw a number or a truth value."""
    if isinstance(value, Numeral):
        return value.text
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int) else value


def as_words(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("no shell reads the command, so write it as a list, as in [./my-program, --verbose]")
    return value


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


OneOrMany = BeforeValidator(_as_list)
OrEmpty = BeforeValidator(lambda value: {} if value is None else value)

Text = Annotated[str, BeforeValidator(as_text)]
Texts = Annotated[tuple[Text, ...], OneOrMany]

DEFAULT_NAMESPACE = "default"
_WORD = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"


def word(text: str) -> str:
    if not re.fullmatch(_WORD, text):
        raise ValueError(
            f"{text!r} must be up to 100 of A-Z, a-z, 0-9, `.`, `-` and `_`, starting with a letter or digit"
        )
    return text


def volume_id(text: str) -> str:
    word(re.sub(r"\[\d{1,3}\]\Z", "", text))
    return text


def split_name(name: str) -> tuple[str, str]:
    """The namespace and the ID of `ID` or `NAMESPACE/ID`."""
    namespace, slash, identifier = name.partition("/")
    return (namespace, identifier) if slash else (DEFAULT_NAMESPACE, name)


def short_name(name: str) -> str:
    return name.removeprefix(f"{DEFAULT_NAMESPACE}/")


def _full_name(text: str) -> str:
    namespace, identifier = split_name(text)
    if not re.fullmatch(r"[A-Za-z0-9-]{1,100}", namespace):
        raise ValueError(f"the namespace {namespace!r} must be up to 100 of A-Z, a-z, 0-9 and `-`")
    return f"{namespace}/{volume_id(identifier)}"


Word = Annotated[Text, AfterValidator(word)]
Name = Annotated[Text, AfterValidator(_full_name)]
"""The name of a job or a volume, which is always `NAMESPACE/ID` once it is loaded."""


def _distinct_names(value: Any) -> Any:
    if isinstance(value, dict):
        for key in value:
            if isinstance(key, str) and key != short_name(key) and short_name(key) in value:
                raise bad_key(key, f"`{key}` and `{short_name(key)}` are the same name")
    return {} if value is None else value


DistinctNames = BeforeValidator(_distinct_names)

_UNITS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}
_PART = r"(\d{1,9}(?:\.\d{1,9})?) ?(ms|s|m|h)"
_DAY = 24 * 3600


def parse_duration(value: Any) -> float:
    text = str(as_text(value)).strip()
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise ValueError(f"{text!r} is not a duration; write it with its unit, as in 500ms, 2s or 1m30s")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    if seconds > _DAY:
        raise ValueError(f"{text} is longer than a day")
    return seconds


def format_duration(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".") + "s"


Duration = Annotated[
    float,
    BeforeValidator(parse_duration),
    PlainSerializer(format_duration),
    WithJsonSchema({"type": "string", "pattern": f"^({_PART})+$"}),
]

_SIZE = r"((?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{0,18})?|\.\d{1,18})\s*(?:([KMGTPEkmgtpe])([Ii]?))?[Bb]?"


def parse_size(value: Any) -> int:
    """Read a size as Nomad reads `capacity_min`, where `10G` is 10 GB, `10Gi` is 10 GiB and case does not matter.

    Nomad drops every comma, so that `1,5GiB` is 15 GiB to it. Here a comma may only separate thousands.
    """
    match = re.fullmatch(_SIZE, str(as_text(value)).strip())
    if not match:
        raise ValueError(f"{as_text(value)!r} is not a size; write a number and a unit, as in 512MiB, 1.5GiB or 10G")
    power = "KMGTPE".index(match[2].upper()) + 1 if match[2] else 0
    digits = match[1].replace(",", "")
    size = int((float(digits) if "." in digits else int(digits)) * (1024 if match[3] else 1000) ** power)
    if size >= 10**18:
        raise ValueError(f"{match[0]} is an exabyte or more")
    return size


def format_size(size: int) -> str:
    for unit, factor in (("GiB", 2**30), ("MiB", 2**20)):
        if size % factor == 0:
            return f"{size // factor}{unit}"
    return f"{size}B"


Size = Annotated[
    int,
    BeforeValidator(parse_size),
    PlainSerializer(format_size),
    WithJsonSchema({"type": ["string", "integer"], "pattern": f"^{_SIZE}$"}),
]


def requested_volume(job: str, source: str, index: int | None = None) -> str:
    """The full name of the volume that a job means by `source`. A `per_alloc` request adds the allocation's index."""
    return f"{split_name(job)[0]}/{source}" + ("" if index is None else f"[{index}]")


def on_node(volume: str, node: str) -> str:
    """A host volume's name with its client, since each client may have one of that name."""
    return f"{volume} on {node}"


def without_node(volume: str) -> str:
    return volume.partition(" on ")[0]
