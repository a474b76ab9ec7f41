"""How much a finding matters to someone who runs the cluster."""

from collections.abc import Iterable
from typing import Literal, get_args

from mountproof.report.results import Finding

Harm = Literal["data", "storage", "agent", "state", "protocol", "expectation"]
"""The worst first."""

MEANING: dict[Harm, str] = {
    "data": "data is at risk",
    "storage": "a running task's storage is disturbed",
    "agent": "an agent fails",
    "state": "mounts or claims are left wrong",
    "protocol": "the CSI specification is broken",
    "expectation": "Nomad does not do as asked",
}

_HARMS: dict[str, Harm] = {
    "isolation": "data",
    "data": "data",
    "claims/two-nodes": "data",
    "mounts/writable": "data",
    "mounts/missing": "storage",
    "mounts/staging-missing": "storage",
    "continuity": "storage",
    "agents": "agent",
    "protocol": "protocol",
    "expectation": "expectation",
}


def rank(harm: Harm | None) -> int:
    return (*get_args(Harm), None).index(harm)


def harm_of(finding: Finding) -> Harm:
    return _HARMS.get(finding.full_rule) or _HARMS.get(finding.check, "state")


def worst(findings: Iterable[Finding]) -> Harm | None:
    return min(map(harm_of, findings), key=rank, default=None)
