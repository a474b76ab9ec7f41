"""Histories in which a test makes each call and each change itself, in the order that a bug's cause needs."""

from uuid import uuid4

from mountproof.history import records
from mountproof.history.views import Alloc, MountSpec, PluginInstance, Request
from tests.histories import History, full

NOTHING = "api: GET /v1/nodes"
SHARED = "multi-node-multi-writer"
STORIES = {}
"""By the ID of a bug, the function that tells its story, or a near miss."""


def story(bug):
    return lambda tell: STORIES.setdefault(bug, tell)


class Story(History):
    """The jobs `a` and `b` ask for the volume `data`. The first of `steps` has begun."""

    def __init__(self, steps=NOTHING, *, access=SHARED, extra="", volumes=None, jobs=None, versions=("1.9.7",)):
        self.controllers, self.draining, self.ineligible, self.other_allocs = None, set(), set(), {}
        self.leader, self.access = "server-1", access
        volumes = volumes or f"{{data: {{access: {access}}}}}"
        jobs = jobs or "{a: {volumes: [data]}, b: {volumes: [data]}}"
        text = f"volumes: {volumes}\njobs: {jobs}\nsteps: [{steps}]\n{extra}"
        super().__init__(text, versions=versions, journals_faults=True)
        self.begin()

    def journal(self, event, **fields):
        self.time = round(self.time + 0.001, 4)
        super().journal(event, **fields)

    def _view(self):
        view = super()._view()
        nodes = {
            name: node.model_copy(update={"draining": name in self.draining, "eligible": name not in self.ineligible})
            for name, node in view.nodes.items()
        }
        allocs = {each.id: each for each in view.allocs} | self.other_allocs
        listed = tuple(each for key, each in allocs.items() if key not in self.forgotten)
        controllers = view.controllers if self.controllers is None else self.controllers
        update = {"leader": self.leader, "nodes": nodes, "allocs": listed, "controllers": controllers}
        return view.model_copy(update=update)

    # An allocation's life

    def place(self, job, node="client-1", *, claim=True, read_only=False, options=None):
        request = Request(
            group="app",
            source="data",
            read_only=read_only,
            access=self.access,
            mount_options=MountSpec(fs_type=options or ""),
        )
        self.add(records.JobSubmitted(job=full(job), count=1, requests=(request,)))
        alloc = Alloc(id=str(uuid4()), job=full(job), group="app", node=node, desired="run", status="pending")
        self.allocs[alloc.id] = alloc
        self.claims[self.volume_of(alloc)] += [alloc.id] * claim
        self.observe()
        return alloc

    def volume_of(self, alloc):
        return f"{alloc.job.partition('/')[0]}/data"

    def send(self, rpc, alloc, *, staging=None, hold=False, code="OK", **request):
        """Make a call for the allocation. With `hold` it stays open, and the function that ends it is returned."""
        volume, node = self.volume_of(alloc), alloc.node
        staging, target = staging or f"staging/{volume}/rw", f"per-alloc/{alloc.id}/data/rw"
        if rpc in ("NodeStage", "NodeUnstage", "NodePublish", "NodeExpand"):
            request["staging_target_path"] = staging
        if rpc in ("NodePublish", "NodeUnpublish"):
            request["target_path"] = target
        call = self.open_call(f"{rpc}Volume", volume, node, **request)

        def end(**fields):
            self.close_call(call, code, **fields)
            path = staging if rpc in ("NodeStage", "NodeUnstage") else target
            if code == "OK" and rpc in ("NodeStage", "NodePublish", "NodeUnstage", "NodeUnpublish"):
                self.unmount(path, node)
                if rpc in ("NodeStage", "NodePublish"):
                    self.mount(path, volume, node, read_only=self.scenario.jobs[alloc.job].read_only)

        return end if hold else end()

    def calls(self, alloc, *rpcs, **options):
        for rpc in rpcs:
            self.send(rpc, alloc, **options)

    def start_task(self, alloc):
        self.tasks[alloc.id] = next(self._numbers)
        self.files[self.volumes[self.volume_of(alloc)]][f"{alloc.id}.mountproof"] = self.volume_of(alloc)
        self.update(alloc, status="running")
        self.observe()

    def run(self, job, node="client-1", *, staging=None, **request):
        alloc = self.place(job, node, **request)
        is_staged = any(each.path == (staging or f"staging/{self.volume_of(alloc)}/rw") for each in self.mounts[node])
        self.calls(alloc, "ControllerPublish", *["NodeStage"] * (not is_staged), "NodePublish", staging=staging)
        self.start_task(alloc)
        self.wait(2)
        return alloc

    def tell_to_stop(self, alloc, status="running"):
        self.update(alloc, desired="stop", status=status)
        return self.observe()

    def end_task(self, alloc, status="complete", problem=""):
        self.tasks.pop(alloc.id, None)
        self.update(alloc, desired="stop", status=status, problem=problem)
        return self.observe()

    def release(self, alloc):
        self.claims[self.volume_of(alloc)].remove(alloc.id)
        return self.observe()

    # Agents and the plugin

    def restart(self, node="client-1", build=None):
        self.time += 0.1
        self.agent(node, "stopped")
        self.time += 0.1
        self.start_agent(node, build)
        return self.observe()

    def log(self, node, text):
        self.add(records.Logged(time=self.time + 0.01, node=node, text=f"[ERROR] {text}"))
        return self.observe()

    def stop_plugin(self, node="client-1", status="complete"):
        plugin = next(each for each in self._view().allocs if each.id == self.plugins[node].alloc)
        self.other_allocs[plugin.id] = plugin.model_copy(update={"desired": "stop", "status": status})
        return self.observe()

    def replace_plugin(self, node="client-1"):
        self.stop_plugin(node)
        self.plugins[node] = PluginInstance(healthy=True, alloc=str(uuid4()), updated=self.time)
        return self.observe()

    def findings(self):
        """Let every grace period run out, and return the findings."""
        return self.wait(65).result().findings
