"""Sums up an audit's looks."""

from collections.abc import Iterator
from datetime import UTC, datetime

from mountproof.audit.looks import Auditor, Earlier
from mountproof.audit.mends import Advice
from mountproof.audit.risks import upgrade_to
from mountproof.audit.servers import Servers
from mountproof.bugs.attribution import recognise
from mountproof.checks.finding import Finding
from mountproof.history.state import State
from mountproof.plural import counted
from mountproof.results.audit import Audit, AuditFinding, Unread
from mountproof.results.case import Bug
from mountproof.results.verdict import NamedFinding
from mountproof.scenario.fields import short_name
from mountproof.scenario.rules import RULES, harm_rank


def answer(auditor: Auditor, servers: Servers, earlier: Earlier | None, to: str | None) -> Audit:
    judge, state = auditor.judge, auditor.judge.state
    now, advice = state.now, Advice(state.now)
    worst_first = sorted(judge.findings, key=lambda each: (harm_rank(each.rule.harm), each.violation.subject))
    findings = [_saved(each, state, advice) for each in worst_first]
    return Audit(
        address=servers.address,
        time=_date(state.time),
        since=_date(earlier.time) if earlier else None,
        servers=tuple(servers.versions),
        clients=len(now.nomad.nodes),
        allocations=len(now.allocs.unended),
        volumes=len(now.nomad.volumes) + len(now.nomad.host_volumes or ()),
        read=tuple(sorted(now.hosts)),
        findings=tuple(findings),
        bugs=tuple(map(Bug.named, dict.fromkeys(each.bug for each in findings if each.bug))),
        unread=tuple(Unread(what=what, reason=reason) for what, reason in auditor.gaps()),
        not_covered=tuple(_not_covered(auditor, earlier)),
        judged=tuple(rule for rule in RULES if rule in judge.judged),
        not_judged=tuple(rule for rule in RULES if rule not in judge.judged),
        upgrade=upgrade_to(to, now, servers.versions, servers.clients.values()) if to else None,
    )


def _date(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")


def _saved(finding: Finding, state: State, advice: Advice) -> AuditFinding:
    """A mount outlasts an upgrade, so a bug that is recognised on a release with its fix is no regression here."""
    recognised = next(iter(recognise(finding, state)), None)
    saved = AuditFinding.of(NamedFinding(**vars(finding), recognised=recognised))
    harmed = advice.harmed(finding.violation)
    return saved.model_copy(
        update={
            "regression": False,
            "jobs": tuple(dict.fromkeys(each.job for each in harmed)),
            "allocs": tuple(dict.fromkeys((*finding.violation.allocs, *(each.id for each in harmed)))),
            "mends": tuple(advice.mends(finding.violation, saved.bug)),
        }
    )


def _not_covered(auditor: Auditor, earlier: Earlier | None) -> Iterator[str]:
    state, listing = auditor.judge.state, auditor.listing
    now = state.now
    if unread := len(now.nomad.nodes.keys() - now.hosts.keys()):
        yield f"the mounts of {counted(unread, 'client')}" + ("" if now.hosts else ", which `--here` and `--ssh` read")
    if listing and not listing.sees_all:
        yield f"any namespace besides the {len(listing.namespaces)} that the token sees"
    running = [use for use in now.csi_uses if use.mount and use.alloc.status == "running" and use.alloc.wanted]
    if unseen := {use.alloc.id for use in running if not use.task}:
        yield f"the tasks of {counted(len(unseen), 'allocation')}, whose processes were not seen"
    unknown = {
        volume.plugin
        for use in running
        if (volume := now.nomad.volumes.get(use.volume)) and volume.stages is not False
        if not state.storage.mounts_when_staging(use, now)
    }
    if unknown:
        yield f"missing staging mounts of {', '.join(sorted(unknown))}, which may make none"
    were = earlier.moment.allocs.unended.values() if earlier else ()
    failed = {short_name(each.job) for each in were if now.allocs[each.id].status in ("failed", "lost")}
    if failed:
        yield f"why allocations of {', '.join(sorted(failed))} have failed or been lost since the earlier audit"
