"""Folds the history of an audit through the checks. Nothing there is at rest, so only what stays is a finding."""

from collections import defaultdict
from collections.abc import Hashable

from mountproof.checks.alloc_dirs import AllocDirs
from mountproof.checks.base import Violation
from mountproof.checks.claims import Claims
from mountproof.checks.continuity import Continuity
from mountproof.checks.finding import Finding
from mountproof.checks.host_volumes import HostVolumes
from mountproof.checks.isolation import Isolation
from mountproof.checks.mounts import Mounts
from mountproof.checks.sticky_claims import StickyClaims
from mountproof.history.records import CaseBegan, Observation, Record
from mountproof.history.state import State
from mountproof.scenario import rules

_CHECKS = (Isolation, Mounts, Claims, StickyClaims, HostVolumes, AllocDirs, Continuity)


class AuditJudge:
    def __init__(self, case: CaseBegan) -> None:
        self.state = State(case)
        self.findings: list[Finding] = []
        self.pending: dict[Hashable, Violation] = {}
        """What has been wrong at every look so far, and is still in its grace period."""
        self.judged: set[str] = set()
        self.looks = 0
        self._checks = [check() for check in _CHECKS]
        self._first_look = 0.0

    def take(self, record: Record) -> None:
        self.state.take(record)
        for check in self._checks:
            check.note(record, self.state)
        if isinstance(record, Observation):
            self._observe(record.time)

    def _observe(self, time: float) -> None:
        state, audited = self.state, {rule.id for rule in rules.AUDITED}
        found = [each for check in self._checks for each in check.violations(state) if each.rule.id in audited]
        self.judged = {rule.id for check in self._checks for rule in check.judged(state)} & audited
        # A volume that others have come and gone with may have been staged anew, under the same mount ID.
        users = defaultdict(set)
        for alloc in state.now.allocs.values() if found else ():
            for volume, _ in state.now.requests_of(alloc):
                users[volume, alloc.node].add(alloc.id)
        wrong: dict[Hashable, Violation] = {}
        for each in found:
            is_staged = each.rule is rules.MOUNT_LEAKED and not each.allocs
            wrong[each.key, frozenset(users[each.subject, each.node or ""] if is_staged else ())] = each
        self.pending = {key: each for key, each in wrong.items() if not self.looks or key in self.pending}
        self._first_look, self.looks = self._first_look or time, self.looks + 1
        if self.looks > 1 and time - self._first_look >= (state.case.audit_grace or 0):
            running = state.plan.running(state.builds)
            self.findings += (Finding(each, 0, None, running, state.now, time) for each in self.pending.values())
            self.pending = {}
