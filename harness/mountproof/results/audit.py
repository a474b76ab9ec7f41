"""What an audit found, as `audit.json` holds it."""

from pydantic import computed_field

from mountproof.plan.model import Stored
from mountproof.results.case import Bug, SavedFinding

FORMAT = 1
NAME = "audit.json"


class Mend(Stored):
    """One thing that an operator can do about a finding. The audit does none of them."""

    text: str
    command: str = ""


class AuditFinding(SavedFinding):
    jobs: tuple[str, ...] = ()
    """The jobs that are harmed. For something that is stuck, they are the jobs that it was for or keeps waiting."""
    allocs: tuple[str, ...] = ()
    mends: tuple[Mend, ...] = ()


class Unread(Stored):
    what: str
    reason: str


class Risk(Stored):
    """One bug that an upgrade could bring on an allocation."""

    bug: str
    node: str
    job: str
    alloc: str
    volume: str
    avoided_by_drain: bool


class Upgrade(Stored):
    to: str
    risks: tuple[Risk, ...]
    drain: tuple[str, ...]
    """The clients that need a drain first."""
    in_place: tuple[str, ...]
    bugs: tuple[Bug, ...] = ()
    warnings: tuple[str, ...] = ()


class Audit(Stored):
    format: int = FORMAT
    address: str
    time: str
    since: str | None = None
    """When the earlier audit was made."""
    servers: tuple[str, ...]
    """The servers' versions."""
    clients: int
    allocations: int
    volumes: int
    read: tuple[str, ...]
    """The clients whose mounts were judged."""
    findings: tuple[AuditFinding, ...]
    bugs: tuple[Bug, ...] = ()
    unread: tuple[Unread, ...] = ()
    """What the audit was asked to read, and could not."""
    not_covered: tuple[str, ...] = ()
    """What else the answer says nothing about, each as a phrase."""
    judged: tuple[str, ...] = ()
    not_judged: tuple[str, ...] = ()
    """The rules that had nothing to judge, or that need a plugin's journal, our marks or a scenario's steps."""
    upgrade: Upgrade | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def exit_status(self) -> int:
        return 1 if self.findings else 3 if self.unread else 0
