"""Makes a site's profile from its agents' configuration."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple, get_args

import yaml

from mountproof.scenario.agent_config import Override, is_unset, merged, setting_in, switches
from mountproof.scenario.agent_settings import Setting, read_settings, settings_text, walk
from mountproof.scenario.harmless import STAND_IN, is_harmless
from mountproof.scenario.load import SITE_PROFILE
from mountproof.scenario.setup import FORMAT
from mountproof.scenario.vocabulary import Role
from mountproof.site.found import AgentFile
from mountproof.site.names import plain_id, unused

_MOST_SERVERS = 3


class SiteProfile(NamedTuple):
    files: dict[str, str]
    changes: list[str]


def site_profile(agents: Sequence[AgentFile]) -> SiteProfile:
    """The files of each role are laid over each other in turn, as Nomad does with those of one folder."""
    files, changes, config, taken = dict[str, str](), list[str](), dict[str, list[str]](), set[str]()
    for role in get_args(Role):
        kept: dict[str, str] = {}
        for agent in (each for each in agents if role in each.roles):
            text, overrides = merged(agent.text, role, is_file=True)
            text, unsafe = _without_secrets(agent.text, text)
            overrides = sorted([*overrides, *unsafe])
            if not agent.is_inferred:
                changes += (f"{agent.origin}:{each.line}: {each}" for each in overrides)
            if text and text not in kept:
                stem = "cluster" if agent.is_inferred else plain_id(PurePath(agent.origin).stem)
                path = f"agents/{unused(f'{role}/{stem}', taken)}.hcl"
                kept[text], files[path] = agent.origin, text
                config.setdefault(role, []).append(path)
        changes += _conflicts(kept, role)
    texts = [agent.text for agent in agents]
    cluster: dict[str, Any] = dict(switches(texts))
    if (expected := setting_in(texts, "server.bootstrap_expect") or "").isdecimal() and int(expected) > 1:
        cluster["servers"] = min(int(expected), _MOST_SERVERS)
        if int(expected) > _MOST_SERVERS:
            changes.append(f"the profile has {_MOST_SERVERS} servers, and not {expected}")
    clients = [agent.text for agent in agents if "client" in agent.roles]
    if any(path == "client.drain_on_shutdown" for text in clients for path, _ in walk(read_settings(text))):
        if any(setting_in(clients, key) for key in ("leave_on_terminate", "leave_on_interrupt")):
            cluster["upgrade"] = "drain"
        else:
            changes.append(
                "the clients are upgraded in place, since a signal sets off `drain_on_shutdown` only with "
                "`leave_on_terminate` or `leave_on_interrupt`"
            )
    profile = {"format": FORMAT, "cluster": cluster | ({"config": config} if config else {})}
    files[SITE_PROFILE] = yaml.safe_dump(profile, sort_keys=False)
    return SiteProfile(files, list(dict.fromkeys(changes)))


def _without_secrets(original: str, text: str) -> tuple[str, list[Override]]:
    """A key of the user's own gets a stand-in. One of Nomad's is set aside, since Nomad might refuse a stand-in."""
    lines, changed = {path: each.line for path, each in walk(read_settings(original))}, []

    def kept(block: Sequence[Setting], above: str) -> Iterator[Setting]:
        for setting in block:
            path = above + ".".join(setting.keys)
            if is_harmless(path, setting):
                yield replace(setting, children=tuple(kept(setting.children, f"{path}.")))
                continue
            changed.append(Override(lines[path], path, "it may hold a secret", has_stand_in=setting.is_free_form))
            if setting.is_free_form:
                yield replace(setting, source=json.dumps([STAND_IN] if setting.is_list else STAND_IN))

    return settings_text(tuple(kept(read_settings(text), ""))), changed


def _conflicts(origins: dict[str, str], role: str) -> list[str]:
    """`origins` maps each text to where it is from."""
    values: dict[str, tuple[str, str]] = {}
    found = []
    for text, origin in origins.items():
        given = ((path, each) for path, each in walk(read_settings(text)) if not is_unset(each))
        for path, source in ((path, each.source or "") for path, each in given):
            if path in values and values[path][0] != source:
                found.append(f"{values[path][1]}: every {role} gets the `{path}` of {origin} instead")
            values[path] = source, origin
    return found
