"""Finds the jobs, volumes and agent configuration among a site's files."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from mountproof.errors import BadInput
from mountproof.plan.workload import NotImported
from mountproof.scenario.agent_config import setting_in
from mountproof.scenario.document import read_text
from mountproof.scenario.load import SITE_MANIFEST
from mountproof.scenario.outline import HclNode, outline
from mountproof.scenario.vocabulary import Role
from mountproof.site.found import AgentFile, Found, Item, Json
from mountproof.site.parser import Parser

_Kind = Literal["job", "json job", "volume", "agent", "settings"]
"""`settings` may be a part of an agent's configuration, or something else with the same keys, such as Consul's."""

_SUFFIXES = (".nomad", ".hcl", ".json", ".conf", ".job", ".volume", ".vol", ".csi")
_TEMPLATES = (".tpl", ".tmpl", ".tftpl", ".j2")
_SETTINGS = {"acl", "consul", "data_dir", "datacenter", "limits", "log_level", "plugin", "region", "telemetry", "tls"}
_NOT_OURS = "it is no job, CSI volume or agent configuration"


@dataclass(frozen=True)
class _File:
    path: Path
    text: str
    kind: _Kind


def read_files(paths: Sequence[Path], parser: Parser, found: Found) -> None:
    files = list(_classified(paths, found))

    def parse(file: _File) -> Json | BadInput:
        try:
            if file.kind in ("agent", "settings"):
                parser.check_agent(file.path, file.text)
                return {}
            return {"job": parser.hcl_job, "json job": parser.json_job, "volume": parser.volume}[file.kind](
                file.path, file.text
            )
        except BadInput as error:
            return error

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        parsed = list(pool.map(parse, files))
    for file, result in zip(files, parsed, strict=True):
        beside = [each for each in files if each.kind == "agent" and each.path.parent == file.path.parent]
        if file.kind == "settings" and file.path not in paths and (isinstance(result, BadInput) or not beside):
            found.passed_over.append(f"{file.path}: {_NOT_OURS}")
        elif isinstance(result, BadInput):
            found.not_imported.append(NotImported.of_file(file.path, str(result), _job_name(file.text)))
        elif file.kind in ("agent", "settings"):
            found.agents.append(
                AgentFile(str(file.path), file.text, _roles([file]) or _roles(beside) or get_args(Role))
            )
        else:
            (found.volumes if file.kind == "volume" else found.jobs).append(Item(str(file.path), result))


def _job_name(text: str) -> str | None:
    root = outline(text)
    job = root.first("job") or root.first("Job") or root
    return next(iter(job.labels), None) or job.get("ID")


def _roles(files: Sequence[_File]) -> tuple[str, ...]:
    return tuple(
        role for role in get_args(Role) if any(setting_in([each.text], f"{role}.enabled") == "true" for each in files)
    )


def _classified(paths: Sequence[Path], found: Found) -> Iterator[_File]:
    for path in {each.resolve(): each for given in paths for each in _files_at(given, found)}.values():
        if path not in paths and path.suffix.lower() not in _SUFFIXES:
            is_template = path.suffix.lower() in _TEMPLATES
            reason = "it is a template; import what it renders, or use --live" if is_template else _NOT_OURS
            found.passed_over.append(f"{path}: {reason}")
            continue
        try:
            text = read_text(path)
            kind = _kind_of(path, text)
        except BadInput as error:
            if path.suffix == ".json" and _is_other(path):
                found.passed_over.append(str(error))
            else:
                found.not_imported.append(NotImported.of_file(path, str(error)))
            continue
        if kind:
            yield _File(path, text, kind)
        else:
            found.passed_over.append(f"{path}: {_NOT_OURS}")


def _is_other(path: Path) -> bool:
    """Whether a JSON file that could not be read shows no sign of being Nomad's."""
    with suppress(OSError), path.open("rb") as file:
        start = file.read(1 << 16).lower()
        return not any(word in start for word in (b'"job"', b'"taskgroups"', b'"plugin_id"', b'"bootstrap_expect"'))
    return False


def _files_at(path: Path, found: Found) -> Iterator[Path]:
    if not path.exists():
        raise BadInput(f"{path}: there is no such file or folder")
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path, onerror=lambda error: _note_unreadable(error, found)):
        is_earlier_import = SITE_MANIFEST in names
        folders[:] = [] if is_earlier_import else sorted(each for each in folders if not each.startswith("."))
        if not is_earlier_import:
            yield from (each for name in sorted(names) if (each := Path(folder, name)).is_file() and name[0] != ".")


def _note_unreadable(error: OSError, found: Found) -> None:
    if not isinstance(error, NotADirectoryError):
        reason = f"{error.filename}: can't be read: {error.strerror}"
        found.not_imported.append(NotImported.of_file(Path(error.filename), reason))


def _kind_of(path: Path, text: str) -> _Kind | None:
    if text.lstrip().startswith("{") and path.suffix == ".json":
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            raise BadInput(f"{path}:{error.lineno}: this is not JSON: {error.msg}") from None
        except RecursionError:
            return None
    root = outline(text)
    names = {entry.name.lower(): entry for entry in root.entries}
    if "taskgroups" in names or ("job" in names and _has(names["job"], "taskgroups")):
        return "json job"
    if "job" in names and names["job"].value is None:
        return "job"
    if (root.get("type") or "").lower() == "csi":
        return "volume"
    if any(role in names and names[role].entries for role in get_args(Role)):
        return "agent"
    if names.keys() & _SETTINGS:
        is_nomads = "nomad" in (path.parent.name + path.name).lower() or any(each.labels for each in root.all("plugin"))
        return "agent" if is_nomads and len(names.keys() & _SETTINGS) > 1 and "data_dir" in names else "settings"
    return "job" if path.name.endswith((".nomad", ".nomad.hcl")) and root.entries else None


def _has(block: HclNode, name: str) -> bool:
    return any(entry.name.lower() == name for entry in block.entries)
