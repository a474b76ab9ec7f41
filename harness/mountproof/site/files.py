"""Finds the jobs, volumes and agent configuration among a site's files."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal, get_args

from mountproof.errors import BadInput
from mountproof.plan.site_files import NotImported
from mountproof.scenario.agent_config import require_settings, setting_in
from mountproof.scenario.document import read_text
from mountproof.scenario.outline import HclNode, outline
from mountproof.scenario.vocabulary import Role
from mountproof.site.folder import is_site
from mountproof.site.found import AgentFile, Found, Item, Json
from mountproof.site.parser import Parser
from mountproof.site.removals import OF_AGENTS, OF_JOBS, hcl_1, removed_settings

_Kind = Literal["job", "json job", "volume", "host volume", "agent", "settings"]
"""`settings` may be a part of an agent's configuration, or something else with the same keys, such as Consul's."""

_SUFFIXES = (".nomad", ".hcl", ".json", ".conf", ".job", ".volume", ".vol", ".csi")
_TEMPLATES = (".tpl", ".tmpl", ".tftpl", ".j2")
_SETTINGS = {
    *("acl", "addresses", "advertise", "audit", "autopilot", "bind_addr", "consul", "data_dir", "datacenter"),
    *("enable_debug", "http_api_response_headers", "keyring", "leave_on_interrupt", "leave_on_terminate", "limits"),
    *("log_level", "plugin", "plugin_dir", "ports", "region", "rpc", "telemetry", "tls", "ui", "vault"),
}
_LOADED_FROM_A_FOLDER = (".hcl", ".json")
_TERRAFORM = re.compile(r'"nomad_(job|(csi_|external_)?volume(_registration)?)"')
_NOT_OURS = "it is no job, volume or agent configuration"


@dataclass(frozen=True)
class _File:
    path: Path
    text: str
    kind: _Kind


def read_files(paths: Sequence[Path], parser: Parser, found: Found) -> None:
    files = list(_as_nomad_loads(list(_classified(paths, found)), paths, found))

    def parse(file: _File) -> Json | BadInput:
        try:
            if file.kind in ("agent", "settings"):
                parser.check_agent(file.path, file.text)
                require_settings(file.path, file.text)
                return {}
            if file.kind in ("volume", "host volume"):
                return parser.volume(file.path, file.text, is_host=file.kind == "host volume")
            return {"job": parser.hcl_job, "json job": parser.json_job}[file.kind](file.path, file.text)
        except BadInput as error:
            return error

    with (
        parser.expecting(sum(each.kind == "job" for each in files)),
        ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool,
    ):
        parsed = list(pool.map(parse, files))
    agents = defaultdict(list)
    for file in (each for each in files if each.kind == "agent"):
        agents[file.path.parent].append(file)
    for file, result in zip(files, parsed, strict=True):
        origin, beside = str(file.path), agents[file.path.parent]
        if file.kind == "settings" and file.path not in paths and (isinstance(result, BadInput) or not beside):
            found.passed_over.append(f"{file.path}: {_NOT_OURS}" + (f" ({result})" if beside else ""))
        elif isinstance(result, BadInput):
            found.not_imported.append(NotImported.of_file(file.path, str(result), job_name(file.text)))
        elif file.kind in ("volume", "host volume"):
            (found.volumes if file.kind == "volume" else found.host_volumes).append(Item(origin, result))
        elif file.kind == "job" or file.kind == "json job":
            found.jobs.append(Item(origin, result))
            found.removals += removed_settings(origin, f"{file.text}\n", OF_JOBS)
            if file.path in parser.read_as_hcl_1:
                found.removals.append(hcl_1(origin))
            else:
                found.sources[file.path] = file.kind
        else:
            found.agents.append(AgentFile(origin, file.text, _roles([file]) or _roles(beside) or get_args(Role)))
            found.removals += removed_settings(origin, f"{file.text}\n", OF_AGENTS)
            found.sources[file.path] = "agent"


def _as_nomad_loads(files: Sequence[_File], given: Sequence[Path], found: Found) -> Iterator[_File]:
    """Of a configuration folder, an agent loads only the `.hcl` and `.json` files, and none in the folders inside."""
    loaded = {each.path.parent for each in files if each.kind == "agent" and each.path.suffix in _LOADED_FROM_A_FOLDER}
    for file in files:
        is_found = file.path not in given and (
            file.kind == "agent" or (file.kind == "settings" and file.path.parent in loaded)
        )
        below = takewhile(lambda folder: folder not in given, file.path.parents) if is_found else ()
        if outer := next((each.parent for each in below if each.parent in loaded), None):
            reason = f"an agent ignores the folders inside {outer}; if another agent reads this one, name it too"
            found.passed_over.append(f"{file.path}: {reason}")
        elif is_found and file.path.parent in loaded and file.path.suffix not in _LOADED_FROM_A_FOLDER:
            found.passed_over.append(f"{file.path}: of a folder, an agent reads only the .hcl and .json files")
        else:
            yield file


def job_name(text: str) -> str | None:
    root = outline(text)
    job = root.first("job") or root.first("Job") or root
    return next(iter(job.labels), None) or job.get("ID")


def _roles(files: Sequence[_File]) -> tuple[str, ...]:
    return tuple(role for role in get_args(Role) if any(setting_in([each.text], f"{role}.enabled") for each in files))


def _classified(paths: Sequence[Path], found: Found) -> Iterator[_File]:
    """A file with several links to it is taken once, but for settings that the agents of several folders share."""
    seen: set[Path] = set()
    taken: set[Path] = set()
    for path in (each for given in paths for each in _files_at(given, found, seen)):
        suffix = path.suffix.lower()
        if path not in paths and suffix not in (*_SUFFIXES, ".tf"):
            reason = "it is a template; import what it renders, or use --live" if suffix in _TEMPLATES else _NOT_OURS
            found.passed_over.append(f"{path}: {reason}")
            continue
        try:
            text = read_text(path)
            kind = _kind_of(path, text)
        except BadInput as error:
            if suffix == ".tf" or (suffix == ".json" and _is_other(path)):
                found.passed_over.append(str(error))
            else:
                found.not_imported.append(NotImported.of_file(path, str(error)))
            continue
        if kind:
            if kind in ("agent", "settings") or path.resolve() not in taken:
                yield _File(path, text, kind)
            taken.add(path.resolve())
        elif _TERRAFORM.search(text):
            found.passed_over.append(
                f"{path}: Terraform declares jobs or volumes here; read them from the cluster with --live"
            )
        else:
            found.passed_over.append(f"{path}: {_NOT_OURS}")


def _is_other(path: Path) -> bool:
    """Whether a JSON file that could not be read shows no sign of being Nomad's."""
    with suppress(OSError), path.open("rb") as file:
        start = file.read(1 << 16).lower()
        return not any(word in start for word in (b'"job"', b'"taskgroups"', b'"plugin_id"', b'"bootstrap_expect"'))
    return False


def _files_at(path: Path, found: Found, seen: set[Path], *, is_given: bool = True) -> Iterator[Path]:
    """Links are followed, and each folder is entered once. Its files come in the order in which Nomad loads them."""
    if is_given and not path.exists():
        raise BadInput(f"{path}: there is no such file or folder")
    try:
        real = path.resolve(strict=True)
        if (real := real if real.is_dir() else path.parent.resolve() / path.name) in seen:
            return
        seen.add(real)
        entries = sorted(path.iterdir(), key=lambda each: (each.is_dir(), each.name)) if path.is_dir() else None
    except (OSError, RuntimeError) as error:
        reason = f"{path}: can't be read: {getattr(error, 'strerror', 'its links form a loop')}"
        if path.is_dir() or path.suffix.lower() in _SUFFIXES:
            found.not_imported.append(NotImported.of_file(path, reason))
        else:
            found.passed_over.append(reason)
        return
    if entries is None:
        yield from [path] if is_given or path.is_file() else []
    elif is_site(path):
        found.passed_over.append(f"{path}: an earlier import wrote it")
    else:
        for each in entries:
            is_loaded = each.suffix in _LOADED_FROM_A_FOLDER and not each.name.startswith(".#")
            if is_loaded or not each.name.startswith("."):
                yield from _files_at(each, found, seen, is_given=False)


def _kind_of(path: Path, text: str) -> _Kind | None:
    if text.lstrip().startswith("{") and path.suffix.lower() == ".json":
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            raise BadInput(f"{path}:{error.lineno}: this is not JSON: {error.msg}") from None
        except RecursionError:
            return None
    if path.name.lower().endswith((".tf", ".tf.json")):
        return None
    root = outline(text)
    names = {entry.name.lower(): entry for entry in root.entries}
    if "taskgroups" in names or ("job" in names and _has(names["job"], "taskgroups")):
        return "json job"
    if "job" in names and names["job"].value is None:
        return "job"
    if _value_of(root, "type") in ("csi", "host"):
        return "volume" if _value_of(root, "type") == "csi" else "host volume"
    if any(role in names and names[role].entries for role in get_args(Role)):
        return "agent"
    if names.keys() & _SETTINGS:
        is_nomads = "nomad" in (path.parent.name + path.name).lower() or any(each.labels for each in root.all("plugin"))
        return "agent" if is_nomads and len(names.keys() & _SETTINGS) > 1 and "data_dir" in names else "settings"
    # A job with a typo in its first word is for Nomad to refuse. Namespaces and node pools have such file names too.
    has_a_job = any(each.name.lower() in ("job", "group", "task") for each in root.walk())
    return "job" if has_a_job and path.name.lower().endswith((".nomad", ".nomad.hcl")) else None


def _value_of(block: HclNode, name: str) -> str:
    return next(((each.value or "").lower() for each in block.entries if each.name.lower() == name), "")


def _has(block: HclNode, name: str) -> bool:
    return any(entry.name.lower() == name for entry in block.entries)
