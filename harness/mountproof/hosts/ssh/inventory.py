"""The file that lists the machines."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from mountproof.scenario.document import Document
from mountproof.scenario.fields import Model, OneOrMany, Text, as_text
from mountproof.scenario.setup import Format

_USER = r"[\w.][\w.@\\-]*"
_DESTINATION = re.compile(
    rf"(?:ssh://)?(?:(?P<user>{_USER})@)?"
    r"(?:(?P<name>\w[\w.-]*|\[[\w:.%]+\])(?::(?P<port>\d{1,5}))?|(?P<ipv6>[0-9A-Fa-f]*:[0-9A-Fa-f]*:[\w:.%]*))",
    re.ASCII,
)


def split_destination(text: str) -> tuple[str | None, str, int | None]:
    """Split `[USER@]HOST[:PORT]` into the user, the host and the port."""
    match = _DESTINATION.fullmatch(text)
    if not match or not 0 < int(match["port"] or 22) < 65536:
        raise ValueError(f"{text!r} is not an address or a name from ~/.ssh/config; write it as [USER@]HOST[:PORT]")
    return match["user"], (match["name"] or match["ipv6"]).strip("[]"), int(match["port"]) if match["port"] else None


def _destination(text: str) -> str:
    split_destination(text)
    return text


def _user(text: str) -> str:
    if not re.fullmatch(_USER, text):
        raise ValueError(f"{text!r} is not a user's name")
    return text


def _one_line(text: str) -> str:
    if not text or re.search(r"[\x00-\x1f\x7f-\x9f]", text):
        raise ValueError(f"{text!r} must be one line of text")
    return text


def _absolute(text: str) -> str:
    # The loader splits the search path of the bundle's libraries at a colon.
    if not text.startswith("/") or ":" in text:
        raise ValueError(f"{text!r} must be an absolute path on the machine, with no colon")
    return text


def _or_just_the_host(value: Any) -> Any:
    return value if isinstance(value, dict | list | Model | None) else {"host": value}


Line = Annotated[Text, AfterValidator(_one_line)]


class Login(Model):
    """How to log in to a machine. Whatever is left out comes from ~/.ssh/config."""

    host: Annotated[Text, AfterValidator(_destination)]
    user: Annotated[Text, AfterValidator(_user)] | None = None
    port: Annotated[int, Field(ge=1, le=65535), BeforeValidator(as_text)] | None = None
    key: Line | None = None
    jump: Annotated["Login", BeforeValidator(_or_just_the_host)] | None = None


class MachineConfig(Login):
    name: Line | None = None
    sudo: bool | None = None
    """Whether to become root with sudo. The default is true for every user but root."""
    cache: Annotated[Line, AfterValidator(_absolute)] = "/var/cache/mountproof"

    @property
    def label(self) -> str:
        return self.name or (f"{self.host}:{self.port}" if self.port else self.host)


class Inventory(Model):
    format: Format = 1
    machines: Annotated[tuple[Annotated[MachineConfig, BeforeValidator(_or_just_the_host)], ...], OneOrMany]


def load_inventory(path: Path) -> dict[str, tuple[MachineConfig, str]]:
    """Map the label of each machine to its settings and its `FILE:LINE`."""
    document = Document.read(path)
    machines: dict[str, tuple[MachineConfig, str]] = {}
    for index, entry in enumerate(document.validate(Inventory).machines):
        if entry.label in machines:
            message = f"`{entry.label}` is listed twice; if these are two machines, give each a `name`"
            raise document.errors([(("machines", index), message)])
        machines[entry.label] = entry, f"{path}:{document.line(('machines', index))}"
    if not machines:
        raise document.errors([(("machines",), "`machines` lists none")])
    return machines
