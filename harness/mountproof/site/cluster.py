"""Finds the jobs, the volumes and the shape of a running cluster."""

import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import quote

from mountproof.errors import BadInput
from mountproof.scenario.agent_config import Location
from mountproof.site.api import ACLS_DISABLED, Forbidden, SiteApi
from mountproof.site.found import AgentFile, Found, Item, Json
from mountproof.site.host_volumes import host_requests
from mountproof.site.removals import OF_JOBS, removed_settings

_AT_ONCE = 4
_NEEDED = "list-jobs, read-job, csi-list-volume and csi-read-volume in each namespace"


def read_cluster(api: SiteApi, found: Found) -> None:
    if not isinstance(peers := api.get("/v1/status/peers"), list):
        raise BadInput(f"{api.address} does not answer as Nomad does; check NOMAD_ADDR")
    has_acl, sees_all, namespaces, jobs_before = True, False, [], len(found.jobs)
    with suppress(Forbidden):
        if not (token := api.get("/v1/acl/token/self") or {}):
            found.unseen.append("whether the cluster has ACLs, so the profile turns them on")
        has_acl = token.get("AccessorID") != ACLS_DISABLED
        sees_all = not has_acl or token.get("Type") == "management"
    with suppress(Forbidden):
        namespaces = [each["Name"] for each in api.pages("/v1/namespaces")]
    read = [(_read_jobs(api, each, found), _read_volumes(api, each, found)) for each in namespaces]
    if not any(jobs or volumes for jobs, volumes in read):
        who = "the token in NOMAD_TOKEN" if api.has_token else "a request with no token"
        raise BadInput(f"{api.address} shows no job or volume to {who}; set NOMAD_TOKEN to a token with {_NEEDED}")
    for namespace in dict.fromkeys(each.spec["Namespace"] for each in found.jobs if host_requests(each.spec)):
        _read_host_volumes(api, namespace, found)
    if not sees_all:
        found.unseen.append(f"any namespace besides {', '.join(namespaces)}, since Nomad hides the others from it")
    _read_plugins(api, found)
    region = next((each.spec["Region"] for each in found.jobs[jobs_before:]), Location.region)
    settings = {
        "region": region,
        "server": {"bootstrap_expect": len(peers)},
        **({"acl": {"enabled": True}} if has_acl else {}),
        **({"tls": {"http": True}} if api.has_tls else {}),
        **_where_clients_are(api, found),
    }
    found.agents.insert(0, AgentFile(api.address, json.dumps(settings), ("server", "client"), is_inferred=True))


def _read_jobs(api: SiteApi, namespace: str, found: Found) -> bool:
    try:
        stubs = list(api.pages("/v1/jobs", namespace=namespace))
    except Forbidden:
        found.unseen.append(f"the jobs of the namespace {namespace}, which needs list-jobs")
        return False
    names = []
    for stub in stubs:
        if stub.get("Stop"):
            found.passed_over.append(f"the job {namespace}/{stub['ID']}: it is stopped")
        elif not stub.get("ParentID"):
            names.append(stub["ID"])
    jobs = _each(api, "/v1/job", "job", namespace, names, "read-job", found)
    found.jobs += jobs
    found.removals += (each for job in jobs for each in removed_settings(job.origin, json.dumps(job.spec), OF_JOBS))
    return True


def _read_volumes(api: SiteApi, namespace: str, found: Found) -> bool:
    try:
        names = [stub["ID"] for stub in api.pages("/v1/volumes", type="csi", namespace=namespace)]
    except Forbidden:
        found.unseen.append(f"the volumes of the namespace {namespace}, which needs csi-list-volume")
        return False
    volumes = _each(api, "/v1/volume/csi", "volume", namespace, names, "csi-read-volume", found)
    # The API shows a volume with secrets as it shows one without, so each is taken to have some.
    found.volumes += [each._replace(may_have_secrets=True) for each in volumes]
    return True


def _read_host_volumes(api: SiteApi, namespace: str, found: Found) -> None:
    """A release before 1.10 answers that it has none."""
    try:
        stubs = list(api.pages("/v1/volumes", type="host", namespace=namespace))
    except Forbidden:
        found.unseen.append(f"the dynamic host volumes of the namespace {namespace}, which needs host-volume-read")
    else:
        found.host_volumes += [Item(f"the host volume {namespace}/{each['Name']}", each) for each in stubs]


def _read_plugins(api: SiteApi, found: Found) -> None:
    try:
        for name in sorted({each.spec.get("PluginID") or "" for each in found.volumes} - {""}):
            found.plugins[name] = api.get(f"/v1/plugin/csi/{quote(name, safe='')}") or {}
    except Forbidden:
        found.unseen.append("what the plugins can do, which needs a plugin policy of read")


def _each(
    api: SiteApi, prefix: str, noun: str, namespace: str, names: Sequence[str], capability: str, found: Found
) -> list[Item]:
    def get(name: str) -> Json | Forbidden | None:
        try:
            return dict(api.get(f"{prefix}/{quote(name, safe='')}", namespace=namespace) or {})
        except Forbidden as error:
            return error

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        answers = dict(zip(names, pool.map(get, names), strict=True))
    if hidden := [name for name, answer in answers.items() if isinstance(answer, Forbidden)]:
        found.unseen.append(
            f"these {noun}s of the namespace {namespace}, which needs {capability}: {', '.join(hidden)}"
        )
    return [
        Item(f"the {noun} {namespace}/{name}", answer)
        for name, answer in answers.items()
        if answer and isinstance(answer, dict)
    ]


def _where_clients_are(api: SiteApi, found: Found) -> Json:
    """The datacenter and node pool that most clients are in."""
    try:
        places = Counter((node["Datacenter"], node.get("NodePool")) for node in api.pages("/v1/nodes"))
    except Forbidden:
        found.unseen.append("the clients' datacenter and node pool, which needs a node policy of read")
        return {}
    for (datacenter, pool), _ in places.most_common(1):
        return {"datacenter": datacenter} | ({} if pool in (None, "", "default") else {"client": {"node_pool": pool}})
    return {}
