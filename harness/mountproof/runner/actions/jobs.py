"""Actions on jobs."""

from mountproof.nomad.api import named
from mountproof.nomad.jobs import OwnJob, ParsedJob, job_hcl
from mountproof.runner.actions.registry import Ask, act, ask
from mountproof.runner.site import Site
from mountproof.scenario.fields import split_name
from mountproof.scenario.steps import jobs


@act.register
def _run(step: jobs.Run, site: Site) -> Ask:
    hcl = job_hcl(site.scenario, step.job)
    site.recorder.save(f"jobs/{step.job}.nomad.hcl", hcl)
    job = OwnJob(site.api, site.scenario, step.job) if site.scenario.jobs[step.job].file else ParsedJob(site.api, hcl)
    site.recorder.record(job.record())
    return ask(site, *job.registration())


@act.register
def _stop(step: jobs.Stop, site: Site) -> Ask:
    return ask(site, "DELETE", named("/v1/job", step.job, purge=str(step.purge).lower()))


@act.register
def _scale(step: jobs.Scale, site: Site) -> Ask:
    group = next((alloc.group for alloc in site.state.now.allocs_of(step.job)), "app")
    return ask(site, "POST", named("/v1/job", step.job, "/scale"), {"Count": step.count, "Target": {"Group": group}})


def _each_alloc(site: Site, job: str, path: str) -> Ask:
    api, namespace = site.api, split_name(job)[0]
    allocs = [alloc.id for alloc in site.state.now.allocs_of(job) if alloc.wanted]
    return lambda: [api.request("POST", f"{path.format(alloc)}?namespace={namespace}", {}) for alloc in allocs]


@act.register
def _restart_job(step: jobs.RestartJob, site: Site) -> Ask:
    return _each_alloc(site, step.job, "/v1/allocation/{}/stop")


@act.register
def _restart_alloc(step: jobs.RestartAlloc, site: Site) -> Ask:
    return _each_alloc(site, step.job, "/v1/client/allocation/{}/restart")
