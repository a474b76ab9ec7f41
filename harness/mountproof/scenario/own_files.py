"""Reads the HCL files that a scenario names, and takes from each what the plan and the checks need to know."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import SecretStr

from mountproof.errors import BadInput
from mountproof.scenario.agent_config import with_config
from mountproof.scenario.document import MAX_BYTES, Keys, read_text
from mountproof.scenario.fields import parse_duration, requested_volume, short_name, split_name, suggest
from mountproof.scenario.model import Scenario
from mountproof.scenario.outline import HclNode, csi_blocks, outline
from mountproof.scenario.own_plugin import located, located_command, located_image, outermost
from mountproof.scenario.setup import Job, OwnFile, Volume
from mountproof.scenario.steps.plugin import UpgradePlugin
from mountproof.scenario.vocabulary import ACCESS_MODES, MAX_COUNT, STAND_IN, SYSTEM_JOB_TYPES

Owner = TypeVar("Owner", Job, Volume)

_DRIVERS = ("exec", "raw_exec", "docker", STAND_IN)
_BY_BREADTH = list(ACCESS_MODES)


class _BadBlock(Exception):
    def __init__(self, entry: HclNode, message: str) -> None:
        super().__init__(f"{entry.line}: {message}")


class WithFiles(NamedTuple):
    scenario: Scenario
    problems: list[tuple[Keys, str]]
    warnings: list[tuple[Keys, str]]


def with_files(scenario: Scenario, folder: Path) -> WithFiles:
    """The scenario with the text of each file in it, and each problem with the keys that lead to it."""
    plugin, problems = located(scenario.plugin, folder)
    config = with_config(scenario.cluster, folder)
    problems += config.problems
    characters_left = MAX_BYTES

    def read(
        section: str,
        name: str,
        owner: Owner,
        allowed: set[str],
        facts: Callable[[str, HclNode, Scenario], dict[str, Any]],
    ) -> Owner:
        nonlocal characters_left
        if owner.file is None or characters_left < 0:
            return owner
        path, text = folder / owner.file.path, owner.file.text
        if text is None:
            for key in owner.model_fields_set - {"file", *allowed}:
                problems.append(((section, name, key), f"`{key}` can't go with `file`; put it in {path.name}"))
        try:
            text = _read(path) if text is None else text
            if (characters_left := characters_left - len(text)) < 0:
                raise BadInput(f"with {path}, the scenario's files are over the limit of {MAX_BYTES:,} characters")
            update = facts(name, outline(text), scenario)
        except (BadInput, _BadBlock) as error:
            where = f"{path}:" if isinstance(error, _BadBlock) else ""
            problems.append(((section, name, "file"), f"file: {where}{error}"))
            return owner
        update = {key: value for key, value in update.items() if key not in allowed & owner.model_fields_set}
        return owner.model_copy(update={**update, "file": OwnFile(path=owner.file.path, text=text)})

    volumes = {
        name: read("volumes", name, each, {"later", "access", "attachment", "shares"}, _volume)
        for name, each in scenario.volumes.items()
    }
    jobs = {name: read("jobs", name, each, {"count", "keeps_running"}, _job) for name, each in scenario.jobs.items()}
    update: dict[str, Any] = {"volumes": volumes, "jobs": jobs} | ({"plugin": plugin} if plugin.is_own else {})
    update |= _with_plugin_upgrades(scenario, folder, problems)
    if config.cluster is not scenario.cluster:
        update["cluster"] = config.cluster
    return WithFiles(scenario.model_copy(update=update), problems, config.warnings)


def _with_plugin_upgrades(scenario: Scenario, folder: Path, problems: list[tuple[Keys, str]]) -> dict[str, Any]:
    """The lists of steps that have an `upgrade_plugin` step, with absolute paths in it."""
    phases: dict[str, Any] = {}
    for phase, index, step in scenario.all_steps():
        if isinstance(step, UpgradePlugin):
            image, problem = located_image(step.image, folder) if step.image else (None, None)
            problems += [((phase, index, "image"), problem)] if problem else []
            in_image = image or scenario.plugin.in_docker
            command, files = (step.command, []) if in_image else located_command(step.command, folder)
            lent = outermost([*(os.path.normpath(folder.absolute() / each) for each in step.files), *files])
            steps = phases.get(phase, getattr(scenario, phase))
            located_step = step.model_copy(update={"image": image, "command": command, "files": lent})
            phases[phase] = (*steps[:index], located_step, *steps[index + 1 :])
    return phases


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            cause = "this is not a file" if path.exists() else "there is no such file"
            raise BadInput(f"{path}: {cause}; a path here starts at the scenario's folder")
    except OSError as error:
        raise BadInput(f"{path}: can't be read: {error.strerror}") from None
    text = read_text(path)
    if text.lstrip().startswith("{"):
        raise BadInput(f"{path}: this is JSON, and `file` takes HCL")
    return text


def _literal(value: str | None) -> str | None:
    """The value as it is written, or None if Nomad works it out from variables."""
    return None if value is None or "${" in value or value.startswith(("var.", "local.")) else value


def _require_name(name: str, block: HclNode, identifier: str | None, at: HclNode) -> None:
    namespace, wanted = split_name(name)
    theirs = f"{_literal(block.get('namespace')) or namespace}/{_literal(identifier) or wanted}"
    if theirs != name:
        raise _BadBlock(at, f"this is `{short_name(theirs)}`, and the scenario calls it `{short_name(name)}`")


def _volume(name: str, root: HclNode, scenario: Scenario) -> dict[str, Any]:
    if root.get("type") != "csi":
        raise _BadBlock(
            root.first("type") or root, 'a volume\'s file must say `type = "csi"`; for a host volume, give `host`'
        )
    _require_name(name, root, root.get("id"), root.first("id") or root)
    modes = [entry for capability in root.all("capability") for entry in capability.all("access_mode")]
    if not modes:
        raise _BadBlock(root, "a volume needs a `capability` block with an `access_mode`")
    for mode in modes:
        if mode.value not in _BY_BREADTH:
            raise _BadBlock(mode, f"`{mode.value}` is not an access mode; {suggest(mode.value or '', _BY_BREADTH)}")
    attachments = {capability.get("attachment_mode") for capability in root.all("capability")}
    return {
        "name": root.get("name"),
        "attachment": "block-device" if attachments == {"block-device"} else "file-system",
        "access": max((str(mode.value) for mode in modes), key=_BY_BREADTH.index),
        "secrets": {each.name: SecretStr(each.value or "") for block in root.all("secrets") for each in block.entries},
    }


def _job(name: str, root: HclNode, scenario: Scenario) -> dict[str, Any]:
    jobs = root.all("job")
    if len(jobs) != 1:
        raise _BadBlock(jobs[1] if jobs else root, f"there must be one `job` block, and there are {len(jobs)}")
    (job,) = jobs
    _require_name(name, job, job.get("id") or next(iter(job.labels), None), job)
    for variable in root.all("variable"):
        if not variable.first("default"):
            raise _BadBlock(variable, f"the variable `{''.join(variable.labels)}` needs a default")
    drivers = [entry for block in job.walk() if block.name == "task" for entry in block.all("driver")]
    for driver in drivers:
        if _literal(driver.value) not in (None, *_DRIVERS):
            raise _BadBlock(driver, f"the clients have no `{driver.value}` driver; they have {', '.join(_DRIVERS)}")
    for group in job.all("group"):
        for block in csi_blocks(group):
            _require_volume(name, block, scenario)
    counts = [group.get("count") or "1" for group in job.all("group")]
    count = sum(int(each) if each.isdecimal() and len(each) < 9 else 1 for each in counts) or 1
    named = {driver.value for driver in drivers}
    return {
        "count": min(
            count * (len(scenario.cluster.clients_for_jobs) if job.get("type") in SYSTEM_JOB_TYPES else 1),
            MAX_COUNT,
        ),
        "driver": "docker" if "docker" in named else None if STAND_IN in named else "exec",
        "shutdown_delay": sum(map(_seconds, (each for each in job.walk() if each.name == "shutdown_delay"))) or None,
    }


def _require_volume(job: str, block: HclNode, scenario: Scenario) -> None:
    if source := _literal(block.get("source")):
        volume = requested_volume(job, source, 0 if block.get("per_alloc") == "true" else None)
        if volume not in scenario.volumes:
            hint = suggest(short_name(volume), map(short_name, scenario.volumes))
            raise _BadBlock(block, f"the volume `{short_name(volume)}` is not defined under `volumes`; {hint}")


def _seconds(entry: HclNode) -> float:
    try:
        return parse_duration(entry.value)
    except ValueError:
        return 0
