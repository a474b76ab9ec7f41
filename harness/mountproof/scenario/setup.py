"""What a scenario declares before its steps: the cluster, the plugin, the volumes and the jobs."""

import re
from collections import Counter
from collections.abc import Iterator
from ipaddress import IPv4Address
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    WithJsonSchema,
)

from mountproof.errors import BadInput
from mountproof.scenario.fields import (
    DistinctNames,
    Duration,
    Model,
    Name,
    OneOrMany,
    OrEmpty,
    Size,
    Text,
    Texts,
    Word,
    as_text,
    as_words,
    requested_volume,
    short_name,
    split_name,
    suggest,
    volume_id,
)
from mountproof.scenario.known_bugs import KnownBugs
from mountproof.scenario.outline import outline
from mountproof.scenario.ranges import Condition
from mountproof.scenario.references import Kind
from mountproof.scenario.vocabulary import (
    MAX_COUNT,
    SYSTEM_JOB_TYPES,
    Access,
    AccessMode,
    Attachment,
    Capability,
    HostAccess,
    HostKind,
    JobType,
    Layout,
    Method,
    Propagation,
    Role,
    access_mode,
)

FORMAT = 1

TaskDriver = Literal["exec", "docker"]
Capabilities = Annotated[tuple[Capability, ...], OneOrMany]
Pairs = Annotated[dict[Text, Text], OrEmpty]
Secrets = Annotated[dict[Text, Annotated[SecretStr, BeforeValidator(as_text)]], OrEmpty]


def _readable_format(number: int) -> int:
    if number > FORMAT:
        raise ValueError(f"this file is in format {number}, and this mountproof reads up to {FORMAT}; upgrade it")
    return number


Format = Annotated[int, Field(ge=1), AfterValidator(_readable_format)]


class ConfigFile(Model):
    file: Annotated[Text, Field(min_length=1)]
    """An agent's configuration file in HCL or JSON, relative to the file that names it."""


def text_or_file(value: Any) -> Any:
    """One word that ends as a file's name does is never HCL."""
    if isinstance(value, str) and re.fullmatch(r"[^\n={}#]+\.(hcl|json|conf)", value):
        return ConfigFile(file=value)
    return ConfigFile.model_validate(value) if isinstance(value, dict) else as_text(value)


_Configs = Annotated[tuple[Annotated[str | ConfigFile, BeforeValidator(text_or_file)], ...], OneOrMany]


class AgentConfig(Model):
    """Settings that are merged with the harness's own. Loading replaces each file by its text."""

    server: _Configs = ()
    client: _Configs = ()

    def texts(self, role: Role) -> list[str]:
        given: tuple[str | ConfigFile, ...] = getattr(self, role)
        for each in given:
            if isinstance(each, ConfigFile):
                raise BadInput(f"{each.file} has not been read: `file` needs a scenario that is loaded from a file")
        return [each for each in given if isinstance(each, str)]


def for_both_roles(value: Any) -> Any:
    is_shared = isinstance(value, str | list) or (isinstance(value, dict) and "file" in value)
    return {"server": value, "client": value} if is_shared else value


class ClusterSpec(Model):
    servers: int = Field(default=1, ge=1, le=7)
    clients: int = Field(default=1, ge=0, le=50)
    job_clients: int | None = Field(default=None, ge=1, le=50)
    """Jobs that name no `node`, and the plugin's controllers, run on this many clients, counted from `client-1`."""
    acl: bool = False
    tls: bool = False
    driver: TaskDriver = "exec"
    """The task driver of the jobs that name none."""
    upgrade: Method = "in-place"
    runbook: bool = False
    """The upgrade runs every command of `runbook.md`, its checks too."""
    restore: Literal["snapshot", "log"] = "snapshot"
    """A server that is started again restores a snapshot and the entries after it, or only replays its log."""
    config: Annotated[AgentConfig, BeforeValidator(for_both_roles)] = AgentConfig.model_construct()

    def names(self, role: Role) -> list[str]:
        count = self.servers if role == "server" else self.clients
        return [f"{role}-{number}" for number in range(1, count + 1)]

    @property
    def clients_for_jobs(self) -> list[str]:
        return self.names("client")[: self.job_clients]

    @property
    def nodes(self) -> list[str]:
        return self.names("server") + self.names("client")


def _route(text: str) -> str:
    match = re.fullmatch(r"([A-Za-z0-9][A-Za-z0-9.-]{0,252}):([0-9]{1,5})", text)
    if not match or not 0 < int(match[2]) < 2**16:
        raise ValueError(f"{text!r} is not a route; write a name or an IPv4 address and a port, as in nas.example:2049")
    if re.fullmatch(r"[0-9.]+", match[1]) and IPv4Address(match[1]).is_unspecified:
        raise ValueError(f"{match[1]} is no machine's address")
    if int(match[2]) in (4646, 4647, 4648):
        raise ValueError(f"the port {match[2]} is taken by the Nomad agent on each host")
    return f"{match[1].lower()}:{int(match[2])}"


class OwnFile(Model):
    """A file of the user's. A scenario gives its path, and loading adds its text, which a plan then carries."""

    path: Annotated[Text, Field(min_length=1)]
    text: str | None = None

    def contents(self) -> str:
        if self.text is None:
            raise BadInput(f"{self.path} has not been read: `file` needs a scenario that is loaded from a file")
        return self.text


def path_alone(value: Any) -> Any:
    return value if isinstance(value, dict | OwnFile) else {"path": value}


File = Annotated[OwnFile, BeforeValidator(path_alone)]


class OwnPlugin(Model):
    """The user's own CSI driver."""

    command: Annotated[tuple[Text, ...], BeforeValidator(as_words)] = ()
    """The command runs in place of the fake plugin, behind a recording proxy. It must listen on `CSI_ENDPOINT`."""
    image: Annotated[Text, Field(min_length=1)] | None = None
    """An archive that `docker save` wrote, or an image on your own engine. The driver runs in it, privileged."""
    args: Annotated[tuple[Text, ...], BeforeValidator(as_words)] | None = None
    """The arguments that follow the command, or the image's entrypoint."""
    jobs: Annotated[tuple[File, ...], OneOrMany] = ()
    """Your own plugin jobs, which give the image, the arguments, the environment and the layout."""
    devices: Annotated[tuple[Literal["loop", "fuse"], ...], OneOrMany] = ()
    """The devices that each client gets."""
    local: bool = False
    """The driver's volumes exist only on the node that made them, so scenarios with several clients are left out."""
    env: Secrets = Field(default={})
    """Variables that are added to the command's environment."""
    files: Texts = ()
    """Files and folders that the clients see read-only, at the same paths."""
    routes: Annotated[tuple[Annotated[Text, AfterValidator(_route)], ...], OneOrMany, Field(max_length=200)] = ()
    """Each `HOST:PORT` that the clients may reach over TCP."""
    parameters: Pairs = Field(default={})
    """Parameters that every volume gets. Where a volume sets the same key, the volume's value wins."""
    secrets: Secrets = Field(default={})
    """Secrets that every volume gets. Where a volume sets the same key, the volume's value wins."""

    @property
    def is_own(self) -> bool:
        return bool(self.command or self.image or self.jobs)

    @property
    def hidden(self) -> list[str]:
        """What must not show in the driver's output. Hiding all of `env` would blot out words such as `debug`."""
        env = [each for name, each in self.env.items() if re.search("(?i)secret|token|pass|key|cred|auth", name)]
        return [each.get_secret_value() for each in (*self.secrets.values(), *env)]


class SitePlugin(OwnPlugin):
    """The keys of `plugin` that a profile can set too."""

    strict: bool = False
    """The fake plugin refuses what a conforming CSI driver must refuse, with the codes that the specification gives."""
    runtime: Literal["raw_exec", "docker"] = "raw_exec"
    """The task driver of the plugin's jobs. With `docker` it runs in a privileged container, as any image does."""
    layout: Layout = "monolith"
    capabilities: Capabilities = get_args(Capability)

    @property
    def in_docker(self) -> bool:
        return self.runtime == "docker" or bool(self.image or self.jobs)


class Plugin(SitePlugin):
    only_layout: Layout | None = None
    """The one layout that your driver can run in. A profile's `layout` sets this."""
    controllers: int = Field(default=1, ge=1, le=50)
    """With the layout `split`, how many controllers run. Each runs on a client of its own."""
    start: Literal["sidecar", "task"] = "sidecar"
    """A sidecar is listening before Nomad first probes it. An ordinary task is slower, and Nomad supervises it."""
    stands_for: Texts = ()
    """The IDs of your own plugins, whose capabilities the fake one gets from a profile's `plugins`."""
    topology: Annotated[dict[Text, Pairs], OrEmpty] = Field(default={})
    volume_context: Pairs = Field(default={})
    volume_limit: int = Field(default=0, ge=0)
    read_only_attach: bool = True
    """Whether the controller has the capability PUBLISH_READONLY."""
    health_timeout: Duration | None = None
    needs: Capabilities = ()
    """The capabilities that a CSI driver must have for the scenario to mean anything, beyond what its steps show."""
    fake_only: bool = False
    """The scenario expects the fake plugin's own answers, such as its IDs and topology."""

    @property
    def types(self) -> tuple[str, ...]:
        """The type of each of the plugin's jobs. The last is the one that mounts."""
        return {"monolith": ("monolith",), "split": ("controller", "node"), "node-only": ("node",)}[self.layout]

    @property
    def lacks(self) -> tuple[Capability, ...]:
        """The capabilities of which Nomad can make no use. A driver of your own says so only once it runs."""
        usable = {*self.capabilities} - ({"controller-publish"} if self.layout == "node-only" else set())
        return tuple(each for each in get_args(Capability) if each not in usable)

    @property
    def attaches(self) -> bool:
        """Whether a controller attaches each volume to a node before the node mounts it."""
        return "controller-publish" not in self.lacks


class MountOptions(Model):
    fs_type: Text | None = None
    flags: Texts = ()


class Volume(Model):
    file: File | None = None
    """A volume specification in HCL, relative to the scenario, in place of the keys below."""
    host: HostKind | None = None
    """Makes it a host volume, and says how it comes about."""
    nodes: Texts = ()
    """The clients that each have a host volume of this name. By default, those on which jobs run."""
    access: Literal[Access, HostAccess] = "single-node-writer"
    other_access: Annotated[tuple[Literal[Access, HostAccess], ...], OneOrMany] = ()
    """Further access modes that the volume allows, for job files that ask for them."""
    attachment: Attachment = "file-system"
    name: Text | None = None
    """The name that the plugin is asked to give the volume. The default is unique across namespaces."""
    later: bool = False
    """The volume does not exist until a `create` or `register` step makes it."""
    shares: Name | None = None
    """Another volume, whose storage this one is registered on, on purpose."""
    capacity: Size = 2**30
    mount_options: MountOptions | None = None
    topology: Pairs = Field(default={})
    parameters: Pairs = Field(default={})
    context: Pairs = Field(default={})
    secrets: Secrets = Field(default={})

    @property
    def is_dynamic(self) -> bool:
        return self.host not in (None, "static")

    @property
    def mode(self) -> AccessMode:
        return access_mode(self.access, is_host=bool(self.host))

    @property
    def needs_its_modes_named(self) -> bool:
        """Whether a job must ask for them. Where Nomad has a default, a job relies on it, as most real ones do."""
        return not self.host or (self.is_dynamic and self.access != "single-node-writer")


def storage_name(name: str, volume: Volume) -> str:
    """The volume's name in `CreateVolume`. A namespace has no dot, so no two volumes get the same name."""
    return volume.name or name.replace("/", ".")


def _labelled(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    sources = [as_text(each) for each in (value if isinstance(value, list | tuple) else [value]) if each is not None]
    if not all(isinstance(source, str) for source in sources):
        raise ValueError("expected a list of volume IDs, or a mapping of block labels to volume IDs")
    for source, times in Counter(sources).items():
        if "/" in source:
            raise ValueError(f"name `{source}` by its ID alone: a job's volumes are looked up in the job's namespace")
        if times > 1:
            raise ValueError(f"`{source}` is listed twice")
    return {volume_id(source).replace("[", "-").rstrip("]"): source for source in sources}


class Update(Model):
    """How a new version of a job is rolled out. The keys are those of Nomad's `update` block."""

    max_parallel: int = Field(default=1, ge=1, le=MAX_COUNT)
    canary: int = Field(default=0, ge=0, le=MAX_COUNT)
    auto_promote: bool = False
    auto_revert: bool = False
    min_healthy_time: Duration = 1.0


class Disconnect(Model):
    """What becomes of a job on a client that the servers have lost. The keys are those of Nomad's block."""

    lost_after: Duration | None = None
    replace: bool = True
    stop_on_client_after: Duration | None = None
    reconcile: Literal["best_score", "keep_original", "keep_replacement", "longest_running"] | None = None


def update_by_name(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value not in ("rolling", "canary"):
        raise ValueError(f"`{value}` is no way to update a job; write `rolling`, `canary` or a mapping")
    return {"canary": int(value == "canary")}


class Job(Model):
    file: File | None = None
    """A job specification in HCL, relative to the scenario, in place of the keys below."""
    volumes: Annotated[
        dict[Word, Annotated[Text, AfterValidator(volume_id)]],
        BeforeValidator(_labelled),
        WithJsonSchema({"type": ["array", "object", "string"], "items": {"type": "string"}}),
    ] = Field(default={})
    """Volume IDs, or a mapping from the label of each `volume` block to its ID."""
    node: Text | None = None
    count: int = Field(default=1, ge=1, le=MAX_COUNT)
    read_only: bool = False
    per_alloc: bool = False
    sticky: bool = False
    """The job's requests for host volumes are sticky."""
    propagation: Propagation = "private"
    """The `propagation_mode` of its mounts."""
    disk: Literal["sticky", "migrate"] | None = None
    """What its ephemeral disk promises. The task then marks its own and its allocation's folder too."""
    shutdown_delay: Duration | None = None
    mount_options: MountOptions | None = None
    driver: TaskDriver | None = None
    type: JobType = "service"
    update: Annotated[Update | None, BeforeValidator(update_by_name)] = None
    """Without this, a new version replaces every allocation at once, with no deployment."""
    disconnect: Disconnect | None = None
    restarts: int | None = Field(default=None, ge=0, le=100)
    """How often a task that crashes is restarted, before its allocation fails and is rescheduled."""
    periodic: bool = False
    """The batch job runs only when a `force` step launches it."""
    parameterized: bool = False
    """The batch job runs only when a `dispatch` step launches it."""
    keeps_running: bool = False
    """The tasks of a batch job run until a `finish` step, and do not end as soon as they have written."""

    def launches(self, block: Literal["periodic", "parameterized"]) -> bool:
        if self.file is None or self.file.text is None:
            return self.file is not None or getattr(self, block)
        return any(job.first(block) for job in outline(self.file.text).all("job"))

    @property
    def launch(self) -> Literal["periodic", "parameterized"] | None:
        """The block by which the job launches others, and has no allocation of its own."""
        return "parameterized" if self.launches("parameterized") else "periodic" if self.launches("periodic") else None

    @property
    def may_complete(self) -> bool:
        """Whether this is a batch or sysbatch job, as far as can be told before Nomad has read it."""
        if self.file is None or self.file.text is None:
            return self.file is not None or self.type in ("batch", "sysbatch")
        job = outline(self.file.text).first("job")
        return job is not None and job.get("type") not in (None, "service", "system")


def _printable(text: str) -> str:
    if (
        not text.strip(". ")
        or len(text.partition("+")[0]) > 100
        or len(text) > 200
        or not text.isprintable()
        or "/" in text
        or "\\" in text
    ):
        raise ValueError(f"the name {text!r} must be up to 100 printable characters, with no slash")
    return text


class Setup(Model):
    """All of a scenario but its steps. This is what a step may know of the scenario that it stands in."""

    format: Format = FORMAT
    name: Annotated[Text, AfterValidator(_printable)] = "scenario"
    """The scenario's name, which by default is the name of its file."""
    description: Text = ""
    tags: Annotated[tuple[Word, ...], OneOrMany] = ()
    requires: Condition | None = None
    known_bugs: KnownBugs = ()
    cluster: ClusterSpec = ClusterSpec.model_construct()
    plugin: Plugin = Plugin.model_construct()
    volumes: Annotated[dict[Name, Volume], Field(max_length=1000), DistinctNames] = Field(default={})
    jobs: Annotated[dict[Name, Job], Field(max_length=1000), DistinctNames] = Field(default={})

    @property
    def namespaces(self) -> list[str]:
        return sorted({split_name(name)[0] for name in (*self.volumes, *self.jobs)})

    def why_undefined(self, kind: Kind, name: str) -> str | None:
        """The message for a name that the scenario does not define, or None if it does."""
        if kind in ("node", "client"):
            nodes = self.cluster.nodes if kind == "node" else self.cluster.names("client")
            return None if name in nodes else f"the cluster has no {kind} `{name}`; it has {', '.join(nodes)}"
        known = self.jobs.keys() if kind == "job" else self.volumes.keys()
        if name in known:
            return None
        hint = suggest(short_name(name), map(short_name, known))
        return f"the {kind} `{short_name(name)}` is not defined under `{kind}s`; {hint}"

    def undefined_volumes(self, job: str, count: int) -> Iterator[str]:
        """A message for each volume that this many allocations of the job would use, and that is not defined."""
        for source in self.jobs[job].volumes.values():
            for index in range(count if self.jobs[job].per_alloc else 1):
                if message := self.why_undefined("volume", self.volume_of(job, source, index)):
                    yield message
                    break

    def storage_owner(self, name: str) -> str:
        """The volume that this one shares its storage with, or else the volume itself."""
        return (name in self.volumes and self.volumes[name].shares) or name

    @property
    def csi_volumes(self) -> dict[str, Volume]:
        return {name: volume for name, volume in self.volumes.items() if not volume.host}

    def clients_with(self, volume: str) -> list[str]:
        """The clients that have one of the scenario's host volumes."""
        return list(self.volumes[volume].nodes) or self.cluster.clients_for_jobs

    @property
    def block_volumes(self) -> list[str]:
        return [name for name, volume in self.volumes.items() if volume.attachment == "block-device"]

    def count_of(self, job: str) -> int:
        """How many allocations the job has when it runs wherever it may."""
        declared = self.jobs[job]
        is_everywhere = declared.type in SYSTEM_JOB_TYPES and not declared.node
        return len(self.cluster.clients_for_jobs) if is_everywhere else declared.count

    def driver_of(self, job: str) -> TaskDriver:
        return self.jobs[job].driver or self.cluster.driver

    def volume_as_sent(self, name: str) -> Volume:
        """The volume with the CSI driver's parameters and secrets added to its own."""
        volume, plugin = self.volumes[name], self.plugin
        return volume.model_copy(
            update={"parameters": plugin.parameters | volume.parameters, "secrets": plugin.secrets | volume.secrets}
        )

    def volume_of(self, job: str, source: str, index: int = 0) -> str:
        """The full name of the volume that one allocation of a job means by `source`."""
        return requested_volume(job, source, index if self.jobs[job].per_alloc else None)
