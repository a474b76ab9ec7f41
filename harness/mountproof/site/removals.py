"""Finds the settings that a release of Nomad has removed, as its upgrade notes list them.

Most of these are accepted and ignored from then on, so validating the file does not find them.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from mountproof.plan.site_files import Objection
from mountproof.scenario.outline import HclNode, bare_key, outline


class Removal(NamedTuple):
    since: str
    path: str
    """A pattern for the names of the blocks that lead to the setting, and its own."""
    advice: str


_TO_IDENTITY = "move to workload identity before you upgrade"
_NO_VAULT_TOKEN = f"Nomad no longer logs in to Vault by token; {_TO_IDENTITY}"
OF_JOBS = (
    Removal("1.10.0", "*.stop_after_client_disconnect", "use `disconnect { stop_on_client_after = DURATION }`"),
    Removal("1.10.0", "*.max_client_disconnect", "use `disconnect { lost_after = DURATION }`"),
    Removal("1.10.0", "*.prevent_reschedule_on_lost", "use `disconnect { replace = false }`"),
    Removal("1.10.0", "*.vault.policies", _NO_VAULT_TOKEN),
    Removal("1.10.0", "job.vault_token", _NO_VAULT_TOKEN),
    Removal("1.10.0", "job.consul_token", f"a job can no longer bring a Consul token; {_TO_IDENTITY}"),
)
OF_AGENTS = (
    Removal("1.9.0", "tls.prefer_server_cipher_suites", "it has no effect, so remove it"),
    Removal("1.10.0", "vault.token", _NO_VAULT_TOKEN),
    Removal("1.10.0", "vault.task_token_ttl", _NO_VAULT_TOKEN),
    Removal("1.10.0", "vault.allow_unauthenticated", _NO_VAULT_TOKEN),
    Removal("1.10.0", "consul.allow_unauthenticated", f"jobs can no longer bring a Consul token; {_TO_IDENTITY}"),
)
_USERS_OWN = ("meta", "env", "config", "locals", "variables", "variable")


def removed_settings(origin: str, text: str, removals: tuple[Removal, ...]) -> Iterator[Objection]:
    """`origin` is the file's path, or what was read from a cluster, whose text has no lines to speak of."""
    root, is_json = outline(text), text.lstrip().startswith("{")
    # Nomad's API writes what was never set as false, null or an empty list. An expression has no `value`.
    unset = ("", "null", "0", *(["false"] if removals is OF_JOBS else []), *([None] if is_json else []))
    for path, entry in _walk(root, "job." if removals is OF_JOBS and root.first("TaskGroups") else ""):
        for each in removals if entry.items or entry.value not in unset else ():
            if fnmatchcase(path, bare_key(each.path)):
                name = each.path.removeprefix("*.").removeprefix("job.")
                place = f"{origin}:{entry.line}" if "\n" in text else origin
                said = f"Nomad {each.since} removed `{name}`: {each.advice}"
                yield Objection(name=name, place=place, text=said, since=each.since)


def hcl_1(origin: str) -> Objection:
    text = "Nomad 1.9.0 removed HCL 1 for jobs: write this job in HCL 2"
    return Objection(name="hcl1", place=f"{origin}:1", text=text, since="1.9.0")


def _walk(block: HclNode, above: str) -> Iterator[tuple[str, HclNode]]:
    pending = [(above, entry) for entry in reversed(block.entries)]
    while pending:
        above, entry = pending.pop()
        name = bare_key(entry.name)
        yield above + name, entry
        pending += [] if name in _USERS_OWN else [(f"{above}{name}.", each) for each in reversed(entry.entries)]
