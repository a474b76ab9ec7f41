"""The jobs that a case runs: the scenario's own, and the plugin's."""

import shlex
from typing import Any

from mountproof.history.records import JobSubmitted
from mountproof.history.views import MARK_SUFFIX
from mountproof.hosts import paths
from mountproof.nomad import layout
from mountproof.nomad.hcl import render
from mountproof.nomad.job_specs import is_constrained, job_record
from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.placement import clients_of, job_clients
from mountproof.scenario.vocabulary import PLUGIN_ID, PLUGIN_JOBS


def job_hcl(scenario: Scenario, name: str) -> str:
    job = scenario.jobs[name]
    if job.file:
        return job.file.contents()
    namespace, identifier = split_name(name)
    destinations = {label: f"/volumes/{label}" for label in job.volumes}
    index = '"[$NOMAD_ALLOC_INDEX]"' if job.per_alloc else ""
    mark = f"$NOMAD_ALLOC_ID{MARK_SUFFIX}"
    writes = [
        f"echo {shlex.quote(f'{namespace}/{source}')}{index} > {shlex.quote(destinations[label])}/{mark}"
        for label, source in job.volumes.items()
        if not job.read_only
    ]
    return render(
        "job",
        id=identifier,
        namespace=namespace,
        job=job,
        clients=clients_of(scenario, name),
        driver=scenario.driver_of(name),
        image=layout.TASK_IMAGE,
        access={
            label: scenario.volumes[scenario.volume_of(name, source)].access for label, source in job.volumes.items()
        },
        destinations=destinations,
        # The shell stays, so the task is one process from its start to its end.
        script="; ".join([*writes, "while /bin/sleep 86400; do :; done"]),
    )


def plugin_flags(node: str, plugin_type: str) -> list[str]:
    """Return the flags that the fake plugin and the proxy both take."""
    flags = ["--store", paths.STORE, "--node", node, "--type", plugin_type]
    if plugin_type != "controller":
        flags += ["--host-dir", layout.plugin_folder(plugin_type), "--view", layout.PLUGIN_VIEW]
    return flags


def plugin_hcl(scenario: Scenario, module: str, plugin_type: str, deployment: int) -> str:
    """Return the job that runs the Python `module` as the CSI plugin."""
    # Nomad, not HCL, fills in the node's name.
    serve = ["-m", module, "serve", *plugin_flags("${node.unique.name}", plugin_type)]
    return render(
        "plugin",
        id=split_name(PLUGIN_JOBS[plugin_type])[1],
        type=plugin_type,
        plugin=scenario.plugin,
        clients=job_clients(scenario.cluster),
        plugin_id=PLUGIN_ID,
        deployment=deployment,
        layout=layout,
        serve=serve,
        wait=["-IS", f"{paths.CODE}/mountproof_plugin/wait.py", "600"],
    )


class ParsedJob:
    """A job as a server parsed it from HCL."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec

    def record(self) -> JobSubmitted:
        return job_record(self.spec)


class OwnJob(ParsedJob):
    """The user's own job, moved into this cluster's region and datacenter. Its tasks write no marks."""

    def __init__(self, spec: dict[str, Any], scenario: Scenario, name: str) -> None:
        super().__init__(spec)
        self._declared = scenario.jobs[name]
        self._clients = len(scenario.cluster.clients_for_jobs)
        self._constrained = is_constrained(spec) or self._declared.node is not None
        namespace, identifier = split_name(name)
        datacenters = list(dict.fromkeys([*(self.spec.get("Datacenters") or ()), "dc1"]))
        self.spec |= {"ID": identifier, "Namespace": namespace, "Region": "global", "Datacenters": datacenters}
        if clients := clients_of(scenario, name):
            constraint = {"LTarget": "${node.unique.name}", "Operand": "set_contains_any", "RTarget": ",".join(clients)}
            self.spec["Constraints"] = [*(self.spec.get("Constraints") or ()), constraint]

    def record(self) -> JobSubmitted:
        parsed = super().record().model_copy(update={"writes": False})
        if parsed.type not in ("system", "sysbatch") or not parsed.count:
            return parsed
        count = self._declared.count
        per_client = parsed.count if count == parsed.count * self._clients else 0
        return parsed.model_copy(update={"count": count, "per_client": per_client, "constrained": self._constrained})
