"""Reads what the servers of a real cluster believe, with nothing but GETs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

from mountproof.errors import BadInput, HarnessError
from mountproof.history.records import JobSubmitted
from mountproof.history.views import Alloc, HostVolume, MountSpec, Node, NomadView, Volume
from mountproof.nomad.host_volumes import host_volume, node_volumes
from mountproof.nomad.job_specs import job_record
from mountproof.nomad.reader import alloc_from, volume_from
from mountproof.scenario.fields import split_name
from mountproof.scenario.vocabulary import DYNAMIC_SINCE
from mountproof.site.api import ACLS_DISABLED, Forbidden, SiteApi
from mountproof.versions import parse_version

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int], None]
"""Is told what is being read, how much of it is done, and how much there is."""

CONNECTIONS = 8
_Json = dict[str, Any]


def each_of(items: Sequence[T], read: Callable[[T], R], what: str, progress: Progress, at_once: int) -> Iterator[R]:
    pool = ThreadPoolExecutor(at_once)
    try:
        for done, result in enumerate(pool.map(read, items), 1):
            progress(what, done, len(items))
            yield result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Client(NamedTuple):
    name: str
    """Nomad lets clients share a name. All but one of those have the start of their ID after it."""
    nomad_name: str
    address: str
    version: str
    node: Node


@dataclass
class Listing:
    """What the servers said at one look. It has only the namespaces of which the token can read everything."""

    view: NomadView
    namespaces: set[str]
    sees_all: bool
    allocs: dict[str, Alloc] = field(init=False)

    def __post_init__(self) -> None:
        self.allocs = {each.id: each for each in self.view.allocs}


class Servers:
    def __init__(self, api: SiteApi, region: str | None, progress: Progress) -> None:
        self._api, self._progress, self.address = api, progress, api.address
        self.unread: dict[str, str] = {}
        """What the token may not read, each with the reason."""
        self.clients: dict[str, Client] = {}
        """By their IDs."""
        self._volumes: dict[str, tuple[int, Volume]] = {}
        self._versions: dict[str, tuple[str, int, bool]] = {}
        """Which version of which job each allocation has. A job that is purged and run again counts from 0 again."""
        self._jobs: dict[tuple[str, int, bool], JobSubmitted] = {}
        self._hidden: set[str] = set()
        token: _Json = {}
        with suppress(Forbidden):
            token = api.get("/v1/acl/token/self") or {}
        self._sees_all = token.get("AccessorID") == ACLS_DISABLED or token.get("Type") == "management"
        try:
            members = api.get("/v1/agent/members")
            if not isinstance(members, dict) or "Members" not in members:
                raise HarnessError(f"{api.address} does not answer as Nomad does; check NOMAD_ADDR")
            self._read_clients()
        except Forbidden:
            if api.has_token and not token:
                raise BadInput(f"{api.address} does not know the token; set NOMAD_TOKEN to a valid one") from None
            who = "the token in NOMAD_TOKEN" if api.has_token else "a request with no token"
            raise HarnessError(
                f"{api.address} shows no client to {who}; set NOMAD_TOKEN to a token with the policy that "
                "`mountproof audit --help` gives"
            ) from None
        tags = [each["Tags"] for each in members["Members"] if each["Status"] != "left"]
        own = {each["build"] for each in tags if each["region"] == (region or members["ServerRegion"])}
        self.versions = sorted(own or {each["build"] for each in tags}, key=parse_version)
        self._plugins = self._staging_plugins()

    def read(self) -> Listing:
        """Claims come first: an allocation is older than its claim, so each claim's allocation is then listed."""
        namespaces: list[str] = []
        with suppress(Forbidden):
            namespaces = [each["Name"] for each in self._api.pages("/v1/namespaces")]
        if not namespaces:
            self.unread["the namespaces"] = "the token may read none"
        volumes = self._read_volumes(namespaces)
        dynamic = self._read_dynamic(namespaces) if parse_version(self.versions[0]).release >= DYNAMIC_SINCE else None
        stubs = self._lists(namespaces, "/v1/allocations", "read-job", task_states="false")
        self._read_clients()
        seen = {each for each in namespaces if _about(each) not in self.unread}
        stubs = sorted((each for each in stubs if each["Namespace"] in seen), key=lambda each: each["CreateIndex"])
        sees_all = self._sees_all and len(seen) == len(namespaces)
        if dynamic is not None:
            dynamic = {key: each for key, each in dynamic.items() if split_name(each.name)[0] in seen}
        view = NomadView(
            leader="",
            allocs=tuple(map(self._alloc, stubs)),
            volumes={name: each for name, each in volumes.items() if split_name(name)[0] in seen},
            host_volumes=dynamic,
            nodes={
                each.name: each.node if sees_all else _only(each.node, dynamic or ()) for each in self.clients.values()
            },
        )
        return Listing(view, seen, sees_all)

    def jobs_of(self, allocs: Iterable[Alloc]) -> Iterator[JobSubmitted]:
        """One record for each version of a job, which one of its allocations is asked for."""
        alike = defaultdict(list)
        for alloc in allocs:
            alike[self._versions[alloc.id]].append(alloc)
        new = [key for key in alike if key not in self._jobs]
        jobs = self._each(new, lambda key: self._job(alike[key]), "jobs")
        self._jobs |= {key: job for key, job in zip(new, jobs, strict=True) if job}
        for key, (first, *others) in alike.items():
            if key in self._jobs:
                yield self._jobs[key].model_copy(update={"alloc": first.id, "also": tuple(each.id for each in others)})

    def hidden_among(self, unlisted: Collection[str]) -> set[str]:
        """Nomad words its refusal in one way for an allocation that is gone, and in another for one that it hides."""

        def is_hidden(alloc: str) -> bool:
            with suppress(Forbidden):
                return self._api.why_absent(f"/v1/allocation/{alloc}") not in (None, "alloc not found")
            return True

        new = [each for each in unlisted if each not in self._hidden]
        answers = self._each(new, is_hidden, "allocations")
        self._hidden |= {each for each, hidden in zip(new, answers, strict=True) if hidden}
        return self._hidden

    def _each(self, items: Sequence[T], read: Callable[[T], R], what: str) -> Iterator[R]:
        return each_of(items, read, what, self._progress, CONNECTIONS)

    def _read_clients(self) -> None:
        """A client keeps the name that it is first given."""
        stubs = sorted(self._api.pages("/v1/nodes"), key=lambda each: (each["Status"] == "down", each["CreateIndex"]))
        names = {key: each.name for key, each in self.clients.items()}
        taken = Counter(names.values())
        self.clients = {}
        for stub in stubs:
            key, name = stub["ID"], stub["Name"]
            label = names.get(key) or (f"{name} ({key[:8]})" if taken[name] else name)
            taken[label] += 1
            node = Node(id=key, status=stub["Status"], draining=stub["Drain"], volumes=node_volumes(stub))
            self.clients[key] = Client(label, name, stub["Address"], stub["Version"], node)

    def _name_of(self, node_id: str) -> str:
        return self.clients[node_id].name if node_id in self.clients else node_id

    def _alloc(self, stub: _Json) -> Alloc:
        alloc = alloc_from(stub | {"NodeName": self._name_of(stub["NodeID"])}, {}, ())
        self._versions[alloc.id] = alloc.job, stub["JobVersion"], alloc.desired == "run"
        return alloc

    def _job(self, allocs: Sequence[Alloc]) -> JobSubmitted | None:
        """Mount flags and the paths of bind mounts may hold secrets, and no rule of an audit needs them."""
        for alloc in allocs:
            whole = self._api.get(f"/v1/allocation/{alloc.id}", namespace=split_name(alloc.job)[0])
            if whole and whole.get("Job"):
                job = job_record(whole["Job"])
                requests = tuple(each.model_copy(update={"mount_options": MountSpec()}) for each in job.requests)
                return job.model_copy(update={"requests": requests, "writes": False, "unwatched": ()})
        return None

    def _staging_plugins(self) -> dict[str, bool]:
        """Whether each plugin stages volumes. An instance that is not healthy claims no capability."""
        try:
            names = [each["ID"] for each in self._api.pages("/v1/plugins", type="csi")]
            plugins = [self._api.get(f"/v1/plugin/csi/{quote(each, safe='')}") or {} for each in names]
        except Forbidden:
            self.unread["the plugins"] = "the token has no plugin policy of read"
            return {}
        return {
            name: any((each.get("NodeInfo") or {}).get("RequiresNodeStageVolume") for each in healthy)
            for name, plugin in zip(names, plugins, strict=True)
            if (healthy := [each for each in (plugin.get("Nodes") or {}).values() if each.get("Healthy")])
        }

    def _lists(self, namespaces: Sequence[str], path: str, capability: str, **query: str) -> list[_Json]:
        """A list of all namespaces would leave out, without a word, those for which the token lacks the capability."""

        def read(namespace: str) -> list[_Json]:
            with suppress(Forbidden):
                return list(self._api.pages(path, namespace=namespace, **query))
            self.unread.setdefault(_about(namespace), f"the token lacks {capability} there")
            return []

        return [stub for stubs in self._each(namespaces, read, "namespaces") for stub in stubs]

    def _records(self, stubs: Sequence[_Json], prefix: str, capability: str) -> Iterator[_Json]:
        def read(stub: _Json) -> _Json | None:
            with suppress(Forbidden):
                record: _Json | None = self._api.get(
                    f"{prefix}/{quote(stub['ID'], safe='')}", namespace=stub["Namespace"]
                )
                return record
            self.unread.setdefault(_about(stub["Namespace"]), f"the token lacks {capability} there")
            return None

        return filter(None, self._each(stubs, read, "volumes"))

    def _read_volumes(self, namespaces: Sequence[str]) -> dict[str, Volume]:
        """A volume's name stands in for its external ID, which two volumes of a real cluster may rightly share."""
        stubs = {
            _full_name(each): each for each in self._lists(namespaces, "/v1/volumes", "csi-list-volume", type="csi")
        }
        known = {
            name: each for name, each in self._volumes.items() if stubs.get(name, {}).get("ModifyIndex") == each[0]
        }
        changed = [each for name, each in stubs.items() if name not in known]
        for record in self._records(changed, "/v1/volume/csi", "csi-read-volume"):
            name = _full_name(record)
            facts = {
                "external_id": name,
                "provider": record["Provider"],
                "stages": self._plugins.get(record["PluginID"]),
            }
            known[name] = stubs[name]["ModifyIndex"], volume_from(record).model_copy(update=facts)
        self._volumes = known
        return {name: known[name][1] for name in stubs if name in known}

    def _read_dynamic(self, namespaces: Sequence[str]) -> dict[str, HostVolume]:
        stubs, claims = self._lists(namespaces, "/v1/volumes", "host-volume-read", type="host"), defaultdict(list)
        for claim in self._lists(
            sorted({each["Namespace"] for each in stubs}), "/v1/volumes/claims", "host-volume-read"
        ):
            claims[claim["VolumeID"]].append(claim)
        return {
            each["ID"]: host_volume(each, self._name_of(each["NodeID"]), claims[each["ID"]])
            for each in self._records(stubs, "/v1/volume/host", "host-volume-read")
        }


def _about(namespace: str) -> str:
    return f"the namespace {namespace}"


def _full_name(record: _Json) -> str:
    return f"{record['Namespace']}/{record['ID']}"


def _only(node: Node, dynamic: Collection[str]) -> Node:
    """Leave out the dynamic volumes that may be another namespace's."""
    volumes = {name: each for name, each in node.volumes.items() if not each.id or each.id in dynamic}
    return node.model_copy(update={"volumes": volumes})
