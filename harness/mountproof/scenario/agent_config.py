"""Merges a site's agent configuration with the test cluster's. The site's settings win, but for those in `OWNED`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, get_args

from mountproof.errors import BadInput
from mountproof.scenario.agent_settings import NotSettings, Setting, read_settings, settings_text, walk
from mountproof.scenario.document import Keys, read_text
from mountproof.scenario.setup import AgentConfig, ClusterSpec, ConfigFile
from mountproof.scenario.vocabulary import Role


class Owned(NamedTuple):
    reason: str
    paths: str
    """The settings, as patterns with spaces between them."""
    only_in_files: bool = False
    """Text in a scenario is written for the test cluster and may set these. A file describes a real machine."""


OWNED = (
    Owned(
        "the test cluster chooses its own names and addresses",
        "name bind_addr addresses advertise ports client.network_interface client.preferred_address_family "
        "client.host_network.* client.no_host_uuid",
    ),
    Owned(
        "the test cluster joins its own nodes",
        "server.enabled client.enabled server.bootstrap_expect *.server_join server.retry_* server.start_join "
        "client.servers server.authoritative_region server.non_voting_server server.client_introduction",
    ),
    Owned(
        "the test cluster keeps its files on its own disks",
        "data_dir plugin_dir server.*_dir client.*_dir client.cni_path client.cgroup_parent server.license_path audit",
    ),
    Owned("the checks read the agent's log as text", "log_file log_json log_rotate_* enable_syslog syslog_facility"),
    Owned(
        "the test cluster makes its own certificates and keys",
        "tls server.encrypt acl.replication_token client.intro_token plugin.docker.config.tls",
    ),
    Owned(
        "the agents reach nothing outside the test cluster",
        "consul consul.* vault vault.* keyring.* sentinel reporting disable_update_check telemetry.*_address "
        "telemetry.circonus_* client.options.fingerprint.*list client.options.docker.* plugin.docker.config.auth "
        "plugin.docker.config.endpoint plugin.docker.config.logging",
    ),
    Owned(
        "the plugin and the tasks need their task drivers as the test cluster sets them",
        "client.options.driver.* plugin.raw_exec plugin.docker.config.gc.image",
    ),
    Owned(
        "a restart must leave the tasks running; `upgrade: drain` drains each client",
        "client.drain_on_shutdown",
        only_in_files=True,
    ),
    Owned(
        "it describes a real machine",
        "client.host_volume.* client.chroot_env client.reserved client.reservable_cores client.cpu_total_compute "
        "client.memory_total_mb client.disk_*_mb",
        only_in_files=True,
    ),
)
_TASK_DRIVERS = ("exec", "raw_exec", "docker")
_DOCKER = ("plugin", "docker")


class Override(NamedTuple):
    line: int
    path: str
    reason: str
    has_stand_in: bool = False

    def __str__(self) -> str:
        return f"`{self.path}` {'has a stand-in' if self.has_stand_in else 'is set aside'}: {self.reason}"


class Merged(NamedTuple):
    text: str
    overrides: Sequence[Override] = ()


def merged(text: str, role: Role, *, is_file: bool = False) -> Merged:
    """What an agent of this role gets of the text. A text that can't be read is left for Nomad to refuse."""
    try:
        settings = read_settings(text)
    except NotSettings:
        return Merged(text)
    overrides: list[Override] = []

    def kept(block: Sequence[Setting], above: str) -> Iterator[Setting]:
        for setting in block:
            path = above + ".".join(setting.keys)
            if reason := _why_owned(path, is_file):
                if path != f"{role}.enabled":
                    overrides.append(Override(setting.line, path, reason))
            elif (children := tuple(kept(setting.children, f"{path}."))) or not setting.children:
                yield replace(setting, children=children)

    others = ("client", "plugin") if role == "server" else ("server",)
    ours = tuple(kept([each for each in settings if each.keys[0] not in others], ""))
    return Merged(text if ours == settings and not is_file else settings_text(ours), overrides)


def with_docker_settings(text: str, ours: str) -> str:
    """Nomad takes the last `config` of a plugin whole, so a site's settings for Docker must repeat the harness's."""
    with suppress(NotSettings):
        settings, needed = read_settings(text), read_settings(ours)
        for plugin in (each for each in needed if each.keys == _DOCKER):
            laid_over = tuple(_laid_over(each, plugin) if each.keys == _DOCKER else each for each in settings)
            return text if laid_over == settings else settings_text(laid_over)
    return text


def _laid_over(below: Setting, above: Setting) -> Setting:
    if above.source is not None:
        return above
    left = {each.keys: each for each in above.children}
    children = [_laid_over(each, left.pop(each.keys)) if each.keys in left else each for each in below.children]
    return replace(below, children=(*children, *left.values()))


def _why_owned(path: str, is_file: bool) -> str | None:
    for owned in OWNED:
        if (is_file or not owned.only_in_files) and any(
            fnmatchcase(path.lower(), each) for each in owned.paths.split()
        ):
            return owned.reason
    if path.startswith("plugin.") and path.split(".")[1] not in _TASK_DRIVERS:
        return "the test cluster has no such plugin"
    return None


def setting_in(texts: Iterable[str], path: str) -> str | None:
    """The value that an agent with these files would have. As Nomad merges them, a later file can't unset it."""
    value = None
    for text in texts:
        with suppress(NotSettings):
            last = dict(walk(read_settings(text))).get(path)
            value = last.value if last and not is_unset(last) else value
    return value


def is_unset(setting: Setting) -> bool:
    return (setting.value or "").lower() in ("", "0", "f", "false")


@dataclass(frozen=True)
class Location:
    """Where Nomad takes the clients to be. Every job is sent there."""

    region: str = "global"
    datacenter: str = "dc1"
    node_pool: str = "default"

    def for_templates(self) -> dict[str, str]:
        """`placement` leaves the default node pool out, because releases before 1.6 know of none."""
        pool = "" if self.node_pool == Location.node_pool else f"\nnode_pool = {json.dumps(self.node_pool)}"
        return asdict(self) | {"placement": f"datacenters = [{json.dumps(self.datacenter)}]{pool}"}


def location_of(cluster: ClusterSpec) -> Location:
    servers, clients = cluster.config.texts("server"), cluster.config.texts("client")
    return Location(
        region=setting_in([*clients, *servers], "region") or Location.region,
        datacenter=setting_in(clients, "datacenter") or Location.datacenter,
        node_pool=setting_in(clients, "client.node_pool") or Location.node_pool,
    )


def switches(texts: Sequence[str]) -> dict[str, bool]:
    """The keys of `cluster` that these settings turn on, since the harness must do its part for ACLs and TLS."""
    paths = {"acl": ("acl.enabled",), "tls": ("tls.http", "tls.rpc")}
    return {key: True for key in paths if any(setting_in(texts, path) for path in paths[key])}


class LoadedConfig(NamedTuple):
    cluster: ClusterSpec
    problems: list[tuple[Keys, str]]
    warnings: list[tuple[Keys, str]]


def with_config(cluster: ClusterSpec, folder: Path) -> LoadedConfig:
    """The cluster with each file of its configuration read, and with only what the agents will get of each text."""
    loaded = LoadedConfig(cluster, [], [])
    written, kept = [], {}
    for role in get_args(Role):
        texts = []
        for index, given in enumerate(getattr(cluster.config, role)):
            keys, path = ("cluster", "config", role, index), isinstance(given, ConfigFile) and folder / given.file
            try:
                text = require_settings(path, read_text(path)) if path else given
            except BadInput as error:
                loaded.problems.append((keys, f"config: {error}"))
                continue
            result = merged(text, role, is_file=bool(path))
            written.append(text)
            texts.append(result.text)
            for each in result.overrides:
                loaded.warnings.append((keys, f"warning: {f'{path}:{each.line}: ' if path else ''}{each}"))
        if texts:
            kept[role] = tuple(texts)
    if not kept:
        return loaded
    return loaded._replace(cluster=cluster.model_copy(update={"config": AgentConfig(**kept), **switches(written)}))


def require_settings(path: Path, text: str) -> str:
    try:
        read_settings(text)
    except NotSettings as error:
        raise BadInput(f"{path}:{error.line}: this is neither HCL nor JSON: {error}") from None
    return text
