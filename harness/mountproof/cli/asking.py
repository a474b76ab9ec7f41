"""Works out the builds, the cases and the question of a qualification from its command line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mountproof.build import Build
from mountproof.cli import options
from mountproof.cli.session import Session
from mountproof.errors import BadInput
from mountproof.plan.matrix import Selection
from mountproof.plan.workload import workload_of
from mountproof.qualify import question as questions
from mountproof.qualify.model import Decisions, Question
from mountproof.runner.case import Case
from mountproof.runner.cases import target_of
from mountproof.scenario.load import SITE_PROFILE, Loaded, catalogue
from mountproof.site.folder import Manifest, read_site
from mountproof.site.validation import Validated, validate


@dataclass(frozen=True)
class Asked:
    question: Question
    cases: Sequence[Case]
    candidate: Build
    upgrades: Selection


def profile_of(site: Path) -> Path:
    if not (site / SITE_PROFILE).is_file():
        raise BadInput(f"{site}: this is no site, since it has no {SITE_PROFILE}; make one with `mountproof import`")
    return site / SITE_PROFILE


def scenarios_of(names: Sequence[str], tags: Sequence[str], profile: Path | None, site: Path | None) -> list[Loaded]:
    own_folder = site / "scenarios" if site and any((site / "scenarios").glob("*.y*ml")) else None
    loaded = options.load(names, tags, profile, beside=own_folder)
    for name, count in Counter(each.scenario.name for each in loaded).items():
        if count > 1:
            raise BadInput(f"{count} scenarios are called `{name}`, and results are compared by name; rename one")
    return loaded


def ask(
    session: Session,
    loaded: Sequence[Loaded],
    candidate: str,
    origins: Sequence[str],
    *,
    profile: Path | None,
    site: Path | None,
    teardown: bool,
    decisions: Decisions,
) -> Asked:
    imported, changes = read_site(site) if site else (Manifest(), [])
    new = session.build(candidate)
    old = _origins(session, new, origins)
    untried = [] if origins else questions.missing_minors(new.version, [build.version for build in old])
    for minor in untried:
        session.display.note(f"warning: no release of {minor} can be had, so the upgrade from it is not tried")
    upgrades = Selection(paths=tuple((target_of(origin), target_of(new)) for origin in old))
    selection = questions.selection_for(target_of(new), list(map(target_of, old)))
    cases = session.cases(loaded, selection, profile, teardown=teardown)
    cases += session.cases(questions.acl_twins(loaded), selection, profile, teardown=teardown, acl=True)
    twins = _with_the_other_method(session.cases(questions.method_twins(loaded), upgrades, profile, teardown=teardown))
    own = [each.scenario for each in loaded if each.own]
    others = {case.plan.scenario.name for case in twins}
    planned = [(case.dir, case.plan, case.builds) for case in (*cases, *twins)]
    question = questions.make_question(
        new, old, planned, profile, own={each.name for each in own} | others, alternatives=others, untried=untried
    )
    context = {
        "decisions": decisions,
        "not_chosen": tuple(sorted(catalogue().keys() - {each.scenario.name for each in loaded})),
        "workloads": tuple(each for each in (imported.workload, *map(workload_of, own)) if each.uses),
        "import_changes": tuple(changes),
        "not_imported": imported.not_imported or (),
        **(validate(site, imported, new, old) if site and imported.files else Validated())._asdict(),
    }
    return Asked(question.model_copy(update=context), [*cases, *twins], new, upgrades)


def _with_the_other_method(twins: Sequence[Case]) -> list[Case]:
    """Leave out the twins that the planner upgrades in place after all."""
    return [case for case in twins if questions.method_of(case.plan) == case.plan.scenario.cluster.upgrade]


def _origins(session: Session, candidate: Build, named: Sequence[str]) -> list[Build]:
    specs = named or questions.default_origins(candidate.version, session.releases.available())
    if not specs:
        raise BadInput(
            f"no release before {candidate.version} and within Nomad's supported skew can be had; name one with --from"
        )
    builds = {(build.sha256, build.version): build for build in map(session.build, specs)}
    for build in builds.values():
        if build.sha256 == candidate.sha256:
            raise BadInput(f"--from {build.spec} is the candidate's own binary, so there is nothing to compare")
    return list(builds.values())
