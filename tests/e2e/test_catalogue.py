"""Each scenario of the catalogue, on a release that has each of its bugs and on one that has none.

`make test` runs a spread of these cases, which `choose_spread` works out. The others are marked `slow`.
"""

import os
from contextlib import closing

import pytest

from mountproof.errors import BadInput
from mountproof.hosts import open_backend
from mountproof.plan.matrix import Selection, Target, slots
from mountproof.releases import Releases
from mountproof.report.terminal import details
from mountproof.results.case import result_of
from mountproof.results.verdict import conclude
from mountproof.runner.cases import make_cases, target_of
from mountproof.runner.options import RunOptions
from mountproof.runner.pool import longest_first, run_cases
from mountproof.scenario.bugs import bug_parts, catalogue_bugs
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.load import find_scenarios
from mountproof.scenario.steps import STEPS
from mountproof.scenario.steps.nodes import Downgrade, Upgrade

# The newest first, since the first that fits is taken.
RELEASES = ["1.11.3", "1.11.2", "1.9.7", "1.7.7", "1.6.3", "1.5.6", "1.5.0", "1.4.9", "1.3.14"]
UPGRADES = [("1.9.7", "1.11.3"), ("1.7.7", "1.9.7"), ("1.6.3", "1.7.7"), ("1.5.6", "1.6.3"), ("1.11.2", "1.11.3")]
# conda-forge has no release with these bugs.
BUILT_BY_HAND = {"claim-gc-refused", "26766", "27068", "27434", "27470", "running-without-task/folder"}

# These are what the tool is for, so they run on every way up.
IN_FULL = {"live-upgrade": UPGRADES[:2], "claim-handover": UPGRADES[:2]}

# The spread always has the bug 18741, with a release that fixes it, and the upgrade in both orders.
REQUIRED = [
    "staging-collision-1.7.7",
    "staging-collision-1.11.3",
    "live-upgrade-1.9.7-1.11.3-client-first",
    "live-upgrade-1.9.7-1.11.3-server-first",
]


def due_bugs(plan):
    """Worked out from the plan alone, and so apart from the code that gives the verdict."""
    builds, moments = plan.first_builds, []
    for planned in plan.steps:
        if isinstance(planned.step, Upgrade | Downgrade):
            builds[planned.step.node] = planned.build
        moments.append((planned.step.id, plan.running(builds, planned)))
    return {
        bug.name
        for bug in plan.scenario.known_bugs
        if any(bug.holds(running) for step, running in moments if bug.at in (None, step))
    }


def candidates(scenario, paths):
    targets = tuple(tuple(Target(each, each, each) for each in path) for path in paths)
    return [slot.plan for slot in slots(scenario, Selection(paths=targets)) if not slot.skip]


def chosen_plans(scenario):
    if scenario.name in IN_FULL:
        return candidates(scenario, IN_FULL[scenario.name])
    upgrades = scenario.is_upgrade or scenario.orders_itself
    plans = candidates(scenario, UPGRADES if upgrades else [(each, each) for each in RELEASES])
    chosen = [min(plans, key=lambda plan: len(due_bugs(plan)))]
    for bug in scenario.known_bugs:
        if not any(bug.name in due_bugs(plan) for plan in chosen):
            # conda-forge has no release with the newest bugs.
            chosen += [plan for plan in plans if bug.name in due_bugs(plan)][:1]
    for bug in (name for name, each in catalogue_bugs().items() if each.avoided_in == scenario.name):
        chosen += [plan for plan in plans if has_bug(plan, bug)][:1]
    return chosen


def has_bug(plan, name):
    """Whether the release on which the plan ends has every part of the bug that conda-forge can show."""
    last = plan.running(dict.fromkeys(plan.first_builds, len(plan.versions) - 1))
    parts = bug_parts(name).keys() - BUILT_BY_HAND
    return bool(parts) and all(KnownBug.model_validate({"id": part}).holds(last) for part in parts)


def name_of(plan):
    return "-".join([plan.scenario.name, *plan.versions, *filter(None, [plan.order])])


PLANS = {name_of(plan): (loaded, plan) for loaded in find_scenarios([]) for plan in chosen_plans(loaded.scenario)}


def certain_bugs(plan):
    return due_bugs(plan) - {bug.name for bug in plan.scenario.known_bugs if bug.sometimes}


def features(plan):
    """What a case exercises in the harness: its kinds of step, its plugin's layout and its number of servers."""
    return {
        *(("step", planned.step.key) for planned in plan.steps),
        ("layout", plan.scenario.plugin.layout),
        ("several servers", plan.scenario.cluster.servers > 1),
    }


def choose_spread(plans):
    """Starts from the required cases, and adds the case with the most new features until no feature is left out."""
    has = {name: features(plan) for name, plan in plans.items()}
    spread = list(REQUIRED)
    while missing := set().union(*has.values()).difference(*(has[name] for name in spread)):
        spread.append(min(plans, key=lambda name: (-len(has[name] & missing), len(plans[name].steps))))
    return spread


SPREAD = choose_spread({name: plan for name, (_, plan) in PLANS.items() if "generated" not in plan.scenario.tags})


def test_every_bug_that_a_scenario_lists_has_a_case_unless_conda_forge_lacks_its_releases():
    listed = {(each.scenario.name, bug.name) for each, _ in PLANS.values() for bug in each.scenario.known_bugs}
    tried = {(plan.scenario.name, bug) for _, plan in PLANS.values() for bug in due_bugs(plan)}
    assert {bug for _, bug in listed - tried} == {each.partition("/")[0] for each in BUILT_BY_HAND}


def test_each_workaround_that_is_called_tested_has_a_case_that_must_pass_on_a_release_with_its_bug():
    for name, bug in (each for each in catalogue_bugs().items() if each[0] not in BUILT_BY_HAND):
        plans = [plan for _, plan in PLANS.values() if plan.scenario.name == bug.avoided_in and has_bug(plan, name)]
        assert not bug.avoided_in or any(not certain_bugs(plan) and name not in due_bugs(plan) for plan in plans), name


def test_the_spread_has_every_kind_of_step_both_verdicts_and_both_orders():
    plans = [PLANS[name][1] for name in SPREAD]
    # The catalogue has no use for these steps, so the other files of this folder run them.
    run_elsewhere = {"restart_job", "stop_jobs", "expect_log", "expect_done", "expect_records", "upgrade_plugin"}
    assert {planned.step.key for plan in plans for planned in plan.steps} | run_elsewhere == set(STEPS)
    assert any("18741" in certain_bugs(plan) for plan in plans)
    assert any(not due_bugs(plan) for plan in plans)
    assert {plan.order for plan in plans} >= {"client-first", "server-first"}


@pytest.fixture(scope="module")
def judged(request, tmp_path_factory):
    """Runs the cases of all the selected tests side by side, since a case mostly waits."""
    try:
        backend = open_backend()
    except BadInput as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    tests = [item for item in request.session.items if item.module is request.module and "judged" in item.fixturenames]
    names = [item.callspec.params["name"] for item in tests]
    # The spread shares the machine with three other workers' clusters, and the slow cases with one other's.
    jobs = 3 if set(names) <= set(SPREAD) else 6
    folder, judges = tmp_path_factory.mktemp("catalogue"), {}
    with closing(backend):
        releases = Releases(architecture=backend.architecture)
        versions = {version for name in names for version in PLANS[name][1].versions}
        builds = {version: releases.resolve(version) for version in sorted(versions)}
        cases = []
        for loaded, plan in (PLANS[name] for name in names):
            path = tuple(target_of(builds[version]) for version in (plan.versions[0], plan.versions[-1]))
            cases += make_cases([loaded], Selection(paths=(path,), orders=(plan.order,)), builds.__getitem__)
        backend.prepare(list(builds.values()))

        def keep(case, judge):
            judges[name_of(case.plan)] = (judge, case.dir)

        run_cases(
            longest_first(cases),
            backend,
            folder,
            RunOptions(),
            jobs=min(backend.capacity(), jobs),
            on_end=keep,
            on_crash=lambda case, error: pytest.fail(repr(error)),
        )
    return folder, judges


@pytest.mark.cluster
@pytest.mark.downloads
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in SPREAD else pytest.mark.slow) for name in PLANS]
)
def test_a_scenario_finds_its_bugs_on_the_releases_that_have_them_and_nothing_else(judged, name):
    folder, judges = judged
    judge, case_folder = judges[name]
    plan, judgement = judge.state.plan, conclude(judge)
    if judgement.verdict == "unsupported" and not os.environ.get("CI"):
        pytest.skip(judgement.reason)
    description = "\n".join(details(result_of(judge, case_folder), judge, folder))
    due, certain = due_bugs(plan), certain_bugs(plan)
    assert judgement.verdict in (["known-bug"] if certain else ["known-bug", "pass"] if due else ["pass"]), description
    assert {finding.entry.name for finding in judgement.findings} <= due, description
