"""Writes the scenario of one rehearsal."""

from collections.abc import Iterator, Mapping
from typing import Any

from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.fields import short_name
from mountproof.scenario.setup import FORMAT
from mountproof.site.jobs import Ask, SiteJob, can_share
from mountproof.site.plugins import FoundPlugin
from mountproof.site.shapes import Rehearsal
from mountproof.site.volumes import SiteVolume

_Step = dict[str, Any]


def job_file(job: SiteJob) -> str:
    return f"jobs/{job.name}.nomad.hcl"


def scenario_data(
    rehearsal: Rehearsal, volumes: Mapping[str, SiteVolume], plugins: Mapping[str, FoundPlugin]
) -> dict[str, Any]:
    jobs = rehearsal.jobs
    asked: dict[str, list[Ask]] = {}
    for ask in (ask for job in jobs for ask in job.asks):
        asked.setdefault(ask.volume, []).append(ask)
    stuck = [job for job in jobs if has_stuck_canary(job)]
    of_canaries = [name for name, bug in catalogue_bugs().items() if set(bug.reaches) == {"canary", "single-writer"}]
    clients = max(job.clients for job in jobs)
    names = list(dict.fromkeys(volumes[name].plugin for name in asked if not volumes[name].host))
    layout = plugins.get(next(iter(names), ""), FoundPlugin()).layout
    stands_for = [] if "" in names else sorted(names)
    data = {
        "format": FORMAT,
        "description": (
            f"An upgrade under {', '.join(short_name(job.name) for job in jobs)}, with a restart, a stop and a new "
            "version on mixed versions and afterwards."
        ),
        "tags": ["site"],
        "requires": any(volumes[name].host not in (None, "static") for name in asked) and {"from": ">=1.10"},
        "known_bugs": [
            {"id": bug, "at": _step_id(job), "subject": short_name(job.name)} for job in stuck for bug in of_canaries
        ],
        "cluster": {"clients": clients} if clients > 1 else None,
        "plugin": ({} if layout == "monolith" else {"layout": layout})
        | ({"stands_for": stands_for} if stands_for else {}),
        "one_at_a_time": True,
        "distinct_values": bool(names),
        "volumes": {
            short_name(name): volumes[name].as_data(
                [ask.access for ask in asks], asks[0].attachment, is_sticky=any(ask.is_sticky for ask in asks)
            )
            for name, asks in asked.items()
        },
        "jobs": {
            short_name(job.name): {"file": f"../{job_file(job)}"} | ({"keeps_running": True} if _is_batch(job) else {})
            for job in jobs
        },
        "steps": [step for job in jobs for step in _start(job)],
        "mixed": [step for job in jobs for step in (*_exercise(job, is_first=True), *_start_again(job))],
        "upgraded": [step for job in jobs for step in (*_exercise(job, is_first=False), *_start_again(job))],
        "teardown": True,
    }
    return {key: value for key, value in data.items() if value}


def has_stuck_canary(job: SiteJob) -> bool:
    """Whether a canary would need a volume that the allocation before it holds alone."""
    groups = [
        group for group in job.block.all("group") if any(each.values.get("canary") for each in group.all("update"))
    ]
    sources = {
        f"{job.block.values['namespace']}/{each.values['source']}" for group in groups for each in group.all("volume")
    }
    return any(ask.volume in sources and not can_share(ask, ask) for ask in job.asks)


def _is_batch(job: SiteJob) -> bool:
    return job.type in ("batch", "sysbatch")


def _step_id(job: SiteJob) -> str:
    return f"canary-{job.name.replace('/', '.')}"[:100]


def _start(job: SiteJob) -> Iterator[_Step]:
    yield {"run": short_name(job.name)}
    if job.launch:
        yield {job.launch: short_name(job.name)}


def _start_again(job: SiteJob) -> Iterator[_Step]:
    """The job comes back in a new version."""
    yield {"deploy": short_name(job.name)}
    if job.launch:
        yield {job.launch: short_name(job.name)}


def _exercise(job: SiteJob, *, is_first: bool) -> Iterator[_Step]:
    """Restart the running job, try its canary, and stop it.

    A rolling update starts an allocation while another is leaving, so `qualify` tries that as a race of its own.
    """
    name = short_name(job.name)
    if not job.launch:
        yield {"restart_alloc": name}
    if _is_batch(job):
        yield {"finish": name}
    if has_stuck_canary(job):
        if is_first:
            yield {"deploy": name, "expect": "blocked", "id": _step_id(job)}
    elif job.canaries and job.count == 1:
        yield {"deploy": name}
        if not all(each.values.get("auto_promote") for each in job.canaries):
            yield {"promote": name}
    yield {"stop": name}
