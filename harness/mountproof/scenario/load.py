"""Finds and loads scenarios: the catalogue's by name, and the user's by path."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.scenario.bugs import catalogue_folder
from mountproof.scenario.document import Document
from mountproof.scenario.fields import suggest
from mountproof.scenario.lint import lint
from mountproof.scenario.model import Scenario
from mountproof.scenario.own_files import WithFiles, with_files
from mountproof.scenario.range_lint import range_problems, range_warnings
from mountproof.scenario.steps.nodes import Restart, Upgrade

SUFFIXES = (".yaml", ".yml")
SITE_PROFILE, SITE_MANIFEST = "profile.yaml", "import.json"
"""The files by which a folder that `mountproof import` wrote is known. Its profile is no scenario."""
_KNOWN_BY = {SITE_PROFILE: SITE_MANIFEST, "scenario.yaml": "history.jsonl"}


@dataclass(frozen=True)
class Loaded:
    scenario: Scenario
    argument: str
    """The argument that names the scenario on a command line."""
    warnings: tuple[str, ...] = ()
    """What is valid in the file and is probably a mistake, each with its file and line."""
    own: bool = False
    """Whether the scenario is the user's own, and not the catalogue's."""


def load_scenario(path: Path) -> Scenario:
    return scenario_from(Document.read(path), name=path.stem)


def _load(path: Path, argument: str) -> Loaded:
    document = Document.read(path)
    scenario, _, warnings = _checked(document, path.stem)
    warnings += [(keys, f"warning: {message}") for keys, message in range_warnings(scenario)]
    own = not path.resolve().is_relative_to(catalogue_folder().resolve())
    return Loaded(scenario, argument, tuple(document.located(warnings)), own)


def scenario_from(document: Document, *, name: str) -> Scenario:
    return _checked(document, name).scenario


def _checked(document: Document, name: str) -> WithFiles:
    loaded = with_files(document.validate(Scenario, name=name), Path(document.origin).parent)
    scenario, problems, _ = loaded
    problems += lint(scenario) + range_problems(scenario)
    if not scenario.steps and not scenario.is_upgrade:
        problems.append((("steps",), "the scenario has no steps, so it would prove nothing"))
    problems += _saved_state_problems(scenario)
    if problems:
        raise document.errors(problems)
    return loaded


def _saved_state_problems(scenario: Scenario) -> list[tuple[tuple[str, ...], str]]:
    """A client would run the jobs of the snapshot, and any other step could bring its secrets into the results."""
    cluster = scenario.cluster
    if scenario.saved_state is None:
        return [] if cluster.clients else [(("cluster", "clients"), "`clients` must be at least 1")]
    only_restarts = all(isinstance(step, Restart | Upgrade) for _, _, step in scenario.all_steps())
    if only_restarts and not (cluster.clients or cluster.acl or scenario.jobs or scenario.volumes):
        return []
    return [
        (("saved_state",), "this needs `clients: 0`, no ACLs, jobs or volumes, and only steps that restart or upgrade")
    ]


def is_ours(path: Path) -> bool:
    """Whether mountproof wrote this YAML file for another use, so that a search of its folder passes it over."""
    return path.name in _KNOWN_BY and (path.parent / _KNOWN_BY[path.name]).exists()


def _files_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not is_ours(path)
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def catalogue() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in _files_in(catalogue_folder())))


def site_scenarios(profile: Path | None) -> dict[str, Path]:
    """The scenarios of the site that this is the profile of, if it is one's, by name."""
    is_of_a_site = profile is not None and profile.name == SITE_PROFILE
    return {path.stem: path for path in _files_in(profile.parent / "scenarios")} if profile and is_of_a_site else {}


def _locate(argument: str, site: Mapping[str, Path]) -> Iterable[tuple[Path, str]]:
    path = Path(argument)
    known = {**catalogue(), **site} if path.name == argument and not path.is_file() else {}
    if argument in known:
        return [(known[argument], str(site.get(argument, argument)))]
    if path.is_dir():
        if files := _files_in(path):
            return [(file, str(file)) for file in files]
        raise BadInput(f"{argument}: this folder has no .yaml or .yml file")
    if path.exists():
        return [(path, argument)]
    if not known or path.suffix.lower() in SUFFIXES:
        raise BadInput(f"{argument}: there is no such file or folder")
    if tagged := [(file, name) for name, file in catalogue().items() if argument in _tags_in(file)]:
        return tagged
    raise BadInput(f"`{argument}` is neither a file nor in the catalogue; {suggest(argument, known)}")


def _tags_in(path: Path) -> Sequence[str]:
    return list(Document.read(path).data.get("tags", ()))


def find_scenarios(
    arguments: Sequence[str], tags: Sequence[str] = (), *, profile: Path | None = None, with_site: bool = False
) -> list[Loaded]:
    """No arguments stand for the whole catalogue. With a site's profile, an argument may name one of its scenarios.

    `with_site` adds all of the site's scenarios, unless some are named. The errors of all files are reported together.
    """
    site = site_scenarios(profile)
    located = [each for argument in arguments for each in _locate(argument, site)]
    if not arguments:
        located = [(path, name) for name, path in catalogue().items()]
    if with_site and not site.keys() & set(arguments):
        located += [(path, str(path)) for path in site.values()]
    loaded, errors = [], []
    for path, argument in {path.resolve(): (path, argument) for path, argument in located}.values():
        try:
            loaded.append(_load(path, argument))
        except BadInput as error:
            errors.append(str(error))
    if errors:
        raise BadInput("\n".join(errors))
    known = sorted({tag for each in loaded for tag in each.scenario.tags})
    for tag in tags:
        if tag not in known:
            raise BadInput(f"no scenario has the tag `{tag}`; {suggest(tag, known)}")
    return [each for each in loaded if not tags or set(tags) & set(each.scenario.tags)]
