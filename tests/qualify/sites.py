"""Qualifications of an imported site, with real plans and made-up results."""

from pathlib import Path
from types import SimpleNamespace

from mountproof.build import Build
from mountproof.cli import asking
from mountproof.inputs import forget_inputs
from mountproof.qualify.answer import answer
from mountproof.qualify.model import Decisions
from mountproof.results.run import Results
from mountproof.runner.cases import make_cases
from mountproof.site.conversion import converted
from mountproof.site.folder import write_site
from mountproof.site.found import Found, Item
from tests.report.made_up import case, found, sha
from tests.site.specs import SECOND, SHARED, job

OLD, NEW = "1.9.7", "1.11.3"
SHARING = [job("web", "photos", SHARED, task={"ShutdownDelay": 5 * SECOND}), job("thumbs", "photos", SHARED)]


def plugin(image, name="disks"):
    task = {"Config": {"image": image}, "CSIPluginConfig": {"ID": name, "Type": "monolith"}}
    return {"ID": name, "Type": "system", "TaskGroups": [{"Tasks": [task]}]}


def asked(folder, jobs=SHARING, names=(), *, versions=(OLD, NEW), profile="", **decisions):
    """The site's scenarios run beside those of the catalogue that `names` has."""
    forget_inputs()
    site = converted(Found([Item("file", each) for each in jobs]), folder)
    write_site(folder, site.files, site.workload, facts=site.facts, force=True)
    if profile:
        (folder / "profile.yaml").write_text(profile)

    def build(spec):
        return Build(spec=spec, version=spec, sha256=sha(spec), path=Path(spec), source="path")

    session = SimpleNamespace(
        build=build, cases=lambda loaded, selection, *_, **__: make_cases(loaded, selection, build)
    )
    path = asking.profile_of(folder)
    loaded = asking.scenarios_of(names, () if names else ["site"], path, folder)
    flags = {"profile": path, "site": folder, "teardown": False, "decisions": Decisions(**decisions)}
    return asking.ask(session, loaded, versions[1], versions[:1], **flags)


def results_of(asked, findings=None):
    """`findings` has, by a pattern of a case's folder, the bug and the rule of what it finds in its last step."""
    assert all(any(Path(each.dir).match(pattern) for each in asked.cases) for pattern in findings or ())
    cases = []
    for each in asked.cases:
        plan = each.plan
        at_the_end = {"step": len(plan.steps), "node": "client-1"}
        seen = [
            found(None, rule, "default/photos", bug=bug).model_copy(update=at_the_end)
            for pattern, (bug, rule) in (findings or {}).items()
            if Path(each.dir).match(pattern)
        ]
        keys = {"scenario": plan.scenario.name, "order": plan.order, "dir": each.dir}
        cases.append(case(plan.versions, *seen, jobs_ran=tuple(plan.scenario.jobs), **keys))
    return Results(cases=cases)


def answered(asked, findings=None):
    return answer(asked.question, results_of(asked, findings))


RESTART_BUG = {"site-web/*": ("25813", "mounts/staging-missing")}
"""What upgrading or restarting a client in place does to the jobs of `SHARING`."""
