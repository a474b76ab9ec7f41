"""A typed client of one agent's HTTP API. The state that the observer polls is read by `reader.py`."""

import logging
import time
from typing import Any, Literal
from uuid import UUID

from mountproof.errors import HarnessError
from mountproof.history.views import Alloc, Sample
from mountproof.nomad.jobs import ParsedJob, ScenarioJob
from mountproof.nomad.stand_in import REVISION
from mountproof.nomad.transport import Transport, Unanswered, object_path
from mountproof.nomad.volumes import secrets_of
from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.setup import Volume
from mountproof.scenario.vocabulary import PLUGIN_ID

_DRAIN_DEADLINE = 3600


class NomadClient:
    """Jobs and volumes are named as `NAMESPACE/ID`.

    A method that returns a `Sample` returns Nomad's refusal too, since a step may expect one. Any other method raises
    `Unanswered` for a refusal. Requests are logged, except for the questions that are asked over and over in a wait.
    """

    def __init__(self, transport: Transport, log: logging.Logger) -> None:
        self.transport = transport
        self._log = log

    def request(
        self, method: str, path: str, body: Any = None, *, listen: float | None = None, token: str | None = None
    ) -> Sample:
        """Send any request, such as that of an `api` step. `listen` is the seconds for which a stream is read."""
        name, began = self.transport.name, time.monotonic()
        self._log.info("asking %s: %s %s", name, method, path)
        answer = self.transport.request(method, path, body, listen=listen, token=token)
        cause = "" if answer.status == 200 else f": {answer.text}"
        seconds = time.monotonic() - began
        self._log.info("%s answered %s %s in %.2f s with %s%s", name, method, path, seconds, answer.status, cause)
        return answer

    def disconnect(self) -> None:
        self.transport.disconnect()

    # The cluster

    def ping(self) -> bool:
        """Return True if the agent answers at all, healthy or not, and raise `Unanswered` if it does not."""
        return bool(self.transport.get_all(["/v1/agent/health"]))

    def leader_address(self) -> str:
        """Return the IP address of the leader that this server knows of, which is empty if it knows of none."""
        return _without_port(self.transport.get_json("/v1/status/leader"))

    def voter_addresses(self) -> set[str]:
        peers = self.transport.get_json("/v1/operator/raft/configuration")["Servers"]
        return {_without_port(peer["Address"]) for peer in peers if peer["Voter"]}

    def can_sign_allocs(self) -> bool:
        """From 1.4 the servers sign each allocation, and need a key first. Older servers have no keyring."""
        answer = self.transport.request("GET", "/v1/operator/keyring/keys")
        return answer.status != 200 or "KeyID" in answer.text

    def root_key_ids(self) -> list[str]:
        answer = self.transport.request("GET", "/v1/operator/keyring/keys")
        return [str(UUID(each["KeyID"])) for each in self.transport.json_of(answer, "its keys", optional=True) or ()]

    def bootstrap_acl(self, secret: str | None) -> str:
        """Return the secret ID of the new management token, which is `secret` if one is given."""
        return str(self._call("POST", "/v1/acl/bootstrap", secret and {"BootstrapSecret": secret})["SecretID"])

    def create_token(self, name: str, policy: str) -> str:
        """Return the secret ID of a new token that has only this policy, which is stored under the same name."""
        self._call("POST", f"/v1/acl/policy/{name}", {"Name": name, "Rules": policy})
        return str(
            self._call("POST", "/v1/acl/token", {"Name": name, "Type": "client", "Policies": [name]})["SecretID"]
        )

    def knows_token(self, token: str) -> bool:
        """Whether this server's own state has the token, which a follower learns a moment after the leader."""
        return self.transport.request("GET", "/v1/acl/token/self?stale=true", token=token).status == 200

    def create_namespace(self, name: str) -> None:
        self._call("POST", f"/v1/namespace/{name}", {"Name": name})

    def delete_namespace(self, name: str) -> None:
        self._call("DELETE", f"/v1/namespace/{name}")

    def create_node_pool(self, name: str) -> None:
        self._call("PUT", "/v1/node/pools", {"Name": name})

    def take_raft_snapshot(self) -> None:
        """The server keeps the snapshot that it sends. Only a stale request is not passed on to the leader."""
        answer = self.request("GET", "/v1/operator/snapshot?stale=true")
        if answer.status != 200:
            raise Unanswered(f"{self.transport.name} could not take a snapshot: {answer.text[:300]}")

    def collect_garbage(self) -> Sample:
        return self.request("PUT", "/v1/system/gc")

    # Nodes

    def is_node_ready(self, name: str) -> bool:
        return any(node["Name"] == name and node["Status"] == "ready" for node in self.transport.get_json("/v1/nodes"))

    def drain_node(self, node_id: str, deadline: float | None, *, ignore_system_jobs: bool) -> Sample:
        """With no time at all, the drain is forced. Nomad writes that as a negative deadline."""
        seconds = _DRAIN_DEADLINE if deadline is None else deadline or -1
        spec = {"Deadline": round(seconds * 10**9), "IgnoreSystemJobs": ignore_system_jobs}
        return self.request("POST", f"/v1/node/{node_id}/drain", {"DrainSpec": spec})

    def purge_node(self, node_id: str) -> Sample:
        return self.request("POST", f"/v1/node/{node_id}/purge")

    # Jobs and allocations

    def parse_job(self, hcl: str) -> ParsedJob:
        return ParsedJob(self._parse(hcl))

    def parse_scenario_job(self, scenario: Scenario, name: str, hcl: str) -> ScenarioJob:
        """Parse one of a scenario's jobs, whether it is generated or comes from the user's own file."""
        try:
            return ScenarioJob(self._parse(hcl), scenario, name)
        except Unanswered as error:
            file = scenario.jobs[name].file
            raise HarnessError(f"{file.path if file else name}: {error}") from None

    def register_job(self, job: ParsedJob) -> Sample:
        return self.request("POST", f"/v1/jobs?namespace={job.spec['Namespace']}", {"Job": job.spec})

    def stop_job(self, job: str, *, purge: bool) -> Sample:
        return self.request("DELETE", object_path("/v1/job", job, purge=str(purge).lower()))

    def scale_job(self, job: str, group: str, count: int) -> Sample:
        return self.request("POST", object_path("/v1/job", job, "/scale"), {"Count": count, "Target": {"Group": group}})

    def is_deploying(self, job: str) -> bool:
        return self._latest_deployment(job).get("Status") in ("initializing", "pending", "running")

    def settle_deployment(self, job: str, how: Literal["promote", "fail"]) -> Sample:
        if not (latest := self._latest_deployment(job)):
            return Sample(status=404, text=f"{job} has no deployment")
        path = f"/v1/deployment/{how}/{latest['ID']}?namespace={latest['Namespace']}"
        return self.request("POST", path, {"DeploymentID": latest["ID"], "All": True})

    def revert_job(self, job: str, revision: int) -> Sample:
        """Go back to the latest of Nomad's versions of the job that a step submitted as this revision."""
        for version in self.transport.get_json(object_path("/v1/job", job, "/versions"))["Versions"]:
            if int((version["TaskGroups"][0]["Tasks"][0].get("Env") or {}).get(REVISION, 0)) == revision:
                body = {"JobID": version["ID"], "JobVersion": version["Version"]}
                return self.request("POST", object_path("/v1/job", job, "/revert"), body)
        return Sample(status=404, text=f"the servers no longer have the earlier version of {job}")

    def dispatch_job(self, job: str) -> Sample:
        return self.request("POST", object_path("/v1/job", job, "/dispatch"), {})

    def force_job(self, job: str) -> Sample:
        return self.request("POST", object_path("/v1/job", job, "/periodic/force"))

    def signal_task(self, alloc: Alloc, task: str, signal: str) -> Sample:
        path = f"/v1/client/allocation/{alloc.id}/signal?namespace={split_name(alloc.job)[0]}"
        return self.request("POST", path, {"Task": task, "Signal": signal})

    def stop_alloc(self, alloc: Alloc) -> Sample:
        return self.request("POST", f"/v1/allocation/{alloc.id}/stop?namespace={split_name(alloc.job)[0]}", {})

    def restart_alloc(self, alloc: Alloc) -> Sample:
        namespace = split_name(alloc.job)[0]
        return self.request("POST", f"/v1/client/allocation/{alloc.id}/restart?namespace={namespace}", {})

    # Volumes

    def submit_volume(self, name: str, volume: dict[str, Any]) -> Sample:
        """Register a volume that has an external ID, and create any other. Either updates a volume that exists."""
        path = object_path("/v1/volume/csi", name, "" if volume["ExternalID"] else "/create")
        return self.request("PUT", path, {"Volumes": [volume]})

    def submit_host_volume(self, volume: dict[str, Any]) -> Sample:
        path = f"/v1/volume/host/{'create' if 'PluginID' in volume else 'register'}?namespace={volume['Namespace']}"
        return self.request("PUT", path, {"Volume": volume})

    def dynamic_volumes(self) -> list[dict[str, Any]]:
        stubs = self.transport.get_json("/v1/volumes?type=host&namespace=*") or ()
        return [
            self.transport.get_json(object_path("/v1/volume/host", f"{each['Namespace']}/{each['ID']}"))
            for each in stubs
        ]

    def delete_host_volume(self, namespace: str, identifier: str) -> Sample:
        return self.request("DELETE", object_path("/v1/volume/host", f"{namespace}/{identifier}"))

    def delete_volume(self, name: str) -> Sample:
        return self.request("DELETE", object_path("/v1/volume/csi", name, "/delete"))

    def deregister_volume(self, name: str) -> Sample:
        return self.request("DELETE", object_path("/v1/volume/csi", name))

    def detach_volume(self, name: str, node_id: str) -> Sample:
        return self.request("DELETE", object_path("/v1/volume/csi", name, "/detach", node=node_id))

    def snapshot_volume(self, name: str, volume: Volume, snapshot_name: str) -> tuple[Sample, str | None]:
        """Return Nomad's answer, and the ID of the snapshot unless it was refused."""
        namespace, identifier = split_name(name)
        snapshot = {
            "SourceVolumeID": identifier,
            "PluginID": PLUGIN_ID,
            "Name": snapshot_name,
            "Secrets": secrets_of(volume),
        }
        path = f"/v1/volumes/snapshot?namespace={namespace}"
        answer = self.request("PUT", path, {"Snapshots": [snapshot]})
        if answer.status != 200:
            return answer, None
        return answer, self.transport.json_of(answer, f"PUT {path}")["Snapshots"][0]["ID"]

    def _latest_deployment(self, job: str) -> dict[str, Any]:
        path = object_path("/v1/job", job, "/deployment")
        return self.transport.json_of(self.transport.request("GET", path), f"GET {path}", optional=True) or {}

    def _parse(self, hcl: str) -> dict[str, Any]:
        return dict(self._call("POST", "/v1/jobs/parse", {"JobHCL": hcl, "Canonicalize": True}))

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        return self.transport.json_of(self.request(method, path, body), f"{method} {path}")


def _without_port(address: str) -> str:
    return address.rpartition(":")[0]
