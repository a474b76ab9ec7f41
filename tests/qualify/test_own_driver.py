from pathlib import Path

from mountproof.build import Build
from mountproof.qualify.answer import answer
from mountproof.qualify.question import make_question, selection_for
from mountproof.report.qualification.text import details
from mountproof.results.run import Results
from mountproof.runner.cases import make_cases, target_of
from mountproof.scenario.load import Loaded
from mountproof.scenario.needs import NotForTheDriver
from tests.histories import scenario
from tests.report.made_up import NEW, OLD, case, sha

OWN = "plugin: {command: [my-driver, --token=hunter2], secrets: {token: hunter2}}"
SCENARIOS = {"mounts": "steps: [run: web]", "grows": "steps: [run: web]", "asks": "jobs: {}\nsteps: [gc: force]"}


def qualified(**reasons):
    """Each scenario passes, unless it has a reason to be unsupported."""
    builds = {
        each: Build(spec=each, version=each, sha256=sha(each), path=Path(each), source="path") for each in (OLD, NEW)
    }
    loaded = [Loaded(scenario(OWN, text, name=name), name) for name, text in SCENARIOS.items()]
    cases = make_cases(loaded, selection_for(target_of(builds[NEW]), [target_of(builds[OLD])]), builds.get)
    results = []
    for each in cases:
        name = each.plan.scenario.name
        outcome = {"verdict": "unsupported", "reason": str(reasons[name])} if name in reasons else {}
        results.append(case(each.plan.versions, scenario=name, dir=each.dir, **outcome))
    question = make_question(builds[NEW], [builds[OLD]], [(each.dir, each.plan, each.builds) for each in cases])
    return answer(question, Results(cases=results))


def test_it_names_the_driver_and_what_is_not_for_it_and_still_qualifies():
    qualification = qualified(grows=NotForTheDriver("it needs expand"))
    lines = list(details(qualification, Path("out")))
    assert qualification.exit_status == 0
    assert "  The CSI plugin was `my-driver '--token=<redacted>'`." in lines
    assert (
        lines[lines.index("What was not covered") + 1]
        == "  1 scenario left out: not for this driver: it needs expand: grows"
    )
    assert "hunter2" not in qualification.model_dump_json()


def test_a_case_of_the_catalogue_that_the_machine_cannot_run_is_not_covered():
    qualification = qualified(grows="there is no dockerd")
    assert (qualification.exit_status, qualification.uncovered.scenarios) == (0, {"grows": "there is no dockerd"})


def test_a_driver_that_mounted_nothing_is_not_qualified():
    refusal = NotForTheDriver("the driver refuses data")
    assert qualified(grows=refusal, mounts=refusal).exit_status == 2
