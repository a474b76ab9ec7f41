"""The answer of an audit, as text."""

from collections.abc import Iterator, Sequence

from mountproof.plural import counted
from mountproof.results.audit import Audit, AuditFinding, Upgrade
from mountproof.results.case import Bug
from mountproof.scenario.fields import short_name

MOST = 5
"""So many of each kind are shown, unless all are asked for."""


def decision(audit: Audit) -> str:
    if audit.findings:
        return counted(len(audit.findings), "finding").upper()
    return "NO FINDING IN WHAT WAS READ" if audit.unread else "NO FINDING"


def scope(audit: Audit) -> str:
    since = f", since {audit.since}" if audit.since else ""
    return (
        f"{counted(audit.allocations, 'allocation')}, {counted(audit.volumes, 'volume')}, and the mounts of "
        f"{len(audit.read)} of {counted(audit.clients, 'client')}{since}"
    )


def harmed(finding: AuditFinding) -> str:
    return some([short_name(each) for each in finding.jobs]) or "no job"


def some(names: Sequence[str], most: int | None = MOST) -> str:
    shown = names[:most]
    return ", ".join(shown) + (f" and {len(names) - len(shown)} more" if len(shown) < len(names) else "")


def not_covered(audit: Audit) -> str:
    return "; ".join(
        [*audit.not_covered, f"{counted(len(audit.not_judged), 'rule')}, such as all about calls and data"]
    )


def at_risk(upgrade: Upgrade, bug: Bug) -> dict[str, list[str]]:
    """By client, the allocations that the bug puts at risk."""
    found: dict[str, dict[str, None]] = {}
    for each in (each for each in upgrade.risks if each.bug == bug.id):
        found.setdefault(each.node, {})[f"{short_name(each.job)} ({each.alloc[:8]})"] = None
    return {node: list(found[node]) for node in sorted(found)}


def audit_lines(audit: Audit, most: int | None = MOST) -> Iterator[str]:
    yield f"{decision(audit)}  {scope(audit)}"
    for finding in audit.findings[:most]:
        yield ""
        yield f"{finding.harm}: {finding.message}  [{finding.full_rule}{f', bug {finding.bug}' if finding.bug else ''}]"
        yield f"  Harmed: {harmed(finding)}"
        yield from (f"  {each.text}{': ' + each.command if each.command else '.'}" for each in finding.mends[:most])
    yield from _rest(audit.findings, most, "finding")
    if audit.upgrade:
        yield from ("", *_of_upgrade(audit.upgrade, most))
    yield ""
    yield from (f"Not read: {each.what}: {each.reason}" for each in audit.unread[:most])
    yield from _rest(audit.unread, most, "other thing")
    yield f"Not covered: {not_covered(audit)}."


def _rest(items: Sequence[object], most: int | None, noun: str) -> Iterator[str]:
    if more := len(items) - len(items[:most]):
        yield f"--verbose shows {counted(more, noun)} more."


def _of_upgrade(upgrade: Upgrade, most: int | None) -> Iterator[str]:
    allocs = {each.alloc for each in upgrade.risks}
    yield f"The upgrade to {upgrade.to} puts {counted(len(allocs), 'allocation')} at risk."
    for bug in upgrade.bugs:
        clients = at_risk(upgrade, bug)
        yield f"  {bug.id}  {bug.harm}  {bug.trigger} {bug.workaround or ''}".rstrip()
        yield from (f"    {node}: {some(clients[node], most)}" for node in list(clients)[:most])
        yield from (f"    {line}" for line in _rest(list(clients), most, "client"))
    yield f"  Drain first: {some(upgrade.drain, most) or 'none'}"
    yield f"  Upgrade in place: {some(upgrade.in_place, most) or 'none'}"
    yield from (f"  Warning: {each}" for each in upgrade.warnings)
