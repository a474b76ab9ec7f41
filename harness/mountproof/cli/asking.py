"""Works out the builds, the cases and the question of a qualification from its command line."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mountproof.build import Build
from mountproof.cli import options
from mountproof.cli.session import Session
from mountproof.errors import BadInput
from mountproof.nomad.saved_state import check_snapshot
from mountproof.plan.matrix import Selection
from mountproof.plan.workload import workload_of
from mountproof.qualify import question as questions
from mountproof.qualify import saved_state
from mountproof.qualify.batches import batches, upgrades_to
from mountproof.qualify.model import Decisions, Question
from mountproof.runner.case import Case
from mountproof.runner.cases import target_of
from mountproof.scenario.load import SITE_PROFILE, Loaded, catalogue, site_scenarios
from mountproof.scenario.model import SavedState
from mountproof.scenario.profile import load_profile
from mountproof.site.folder import Manifest, read_site
from mountproof.site.validation import Validated, validate


@dataclass(frozen=True)
class Asked:
    question: Question
    cases: Sequence[Case]
    candidate: Build
    upgrades: Selection
    derived: set[str]
    """The folders of the cases whose scenario, as it runs, is in no file of the user's."""

    @property
    def an_origin(self) -> Selection:
        origin = self.upgrades.paths[-1][0]
        return Selection(paths=((origin, origin),))


def profile_of(site: Path) -> Path:
    if not (site / SITE_PROFILE).is_file():
        raise BadInput(f"{site}: this is no site, since it has no {SITE_PROFILE}; make one with `mountproof import`")
    return site / SITE_PROFILE


def scenarios_of(names: Sequence[str], tags: Sequence[str], profile: Path | None, site: Path | None) -> list[Loaded]:
    loaded = options.load(names, tags, profile, with_site=site is not None)
    for name, count in Counter(each.scenario.name for each in loaded).items():
        if count > 1:
            raise BadInput(f"{count} scenarios are called `{name}`, and results are compared by name; rename one")
    return loaded


def state_in(snapshot: Path) -> SavedState:
    check_snapshot(snapshot)
    with snapshot.open("rb") as file:
        return SavedState(path=str(snapshot.absolute()), sha256=hashlib.file_digest(file, "sha256").hexdigest())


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
    state: SavedState | None = None,
) -> Asked:
    imported, changes = read_site(site) if site else (Manifest(), [])
    new = session.build(candidate)
    old = _origins(session, new, origins)
    untried = [] if origins else questions.missing_minors(new.version, [build.version for build in old])
    for minor in untried:
        session.display.note(f"warning: no release of {minor} can be had, so the upgrade from it is not tried")
    targets = target_of(new), list(map(target_of, old))
    every: list[Case] = []
    derived, alternatives = set[str](), set[str]()
    for scenarios, selection, kind in batches(loaded, *targets, imported.facts if site else None, state):
        cases = session.cases(scenarios, selection, profile, teardown=teardown, acl=kind == "acl")
        if kind == "alternative":  # The planner may upgrade a twin in place after all.
            cases = [
                each for each in cases if questions.method_of(each.plan) in (None, each.plan.scenario.cluster.upgrade)
            ]
            alternatives |= {each.plan.scenario.name for each in cases}
        derived |= {each.dir for each in cases if kind in ("derived", "alternative")}
        every += cases
    own = [each for each in loaded if each.own]
    question = questions.make_question(
        new,
        old,
        [(case.dir, case.plan, case.builds) for case in every],
        profile,
        own={each.scenario.name for each in own} | alternatives | ({saved_state.NAME} if state else set()),
        alternatives=alternatives,
        untried=untried,
    )
    whole = imported.workload.under(load_profile(profile)) if site and profile else imported.workload
    offered = {*catalogue(), *(site_scenarios(profile) if site else ())}
    context = {
        "decisions": decisions,
        "site": imported.facts if site else None,
        "not_chosen": tuple(sorted(offered - {each.scenario.name for each in loaded})),
        "workloads": tuple(each for each in (whole, *(workload_of(each.scenario) for each in own)) if each.uses),
        "import_changes": tuple(changes),
        "not_imported": imported.not_imported or (),
        **(validate(site, imported, new, old) if site and imported.files else Validated())._asdict(),
    }
    return Asked(question.model_copy(update=context), every, new, upgrades_to(*targets), derived)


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
