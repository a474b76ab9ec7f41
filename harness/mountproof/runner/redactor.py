"""Takes the secrets that it has been told of, and those that Nomad's answers show, out of texts and records."""

import contextlib
import json
import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from pydantic import BaseModel

from mountproof.history.views import MARK_SUFFIX
from mountproof.scenario import distinct_values
from mountproof.scenario.harmless import STAND_IN, secret_parts
from mountproof_plugin.secret_tags import TAG, secret_tag

M = TypeVar("M", bound=BaseModel)

REDACTED = "<redacted>"
_SHORTEST = 4
"""Anything shorter is found in too much else, so it is hidden only beside its name."""

SECRET_NAME = re.compile(
    r"(onetime|bootstrap)secret(id)?|encrypt|auth|([\w.-]*[_.-])?(secrets?|secret[_.-]?(id|key)|pass|credentials?)"
    r"|[\w.-]*((?<!next)(?<!next_)token|passw(or)?d|passphrase|clientsecret|(api|access|private)[_.-]?key)",
    re.IGNORECASE,
)
DISTINCTIVE = re.compile(r"(?![A-Z]?[a-z]*$)(?![\d.]*$).{8,}", re.DOTALL)
"""A secret that is short, a plain word or a number may stand in a log by chance."""
_ISSUED = re.compile(
    r'"(?:SecretID|OneTimeSecretID|VaultToken|ConsulToken)"\s*:\s*"([^"<\\]+)"'
    r"|^Secret ID\s*= *([^\s<]+)"
    r"|\b(eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})"
    r'|://[^\s/:@"]*:([^\s/@"<{]+)@',
    re.MULTILINE,
)
_SIGNS_OF_ISSUED = ("SecretID", "VaultToken", "ConsulToken", "Secret ID", "eyJ", "@")
"""Every match has one. Logs seldom do, and these are found much faster than the pattern."""

MOUNT_FLAGS = re.compile(r"mount_?flags|^mount_options\.flags$", re.IGNORECASE)
_MOUNT_FLAGS_IN_JSON = re.compile(r'"(?:mount_flags|MountFlags)"\s*:\s*(\[(?:\s*"(?:\\.|[^"\\])*"\s*,?)+\])')
_MAY_NAME_A_SECRET = re.compile(r"'body'|'expect_calls'|mount_flags|MountFlags|'flags': \['")
_FREE_TEXT = {
    *("cli", "stdin", "api", "body", "contains", "lacks", "matches", "json", "config", "text", "description"),
    *(
        "parameters",
        "context",
        "volume_context",
        "publish_context",
        "command",
        "args",
        "flags",
        "mount_flags",
        "problem",
        "detail",
        "message",
        "slow",
        "reason",
        "reads",
        "fields",
        "whole",
        "listed",
        "printed",
    ),
}
"""The keys of records below which a secret can stand. Elsewhere, a secret that is a common word would spoil a name."""


class Redactor:
    def __init__(self, *, has_distinct_values: bool) -> None:
        self.tag_key = os.urandom(32)
        """The key of the tags that stand for asserted secrets. The plugin gets it too, and it is never saved."""
        self._replacements = {REDACTED: REDACTED}
        self._pattern = re.compile(REDACTED)
        self._lock = threading.Lock()
        self._options: dict[str, int] = {}
        self._has_distinct_values = has_distinct_values

    def keep(self, values: Iterable[str]) -> None:
        for value in values:
            if len(value) >= _SHORTEST:
                self._add(dict.fromkeys(spellings(value), REDACTED))

    def _keep_mount_flags(self, flags: Iterable[object]) -> None:
        """Each option gets a number of its own, so that a check can still tell which one a call was given."""
        for name, value in (part for flag in flags if isinstance(flag, str) for part in secret_parts(flag)):
            is_made_up = self._has_distinct_values and distinct_values.LABEL.fullmatch(name + value)
            if len(option := name + value) >= _SHORTEST and not is_made_up and "{{" not in option:
                hidden = f"<{STAND_IN}-{self._options.setdefault(option, len(self._options) + 1)}>"
                alone = spellings(value) if DISTINCTIVE.fullmatch(value) else ()
                self._add(dict.fromkeys((hidden, *alone), hidden) | dict.fromkeys(spellings(option), name + hidden))

    def _tag(self, value: str) -> str:
        if value == REDACTED or TAG.fullmatch(value):
            return value
        self.keep([value])
        return secret_tag(self.tag_key, value)

    def find_in_answer(self, text: str) -> None:
        """The tokens that Nomad hands out, the passwords in URLs, and the mount flags of any job or volume."""
        if "mount_flags" in text or "MountFlags" in text:
            for flags in _MOUNT_FLAGS_IN_JSON.findall(text):
                with contextlib.suppress(ValueError):
                    self._keep_mount_flags(json.loads(flags))
        if _may_hold_issued(text):
            self.keep(each for match in _ISSUED.findall(text) for each in match)

    def redact(self, text: str) -> str:
        self.find_in_answer(text)
        with self._lock:
            return self._pattern.sub(lambda match: self._replacements[match[0]], text)

    def conceal(self, model: M) -> M:
        """A copy with no secret in its free text, or the same object if it had none."""
        data = model.model_dump(mode="json")
        if (
            len(self._replacements) == 1
            and not _MAY_NAME_A_SECRET.search(text := repr(data))
            and not _may_hold_issued(text)
        ):
            return model  # Most cases have no secret, and need no walk through each record.
        self._find_mount_flags(data)
        concealed = self._conceal(data, "")
        return model if concealed == data else type(model).model_validate(concealed)

    def with_stand_ins(self, scenario: Mapping[str, Any]) -> dict[str, Any]:
        """A scenario file's data with a plain word for each secret, so that it still runs with the fake plugin."""
        data = json.loads(json.dumps(self._conceal(dict(scenario), ""), default=str))
        for owner in filter(None, (data.get("plugin"), *(data.get("volumes") or {}).values())):
            for key in owner.keys() & {"secrets", "env"} if isinstance(owner, dict) else ():
                hidden = [name for name, each in (owner[key] or {}).items() if key == "secrets" or self._has(each)]
                owner[key] = owner[key] and owner[key] | dict.fromkeys(hidden, STAND_IN)
        text = re.sub(rf"<({STAND_IN}(-\d+)?)>", r"\1", TAG.sub(STAND_IN, json.dumps(data)))
        return dict(json.loads(text) if STAND_IN in text else scenario)

    def _has(self, value: object) -> bool:
        return self.redact(str(value)) != str(value)

    def _conceal(self, value: Any, under: str) -> Any:
        """`under` is the outermost key of free text that leads to the value."""
        if isinstance(value, list):
            return [self._conceal(each, under) for each in value]
        if isinstance(value, str) and under:
            head = _request_prefix(value) if under == "api" else 0
            text = value[:head] + self.redact(value[head:])
            return re.escape(text) if under == "matches" and text != value and not _is_pattern(text) else text
        if not isinstance(value, dict):
            return value
        concealed = {}
        for key, each in value.items():
            if key == "expect_calls" and not under and isinstance(each, dict):
                each = each | {"request": with_secrets_replaced(each.get("request", {}), self._tag)}
            if under == "body" and SECRET_NAME.fullmatch(key):
                each = dict.fromkeys(each, REDACTED) if isinstance(each, dict) else each and REDACTED
            # A key may be a query of `expect_calls`, such as `parameters.user`, or the name of a job or a volume.
            words = () if "/" in key else re.findall(r"\w+", key)
            inner = under or next((word for word in words if word in _FREE_TEXT), "")
            if under != "reads" or not key.endswith(MARK_SUFFIX):
                each = self._conceal(each, inner)
            concealed[self._conceal_query(key) if under == "json" else key] = each
        return concealed

    def _conceal_query(self, query: str) -> str:
        return re.sub(r"""(['`])((?:\\.|(?!\1).)*)\1""", self._conceal_literal, query)

    def _conceal_literal(self, match: re.Match[str]) -> str:
        return match[0] if self.redact(match[2]) == match[2] else f"'{REDACTED}'"

    def _add(self, replacements: dict[str, str]) -> None:
        with self._lock:
            if replacements.keys() - self._replacements.keys():
                self._replacements = replacements | self._replacements
                self._pattern = re.compile("|".join(map(re.escape, sorted(self._replacements, key=len, reverse=True))))

    def _find_mount_flags(self, value: Any, key: str = "") -> None:
        if isinstance(value, Mapping):
            for name, each in value.items():
                self._find_mount_flags(each, f"{key}.{name}" if key == "mount_options" else name)
        elif isinstance(value, list | tuple):
            for each in value:
                self._find_mount_flags(each, key)
        elif isinstance(value, str) and MOUNT_FLAGS.search(key):
            self._keep_mount_flags([value])


def spellings(value: str) -> tuple[str, ...]:
    escaped = json.dumps(value, ensure_ascii=False)[1:-1]
    as_go = re.sub("[<>&]", lambda match: f"\\u{ord(match[0]):04x}", escaped)
    return value, escaped, as_go, json.dumps(value)[1:-1], quote(value), quote_plus(value)


def _may_hold_issued(text: str) -> bool:
    return any(sign in text for sign in _SIGNS_OF_ISSUED)


def _request_prefix(request: str) -> int:
    """Return the length of the method and the API's version, without which the step would no longer load."""
    return len("/".join(request.split("/")[:2])) + 1


def _is_pattern(text: str) -> bool:
    try:
        re.compile(text)
    except re.error:
        return False
    return True


_LITERAL = re.compile(r"""'((?:\\.|[^'\\])*)'|`"((?:\\.|[^"\\])*)"`""")
_OF_SECRETS = re.compile(r"(?<![\w.\"'])secrets\b")
_OF_SHAPE = re.compile(r"\b(keys|length|type)\(")
"""A query with one of these functions asks for the names or the number of the secrets, and not for their values."""


def with_secrets_replaced(queries: Mapping[str, Any], replace: Callable[[str], str]) -> dict[str, Any]:
    def in_value(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: in_value(each) for key, each in value.items()}
        if isinstance(value, list):
            return [in_value(each) for each in value]
        return replace(str(value)) if isinstance(value, str | int) and not isinstance(value, bool) else value

    def in_literal(match: re.Match[str]) -> str:
        text = re.sub(r"""\\(['"])""", r"\1", match[1] or match[2] or "")
        return f"'{replace(text)}'" if text else match[0]

    replaced = {}
    for query, wanted in queries.items():
        if _OF_SECRETS.search(query) and not _OF_SHAPE.search(query):
            query, wanted = _LITERAL.sub(in_literal, query), in_value(wanted)
        replaced[query] = wanted
    return replaced
