"""Builds histories by hand, to test what reads them. Each step goes as in a healthy run unless a test meddles.

history = History("steps: [run: web, stop: web]")
history.play(1)                       # step 1, healthy and settled
history.begin()                       # step 2 begins, and the test says what the witnesses see
history.stop("web", unstage=False)
assert history.finish().found() == {("mounts", "leaked", "default/data")}
"""

import hashlib
from collections import defaultdict
from itertools import count
from textwrap import dedent
from uuid import UUID

from mountproof.history import file, records
from mountproof.history.differences import Differences
from mountproof.history.views import (
    MARK_SUFFIX,
    Alloc,
    BuildInfo,
    MountView,
    Node,
    NomadView,
    PluginInstance,
    Request,
    Sample,
    Task,
    VolumeSpec,
)
from mountproof.history.views import Volume as VolumeView
from mountproof.plan.planner import make_plan
from mountproof.results.case import result_of
from mountproof.results.verdict import conclude, new_judge
from mountproof.scenario.document import Document
from mountproof.scenario.fields import split_name
from mountproof.scenario.load import scenario_from
from mountproof.scenario.steps import jobs, nodes, requests

VIEW = "/csi"
"""Where the plugin sees its folder."""

COLLISION = """
    volumes: {team-a/data: {access: multi-node-multi-writer}, team-b/data: {access: multi-node-multi-writer}}
    jobs: {team-a/app: {volumes: [data]}, team-b/app: {volumes: [data]}}
    steps: [run: team-a/app, {run: team-b/app, id: second-mount}]
"""


def scenario(*parts, name="example"):
    """From pieces of YAML. Without `volumes` and `jobs` of its own, it has the job `web` on the volume `data`."""
    text = "\n".join(map(dedent, parts))
    if not {"volumes", "jobs"} & set(Document(text, "example.yaml").data):
        text += "\nvolumes: {data: {}}\njobs: {web: {volumes: [data]}}\n"
    return scenario_from(Document(text, f"{name}.yaml"), name=name)


def full(name):
    return "/".join(split_name(name))


def external(volume):
    return "vol-" + full(volume).replace("/", "-")


class History:
    """A case whose cluster is up. The next observation sees its `allocs`, `mounts`, `tasks`, `claims` and `files`."""

    def __init__(self, *parts, versions=("1.9.7",), order=None, shape=None, name="example", up=True, **header):
        self.scenario = scenario(*parts, name=name)
        self.plan = make_plan(self.scenario, shape or ("upgrade" if versions[1:] else "single"), versions, order)
        builds = [
            BuildInfo(role="both", version=each, sha256=hashlib.sha256(each.encode()).hexdigest(), source="conda-forge")
            for each in self.plan.versions + self.plan.cli_versions
        ]
        self.records = [records.CaseBegan(plan=self.plan, builds=tuple(builds), **header)]
        self.judge = new_judge(self.records[0])
        self.time = self._began = 1_000_000.0
        self.planned = None
        self.clients = self.scenario.cluster.names("client")
        self.statuses = dict.fromkeys(self.clients, "ready")
        self.volumes = {name: external(name) for name, volume in self.scenario.volumes.items() if not volume.later}
        self.allocs, self.tasks, self.blocked, self.plugins = {}, {}, {}, {}
        self.mounts, self.folders, self.claims = defaultdict(list), defaultdict(list), defaultdict(list)
        self.files = defaultdict(dict)
        self.alloc_dirs, self.host_volumes, self.scheduling = {}, None, ()
        self.forgotten = set()
        """The allocations that the servers no longer list."""
        self._seen, self._numbers, self._steps = {}, count(1), iter(self.plan.steps)
        self.add(records.StepBegan(time=self.time, planned=None))
        for node, build in self.plan.first_builds.items():
            self.start_agent(node, build)
        if up:
            self.settle()

    # Steps and time

    def add(self, record):
        self.records.append(record)
        self.judge.take(record)

    def begin(self):
        """The next step, or after the last the closing observation."""
        self.planned = next(self._steps, None)
        self.add(records.StepBegan(time=self.time, planned=self.planned))
        return self

    def act(self):
        """What a healthy Nomad does for the current step."""
        match step := self.planned.step:
            case jobs.Run(expect="blocked"):
                self.blocked[step.job] = "the volume has no claim left"
            case jobs.Run() if not self.running(step.job):
                for _ in range(self.scenario.jobs[step.job].count):
                    self.start(step.job)
            case jobs.Stop():
                self.blocked.pop(step.job, None)
                while self.running(step.job):
                    self.stop(step.job)
            case nodes.Restart() | nodes.Upgrade() | nodes.Downgrade() | nodes.Start():
                self.start_agent(step.node, self.planned.build)
            case requests.Api() | requests.Cli():
                self.answer((200, "{}") if isinstance(step, requests.Api) else (0, ""))
        return self

    def play(self, steps):
        for _ in range(steps):
            self.begin().act().settle()
        return self

    def observe(self, after=0.1, slow=""):
        self.time = round(self.time + after, 4)
        for record in [*map(self._host, self.clients), records.NomadSeen(view=self._view())]:
            key = getattr(record, "node", "")
            if self._seen.get(key) != record:
                self._seen[key] = record
                self.add(record)
        self.add(records.Observation(time=self.time, slow=slow))
        return self

    def wait(self, seconds, slow=""):
        """One observation a second."""
        for _ in range(round(seconds)):
            self.observe(1, slow)
        return self

    def settle(self, slow=""):
        """Observe, as the runner does, until the judge lets the step end."""
        for pause in [0.1, 0.1, *[2] * 500]:
            if self.observe(pause, slow).judge.settled or self.judge.inconclusive:
                return self
        raise AssertionError(f"the step never settled: {self.judge.waiting}")

    def finish(self):
        """Settle this step, play the rest, and end the case."""
        self.settle()
        while not self.judge.inconclusive and self.begin().planned:
            self.act().settle()
        if not self.judge.inconclusive:
            self.settle()
        return self.end("error" if self.judge.inconclusive else "finished", self.judge.inconclusive)

    def end(self, outcome="finished", reason=None):
        self.add(records.CaseEnded(seconds=round(self.time - self._began, 1), outcome=outcome, reason=reason))
        return self

    # What happens in the cluster

    def start_agent(self, node, build=None, sha256=None):
        build = self.judge.state.builds[node] if build is None else build
        self.agent(node, "started", build=build, sha256=sha256 or self.records[0].builds[build].sha256)
        if node in self.clients:
            self.plugins[node] = PluginInstance(healthy=True, alloc=f"plugin-{node}", updated=self.time)

    def agent(self, node, event, **fields):
        self.add(records.AgentChanged(time=self.time, node=node, event=event, **fields))

    def answer(self, *samples):
        """Each sample is a status and a text."""
        samples = tuple(Sample(status=status, text=text) for status, text in samples)
        self.add(records.Answered(planned=self.planned, samples=samples))
        return self

    def submit(self, volume="data", **spec):
        self.add(records.VolumeSubmitted(volume=full(volume), spec=VolumeSpec(**spec)))
        return self

    def record(self, volume="data", **fields):
        """What the API says of a volume, or with None of the plugin. With no fields, it no longer has the record."""
        self.add(records.RecordSeen(volume=volume and full(volume), fields=fields or None))
        return self

    def open_call(self, rpc, volume="data", node="client-1", folder_exists=None, secret_tags=(), **request):
        """Returns the call's ID. Paths are relative to the plugin's folder."""
        request = {key: f"{VIEW}/{each}" if key.endswith("_path") else each for key, each in request.items()}
        request |= {"volume_id": external(volume)} | ({"node_id": node} if rpc.startswith("Controller") else {})
        call = f"call-{next(self._numbers)}"
        seen = {"request": request, "folder_exists": folder_exists, "secret_tags": dict(secret_tags)}
        self.journal("start", call=call, rpc=rpc, node=node, type="monolith", **seen)
        return call

    def close_call(self, call, code="OK", **fields):
        self.journal("end", call=call, code=code, **fields)

    def call(self, rpc, volume="data", node="client-1", code="OK", injected=False, **request):
        self.close_call(self.open_call(rpc, volume, node, **request), code, injected=injected)

    def journal(self, event, **fields):
        self.add(records.PluginEvent(event=event, time=self.time, **fields))

    def mount(self, path, volume="data", node="client-1", read_only=False):
        backing = external(volume)
        number = next(self._numbers)
        self.mounts[node].append(MountView(path=path, id=number, backing=backing, source=backing, read_only=read_only))

    def unmount(self, prefix, node="client-1"):
        self.mounts[node] = [mount for mount in self.mounts[node] if not mount.path.startswith(prefix)]

    def running(self, job):
        return [alloc for alloc in self.allocs.values() if alloc.job == full(job) and alloc.wanted]

    def update(self, alloc, **changes):
        self.allocs[alloc.id] = self.allocs[alloc.id].model_copy(update=changes)

    def start(self, job, node=None, *, namespaced=True):
        """One more allocation. Without `namespaced`, it is staged as Nomad did before 1.8."""
        job, index = full(job), len(self.running(job))
        spec = self.scenario.jobs[job]
        node = node or spec.node or "client-1"
        shared = {"group": "app", "per_alloc": spec.per_alloc, "read_only": spec.read_only}
        asked = [Request(source=each, destination=f"/volumes/{key}", **shared) for key, each in spec.volumes.items()]
        self.add(records.JobSubmitted(job=job, count=spec.count, requests=tuple(asked)))
        key = str(UUID(hashlib.md5(str(next(self._numbers)).encode()).hexdigest()))
        alloc = Alloc(id=key, job=job, group="app", index=index, node=node, desired="run", status="running")
        self.allocs[key], self.tasks[key] = alloc, next(self._numbers)
        for volume, staging, target in self._paths(alloc, namespaced):
            self.claims[volume].append(key)
            self.call("ControllerPublishVolume", volume, node)
            self.call("NodeStageVolume", volume, node, staging_target_path=staging)
            self.call("NodePublishVolume", volume, node, staging_target_path=staging, target_path=target)
            if not any(mount.path == staging for mount in self.mounts[node]):
                self.mount(staging, volume, node)
            staged = next(mount for mount in self.mounts[node] if mount.path == staging)
            changes = {"path": target, "id": next(self._numbers), "read_only": spec.read_only}
            self.mounts[node].append(staged.model_copy(update=changes))
            if not spec.read_only:
                self.files[staged.backing][key + MARK_SUFFIX] = volume + "\n"
        return alloc

    def stop(self, job, **how_far):
        """End one allocation, and clean up after it as far as asked."""
        alloc = self.running(job)[-1]
        self.update(alloc, desired="stop", status="complete")
        del self.tasks[alloc.id]
        return self.clean_up(alloc, **how_far)

    def clean_up(self, alloc, *, unpublish=True, unstage=True, release=True, namespaced=True):
        node = alloc.node
        for volume, staging, target in self._paths(alloc, namespaced):
            if release:
                self.claims[volume].remove(alloc.id)
            if unpublish:
                self.call("NodeUnpublishVolume", volume, node, target_path=target)
                self.unmount(target, node)
            if unstage and not any(mount.alloc and mount.backing == external(volume) for mount in self.mounts[node]):
                self.call("NodeUnstageVolume", volume, node, staging_target_path=staging)
                self.call("ControllerUnpublishVolume", volume, node)
                self.unmount(staging, node)
        return alloc

    def unstage_and_detach(self):
        """Finish the cleanup that `stop("web", unstage=False)` left undone."""
        self.call("NodeUnstageVolume", staging_target_path="staging/default/data/rw")
        self.unmount("staging")
        self.call("ControllerUnpublishVolume")
        return self

    def _paths(self, alloc, namespaced=True):
        for source in self.scenario.jobs[alloc.job].volumes.values():
            volume = self.scenario.volume_of(alloc.job, source, alloc.index)
            short = split_name(volume)[1]
            yield volume, f"staging/{volume if namespaced else short}/rw", f"per-alloc/{alloc.id}/{short}/rw"

    def _host(self, node):
        mounts = tuple(sorted(self.mounts[node], key=lambda mount: mount.path))
        backing = {mount.path: mount.backing for mount in mounts}
        tasks = []
        for key, pid in self.tasks.items():
            if (alloc := self.allocs[key]).node == node:
                # A task keeps what it had mounted, even after the host has lost it.
                files = [self.files[backing.get(target, external(volume))] for volume, _, target in self._paths(alloc)]
                folders = [f"/volumes/{label}" for label in self.scenario.jobs[alloc.job].volumes]
                tasks.append(Task(alloc=key, pid=pid, started=pid, reads=dict(zip(folders, files, strict=True))))
        paths = [*backing, *self.folders[node]]
        folders = {path.rsplit("/", depth)[0] for path in paths for depth in range(path.count("/") + 1)}
        alloc_dir = self.alloc_dirs.get(node)
        return records.HostSeen(node=node, mounts=mounts, folders=sorted(folders), tasks=tasks, alloc_dir=alloc_dir)

    def _view(self):
        readers = {key for key, alloc in self.allocs.items() if self.scenario.jobs[alloc.job].read_only}
        plugin_allocs = [
            Alloc(id=each.alloc, job="default/mountproof-monolith", node=node, desired="run", status="running")
            for node, each in self.plugins.items()
        ]
        return NomadView(
            leader="server-1",
            allocs=(*plugin_allocs, *(each for key, each in self.allocs.items() if key not in self.forgotten)),
            volumes={
                name: VolumeView(
                    external_id=external_id,
                    writers=tuple(key for key in self.claims[name] if key not in readers),
                    readers=tuple(key for key in self.claims[name] if key in readers),
                )
                for name, external_id in self.volumes.items()
            },
            host_volumes=self.host_volumes,
            nodes={node: Node(id=f"id-{node}", status=status) for node, status in self.statuses.items()},
            node_plugins=self.plugins,
            controllers=self.plugins,
            blocked=self.blocked,
            scheduling=self.scheduling,
        )

    # What came of it

    def found(self):
        """The check, rule and subject of each violation."""
        return {(each.check, each.rule.name, each.violation.subject) for each in self.judge.findings}

    @property
    def verdict(self):
        return conclude(self.judge).verdict

    def result(self, folder="example/1.9.7"):
        return result_of(self.judge, folder)

    def save(self, folder):
        """Write the history into a case's folder, and return the file."""
        folder.mkdir(parents=True, exist_ok=True)
        differences = Differences()
        with (folder / file.NAME).open("w", encoding="utf-8") as out:
            for record in self.records:
                file.append(out, differences.shortened(record))
        return folder / file.NAME


def collision(*parts, versions=("1.7.7",), **options):
    """A finished case in which team-b's job was handed team-a's volume."""
    history = History(COLLISION, *parts, versions=versions, **options)
    for job in ("team-a/app", "team-b/app"):
        history.begin().start(job, namespaced=False)
        history.settle()
    return history.finish()
