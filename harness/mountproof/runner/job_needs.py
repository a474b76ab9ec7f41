"""Tells when a user's job can't run because this cluster lacks something, which is no fault of Nomad's."""

import re

from mountproof.checks.expectation.allocations import is_up
from mountproof.history.state import State
from mountproof.plan.workload import without_index
from mountproof.scenario.fields import short_name
from mountproof.scenario.steps.jobs import JobAction

LASTING = 8.0
"""A client that has just started lacks its drivers for a moment, so a cause counts only after so many seconds."""

_SERVICES = {
    r"consul|\bkv\.(block|get|list)\(|\bhealth\.service\(": "Consul",
    r"vault": "Vault",
    r'\bcni\b|nomad\.bridge|hook "network" failed': "CNI plugins",
    r"failed to pull|no such image": "an image from a registry",
    r"failed to download artifact": "an artifact from outside",
    r"nomad enterprise|is unlicensed": "Nomad Enterprise",
}
_OUR_OWN_REASONS = re.compile(r"\$\{node\.unique\.name\} set_contains_any |no node is eligible")


def needed_service(job: str, text: str) -> str | None:
    """Say what the job needs, if Nomad's complaint names something that the harness's clusters never have."""
    words = text.replace(short_name(job).rpartition("/")[2], "") if re.search("consul|vault|cni", job) else text
    for pattern, service in _SERVICES.items():
        if re.search(pattern, words, re.IGNORECASE):
            return f"the job {short_name(job)} needs {service}, which this cluster lacks ({text[:300]})"
    return None


def why_unsupported(state: State) -> str | None:
    """Say why one of the user's own jobs can't run here. A job that a step expects to be blocked or to fail may be."""
    now = state.now
    acted_on = state.step.job if isinstance(state.step, JobAction) else None
    for job, reasons in now.nomad.blocked.items():
        if _is_users_own(job, state) and (job == acted_on or job not in state.jobs_ran):
            theirs = [reason for reason in reasons.split("; ") if not _OUR_OWN_REASONS.match(reason)]
            is_storage = r"\bCSI\b" + "|host volumes" * _has_its_host_volumes(job, state)
            if theirs and not any(re.search(is_storage, reason) for reason in theirs):
                return needed_service(job, reasons) or f"no client here fits the job {short_name(job)}: {reasons}"
    for alloc in now.allocs.values():
        if _is_users_own(alloc.job, state) and alloc.desired == "run" and not is_up(alloc, state):
            for task in alloc.tasks.values():
                if "csi" not in task.problem.lower() and (cause := needed_service(alloc.job, task.problem)):
                    return cause
    return None


def _is_users_own(job: str, state: State) -> bool:
    declared = state.scenario.jobs.get(job)
    return (declared is None or declared.file is not None) and job not in state.intent.blocked


def _has_its_host_volumes(job: str, state: State) -> bool:
    """Whether each is on some client. If so, it is for the checks to say whether the job should be blocked."""
    requests = state.now.jobs[job].requests if job in state.now.jobs else ()
    asked = {without_index(each.source) for each in requests if each.type == "host"}
    return bool(asked) and asked <= {without_index(name) for _, name in state.now.host_volumes}
