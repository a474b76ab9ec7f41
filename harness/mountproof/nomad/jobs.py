"""The jobs that a case runs: the scenario's own, and the plugin's."""

from typing import Any, NamedTuple

from mountproof.history.records import JobSubmitted
from mountproof.history.views import mark_text
from mountproof.hosts import paths
from mountproof.nomad import layout
from mountproof.nomad.containers import python_in_any_image, shared_folders
from mountproof.nomad.hcl import render
from mountproof.nomad.job_specs import is_constrained, job_record
from mountproof.nomad.stand_in import DISK_MARKS, REVISION, Ending, Mark, script, stand_in_for
from mountproof.plan.model import Plan
from mountproof.scenario.agent_config import location_of
from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.placement import clients_of, job_clients
from mountproof.scenario.setup import Job
from mountproof.scenario.steps.requests import Request
from mountproof.scenario.vocabulary import PLUGIN_ID, PLUGIN_JOBS, STAND_IN, SYSTEM_JOB_TYPES
from mountproof.versions import parse_version

NEVER = "0 0 1 1 * 2099"
"""The schedule of a periodic job that runs only when it is forced."""


def needs_log_collectors(plan: Plan) -> bool:
    """Each collector is one more start of Nomad's binary, and neither our tasks nor the fake plugin print anything.

    So there are none, unless a build is too old to go without, or a step may ask for a task's logs.
    """
    requests = [step for _, _, step in plan.scenario.all_steps() if isinstance(step, Request)]
    is_old = any(parse_version(version).release < (1, 5, 6) for version in plan.versions)
    return is_old or any("logs" in step.model_dump_json() for step in requests)


def job_hcl(scenario: Scenario, name: str, server_version: str, *, collects_logs: bool = True) -> str:
    job = scenario.jobs[name]
    if job.file:
        return job.file.contents()
    namespace, identifier = split_name(name)
    destinations = {label: f"/volumes/{label}" for label in job.volumes}
    volumes = {label: scenario.volumes[scenario.volume_of(name, source)] for label, source in job.volumes.items()}
    marks = [
        Mark(
            mark_text("host" if volumes[label].host else "csi", f"{namespace}/{source}"),
            job.per_alloc,
            destinations[label],
            volumes[label].attachment == "block-device",
        )
        for label, source in job.volumes.items()
        if not job.read_only
    ]
    return render(
        "job",
        id=identifier,
        namespace=namespace,
        job=job,
        location=location_of(scenario.cluster),
        clients=clients_of(scenario, name),
        driver=scenario.driver_of(name),
        image=layout.TASK_IMAGE,
        volumes=volumes,
        destinations=destinations,
        script=script([*marks, *(DISK_MARKS if job.disk else ())], _ending(job, is_batch=job.may_complete)),
        has_disconnect_block=parse_version(server_version).release >= (1, 8),
        never=NEVER,
        collects_logs=collects_logs,
    )


def _ending(job: Job, *, is_batch: bool) -> Ending:
    return "never" if not is_batch else "when told" if job.keeps_running else "at once"


def plugin_flags(node: str, plugin_type: str) -> list[str]:
    """Return the flags that the fake plugin and the proxy both take."""
    return ["--store", paths.STORE, "--node", node, "--type", plugin_type]


def view_flags(plugin_type: str) -> list[str]:
    """Return the flags with which a plugin that is in no container gets a container's view of its folder."""
    flags = ["--host-dir", layout.plugin_folder(plugin_type), "--view", layout.PLUGIN_VIEW]
    return [] if plugin_type == "controller" else flags


class PluginProgram(NamedTuple):
    module: str
    """The Python module that serves CSI."""
    image: str | None = None
    """The image in which it runs, if it runs in Docker."""
    architecture: str = ""


def plugin_hcl(
    scenario: Scenario, program: PluginProgram, plugin_type: str, deployment: int, *, collects_logs: bool = True
) -> str:
    # Nomad, not HCL, fills in the node's name.
    serve = ["-m", program.module, "serve", *plugin_flags("${node.unique.name}", plugin_type)]
    serve += ["--view", layout.PLUGIN_VIEW] if program.image else view_flags(plugin_type)
    # A real driver is a child of its proxy, so that must be a task of its own.
    handed_over = ["-IS", f"{paths.CODE}/mountproof_plugin/hand_over.py", paths.PLUGIN_STARTER, *serve[2:]]
    return render(
        "plugin",
        id=split_name(PLUGIN_JOBS[plugin_type])[1],
        type=plugin_type,
        plugin=scenario.plugin,
        location=location_of(scenario.cluster),
        clients=job_clients(scenario.cluster),
        plugin_id=PLUGIN_ID,
        deployment=deployment,
        layout=layout,
        serve=serve,
        sidecar=serve if scenario.plugin.is_own else handed_over,
        collects_logs=collects_logs or scenario.plugin.is_own,
        image=program.image,
        python=python_in_any_image(program.architecture) if program.image else None,
        folders=shared_folders(scenario.plugin.files),
        wait=["-IS", f"{paths.CODE}/mountproof_plugin/wait.py", "600"],
    )


class ParsedJob:
    """A job as a server parsed it from HCL."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec

    def record(self) -> JobSubmitted:
        return job_record(self.spec)


def _counted(group: dict[str, Any], owners: list[str]) -> dict[str, Any]:
    """A scaling policy may forbid so few allocations."""
    return {"Count": owners.count(group["Name"]), "Scaling": None}


class ScenarioJob(ParsedJob):
    """One of a scenario's jobs. The user's own is moved to where the clients are, and gets its stand-in tasks."""

    def __init__(self, spec: dict[str, Any], scenario: Scenario, name: str) -> None:
        super().__init__(spec)
        self._scenario, self._name, self._declared = scenario, name, scenario.jobs[name]
        self._constrained = bool(self._declared.file and is_constrained(spec))
        if self._declared.file:
            self._move_here()
        for group, task in self._tasks():
            if task["Driver"] == STAND_IN:
                hook = task.get("Lifecycle") or {}
                ending = _ending(self._declared, is_batch=spec["Type"] in ("batch", "sysbatch") and not hook)
                self._stand_in(group, task, "at once" if hook and not hook.get("Sidecar") else ending)

    def revise(self, revision: int, *, broken: bool) -> None:
        """Make this a version that Nomad can't update to in place. A broken one fails its deployment at once."""
        for group, task in self._tasks():
            task["Env"] = (task.get("Env") or {}) | {REVISION: str(revision)}
            if broken and not task.get("Lifecycle"):
                self._stand_in(group, task, "with an error")
                task["RestartPolicy"] |= {"Attempts": 0, "Mode": "fail"}
                if group.get("Update"):
                    group["Update"]["ProgressDeadline"] = 0

    def smaller(self) -> list[ParsedJob]:
        """The job with one allocation, with two, and so on up to one fewer than it has."""
        groups = self.spec["TaskGroups"]
        if self.spec["Type"] in SYSTEM_JOB_TYPES:  # Its allocations are on different clients.
            return []
        owners = [group["Name"] for group in groups for _ in range(group["Count"])]
        return [
            ParsedJob(self.spec | {"TaskGroups": [each | _counted(each, owners[:total]) for each in groups]})
            for total in range(1, self.record().count)
        ]

    def record(self) -> JobSubmitted:
        parsed = super().record().model_copy(update={"writes": self._declared.file is None})
        if parsed.type not in SYSTEM_JOB_TYPES or not parsed.count:
            return parsed
        count, clients = self._scenario.count_of(self._name), len(self._scenario.cluster.clients_for_jobs)
        per_client = parsed.count if count == parsed.count * clients else 0
        constrained = self._constrained or self._declared.node is not None
        return parsed.model_copy(update={"count": count, "per_client": per_client, "constrained": constrained})

    def _tasks(self) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        return [(group, task) for group in self.spec["TaskGroups"] for task in group["Tasks"]]

    def _stand_in(self, group: dict[str, Any], task: dict[str, Any], ending: Ending) -> None:
        stand_in_for(task, group, self.spec["Namespace"], self._scenario.driver_of(self._name), ending)

    def _move_here(self) -> None:
        spec, location = self.spec, location_of(self._scenario.cluster)
        namespace, identifier = split_name(self._name)
        datacenters = list(dict.fromkeys([*(spec.get("Datacenters") or ()), location.datacenter]))
        spec |= {"ID": identifier, "Namespace": namespace, "Region": location.region, "Datacenters": datacenters}
        if "NodePool" in spec:
            spec["NodePool"] = location.node_pool
        if clients := clients_of(self._scenario, self._name):
            constraint = {"LTarget": "${node.unique.name}", "Operand": "set_contains_any", "RTarget": ",".join(clients)}
            spec["Constraints"] = [*(spec.get("Constraints") or ()), constraint]
