"""Chooses the builds and the cases that a qualification compares."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mountproof.bugs.catalogue import holds_alone
from mountproof.build import Build
from mountproof.errors import BadInput
from mountproof.plan.matrix import SUPPORTED_SKEW, Selection, Target, within_skew
from mountproof.plan.model import Plan
from mountproof.qualify.model import SUPPORTED_ORDER, Binary, PlannedCase, Question
from mountproof.qualify.own_scenarios import workload
from mountproof.results.case import Bug
from mountproof.scenario.setup import Plugin
from mountproof.scenario.steps.nodes import Drain, NodeAction
from mountproof.scenario.vocabulary import Method
from mountproof.versions import earlier_minors, edition, parse_version


def default_origins(candidate: str, available: Iterable[str]) -> list[str]:
    """For each minor within Nomad's supported skew, return the latest release that is older than the candidate.

    The candidate's own minor is included.
    """
    version = parse_version(candidate)
    latest: dict[tuple[int, int], str] = {}
    # Of two builds of one release, the one with the candidate's very suffix comes last, and so is taken.
    suffix = candidate.partition("+")[2]
    for release in sorted(available, key=lambda each: (parse_version(each), each.partition("+")[2] == suffix)):
        parsed = parse_version(release)
        if parsed < version and "-" not in release and edition(release) == edition(candidate):
            latest[parsed.major, parsed.minor] = release
    own = latest.pop((version.major, version.minor), None)
    near = [each for each in latest.values() if within_skew(parse_version(each), version)]
    return [*near[-SUPPORTED_SKEW:], own] if own else near[-SUPPORTED_SKEW:]


def missing_minors(candidate: str, origins: Iterable[str]) -> list[str]:
    """Return the earlier minors within the supported skew that no origin belongs to."""
    covered = {(version.major, version.minor) for version in map(parse_version, origins)}
    minors = earlier_minors(parse_version(candidate), SUPPORTED_SKEW)
    return [f"{major}.{minor}" for major, minor in minors if (major, minor) not in covered]


def selection_for(candidate: Target, origins: Sequence[Target]) -> Selection:
    """Select each upgrade, each build alone, and the candidate's servers with each origin's clients.

    Running an upgrade scenario on one build separates the effects of the upgrade from those of a restart.
    """
    alone = [(each, each) for each in (*origins, candidate)]
    upgrades = [(origin, candidate) for origin in origins]
    return Selection(paths=(*alone, *upgrades), mixed=tuple((candidate, origin) for origin in origins))


def method_of(plan: Plan) -> Method | None:
    """A deployment under way keeps the planner from draining, whatever the scenario says."""
    if plan.order is None:
        return None
    return (
        "drain" if any(each.phase == "upgrade" and isinstance(each.step, Drain) for each in plan.steps) else "in-place"
    )


def make_question(
    candidate: Build,
    origins: Sequence[Build],
    cases: Iterable[tuple[str, Plan, Sequence[Build]]],
    profile: Path | None = None,
    *,
    own: Collection[str] = (),
    alternatives: Collection[str] = (),
    untried: Sequence[str] = (),
) -> Question:
    """Describe what a qualification will compare.

    Each of `cases` is a case's folder, its plan and its builds. `own` names the user's own scenarios, and
    `alternatives` those of them that the verdict does not rest on as they stand.
    """
    builds, cases = (candidate, *origins), list(cases)
    versions = [build.version for build in builds]
    binaries = {
        (build.sha256, build.version): Binary(
            label=build.version + (f"_{build.sha256[:8]}" if versions.count(build.version) > 1 else ""),
            version=build.version,
            sha256=build.sha256,
            source=build.source,
            spec=build.spec,
        )
        for build in builds
    }
    planned = [
        PlannedCase(
            dir=folder,
            scenario=plan.scenario.name,
            builds=tuple(dict.fromkeys(binaries[b.sha256, b.version].label for b in _old_to_new(plan, used))),
            order=plan.order,
            sometimes=_sometimes(plan),
            method=method_of(plan),
            by_runbook=plan.scenario.cluster.runbook and plan.order == SUPPORTED_ORDER,
            restarts_no_agent=not any(isinstance(each.step, NodeAction) for each in plan.steps),
            mounts=bool(plan.scenario.jobs and plan.scenario.csi_volumes),
            **(workload(plan) if plan.scenario.name in own else {}),
        )
        for folder, plan, used in cases
    ]
    first, *others = binaries.values()
    return Question(
        candidate=first,
        origins=tuple(others),
        cases=tuple(case for case in planned if case.scenario not in alternatives),
        alternatives=tuple(case for case in planned if case.scenario in alternatives),
        profile=profile.name if profile else None,
        plugins=tuple(dict.fromkeys(_command(plan.scenario.plugin) for _, plan, _ in cases if plan.has_plugin)),
        untried=tuple(untried),
    )


def with_swept(question: Question, cases: Iterable[tuple[str, Plan, Sequence[Build]]]) -> Question:
    """Add cases of a sweep, each of which is a folder, a plan and builds."""
    labels = {(each.sha256, each.version): each.label for each in (question.candidate, *question.origins)}
    swept = {case.dir: case for case in question.swept}
    for folder, plan, builds in cases:
        used = {labels[build.sha256, build.version]: build.version for build in _old_to_new(plan, builds)}
        listed: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for bug in plan.scenario.known_bugs if plan.point else ():
            listed[bug.name] += tuple(label for label, version in used.items() if holds_alone(bug, version))
        swept[folder] = PlannedCase(
            dir=folder, scenario=plan.scenario.name, builds=tuple(used), order=plan.order, listed_for=listed
        )
    return question.model_copy(update={"swept": tuple(swept.values())})


def merged_question(asked: Mapping[Path, Question]) -> Question:
    """Return what all the shards of a qualification were asked, given the question that each one saved."""
    (origin, first), *_ = asked.items()
    anywhere = {"spec", "source"}
    ignored: Any = {"swept": True, "candidate": anywhere, "origins": {"__all__": anywhere}}
    ours = first.model_dump(exclude=ignored)
    for source, question in asked.items():
        if differing := [key for key, value in question.model_dump(exclude=ignored).items() if value != ours[key]]:
            raise BadInput(
                f"{source}: this is no shard of the qualification in {origin}; they differ in `{differing[0]}`"
            )
    swept = {case.dir: case for question in asked.values() for case in question.swept}
    return first.model_copy(update={"swept": tuple(swept.values())})


def _old_to_new(plan: Plan, builds: Sequence[Build]) -> Sequence[Build]:
    """A case on mixed versions lists the servers' build first, which is the newer."""
    return builds[1::-1] if plan.shape == "skewed" else builds[: len(plan.versions)]


def _command(plugin: Plugin) -> str | None:
    words = [*filter(None, [plugin.image]), *plugin.command, *(each.path for each in plugin.jobs)]
    for secret in sorted(filter(None, plugin.hidden), key=len, reverse=True):
        words = [word.replace(secret, "<redacted>") for word in words]
    return shlex.join(words) or None


def _sometimes(plan: Plan) -> tuple[Bug, ...]:
    versions = plan.versions
    running = plan.running(plan.first_builds)
    if plan.shape == "upgrade":
        running = replace(running, clients=versions, servers=versions)
    moments = [replace(running, cli=cli) for cli in versions + plan.cli_versions]
    bugs = plan.scenario.known_bugs
    return tuple(Bug.of(bug) for bug in bugs if bug.sometimes and any(bug.holds(each, any) for each in moments))
