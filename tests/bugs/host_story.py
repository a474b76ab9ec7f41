"""Histories of host volumes and of allocations' own folders, in which a test makes each change itself."""

from collections import defaultdict
from uuid import uuid4

from mountproof.history import records
from mountproof.history.views import (
    Alloc,
    Folder,
    HostVolume,
    MountView,
    NodeVolume,
    Request,
    Task,
    TaskMount,
    TaskState,
)
from mountproof.scenario.alloc_layout import DISK_FOLDERS
from tests.bugs.stories import NOTHING, Story
from tests.histories import full

DISK = "8:1:/disk"
TWO_CLIENTS = "cluster: {clients: 2}"


class HostStory(Story):
    """No volume exists until `make` makes it. The jobs `a` and `b` ask for `data`."""

    def __init__(self, steps=NOTHING, *, extra="", versions=("1.11.3",)):
        self.told, self.places = defaultdict(dict), defaultdict(dict)
        """By client, the volumes that it tells the servers of, and the folders that it has."""
        self.listed, self.sticky = {}, set()
        self.dirs, self.own_mounts = defaultdict(set), defaultdict(dict)
        self.views, self.own, self.requests = {}, {}, {}
        """By allocation, what its task has at its destinations and as its own folders, and what it asked for."""
        self.has_no_users = False
        volumes = "{data: {host: fake, later: true}, more: {host: fake, later: true}}"
        super().__init__(steps, extra=extra, volumes=volumes, versions=versions)

    # Volumes

    def make(self, name="data", node="client-1", *, static=False, listed=True, device=DISK, asked=None, **folder):
        key = "" if static else str(uuid4())
        path = f"/volumes/{name}" if static else f"/data/host_volumes/{key}"
        self.told[node][name.rpartition("/")[2]] = NodeVolume(path=path, id=key)
        self.places[node][path] = Folder(source=device + path, **{"mode": 0o777} | folder)
        if key and listed:
            self.listed[key] = HostVolume(id=key, name=full(name), node=node, path=path, **asked or {})
        self.observe()
        return key

    def remove(self, name="data", node="client-1", *, from_servers=True):
        volume = self.told[node].pop(name)
        self.places[node][volume.path] = None
        self.files[DISK + volume.path].clear()
        if from_servers:
            del self.listed[volume.id]
        return self.observe()

    def change(self, key, **fields):
        self.listed[key] = self.listed[key].model_copy(update=fields)
        return self.observe()

    def plugin_call(self, rpc, key, name="data"):
        """Returns the function that ends the call."""
        call, request = str(uuid4()), {"id": key, "name": name, "namespace": "default"}
        self.journal("start", call=call, rpc=rpc, node="client-1", type="host", request=request)
        return lambda code="OK", **fields: self.close_call(call, code, **fields)

    # Allocations

    def place(self, job, node="client-1", *, volumes=("data",), disk=None, previous=None, asked=None, **keys):
        mounts = {name: {"app": {f"/{name}": asked or TaskMount()}} for name in volumes}
        shared = {"group": "app", "task": "app", "marked": True}
        requests = [
            *(
                Request(source=each, type="host", destination=f"/{each}", mounts=mounts[each], **shared, **keys)
                for each in volumes
            ),
            *(
                Request(source=each, type="disk", destination=each, migrate=disk == "migrate", **shared)
                for each in DISK_FOLDERS * bool(disk)
            ),
        ]
        self.add(records.JobSubmitted(job=full(job), count=1, requests=requests, sticky_disks=["app"] * bool(disk)))
        before = previous.id if previous else ""
        alloc = Alloc(
            id=str(uuid4()), job=full(job), group="app", node=node, desired="run", status="pending", previous=before
        )
        self.allocs[alloc.id], self.requests[alloc.id] = alloc, requests
        for each in (each for each in requests if each.sticky and each.source in self.told[node]):
            self.sticky.add((self.told[node][each.source].id, alloc.job))
        self.observe()
        return alloc

    def start_task(self, alloc, *, writes=True, **found):
        """`found` is what the task's mounts of its volumes have that they should not."""
        folder, node = f"alloc/{alloc.id}", alloc.node
        self.dirs[node] |= {f"{folder}/alloc", f"{folder}/app"}
        self.own[alloc.id] = {
            "alloc": TaskMount(source=f"{DISK}/{folder}/alloc"),
            "local": TaskMount(source=f"{DISK}/{folder}/app/local"),
            "secrets": TaskMount(source=f"0:{next(self._numbers)}:/", filesystem="tmpfs"),
        }
        for name in ("alloc", "secrets"):
            self.own_mounts[node][f"{folder}/app/{name}"] = self.own[alloc.id][name].source
        self.views[alloc.id] = {}
        for each in self.requests[alloc.id]:
            name = f"{each.source}[0]" if each.per_alloc else each.source
            is_disk = each.type == "disk"
            source = f"{alloc.id}{name}" if is_disk else self.places[node][self.told[node][name].path].source
            mount = self.views[alloc.id][each.destination] = TaskMount(
                **{"source": source} | ({} if is_disk else found)
            )
            if writes:
                self.files[mount.source][f"{alloc.id}.mountproof"] = f"{each.type}:{name}"
        self.tasks[alloc.id] = next(self._numbers)
        self.update(alloc, status="running")
        self.observe().observe()
        return alloc

    def run(self, job, node="client-1", **keys):
        return self.start_task(self.place(job, node, **keys))

    def hand_on(self, old, new):
        for folder in DISK_FOLDERS:
            self.files[f"{new.id}{folder}"] |= self.files.pop(f"{old.id}{folder}")
        return new

    def leave_unmounted(self, alloc, name):
        """The task has the bare folder where that mount should be."""
        path = f"alloc/{alloc.id}/app/{name}"
        self.own_mounts[alloc.node].pop(path, None)
        self.own[alloc.id][name] = TaskMount(source=f"{DISK}/{path}", filesystem="ext4")
        return self.observe()

    def lose_folders(self, alloc):
        self.dirs[alloc.node] = {each for each in self.dirs[alloc.node] if alloc.id not in each}
        self.own_mounts[alloc.node] = {
            key: each for key, each in self.own_mounts[alloc.node].items() if alloc.id not in key
        }
        return self

    def collect(self, alloc):
        self.forgotten.add(alloc.id)
        return self.lose_folders(alloc).observe()

    def fail_to_start(self, alloc):
        self.update(alloc, status="failed", tasks={"app": TaskState(state="dead", failed=True, driver_failed=True)})
        return self.observe()

    def power_cycle(self, node="client-1"):
        """The tasks that a test starts afterwards have their mounts again."""
        self.time += 0.1
        self.agent(node, "rebooted")
        self.tasks = {key: pid for key, pid in self.tasks.items() if self.allocs[key].node != node}
        self.own_mounts[node] = {}
        self.time += 0.1
        self.start_agent(node)
        return self

    # What the witnesses say

    def _host(self, node):
        tasks = [
            Task(
                alloc=key,
                name="app",
                pid=pid,
                started=pid,
                reads={folder: dict(self.files[mount.source]) for folder, mount in self.views[key].items()},
                mounts=self.views[key],
                own=self.own[key],
            )
            for key, pid in self.tasks.items()
            if self.allocs[key].node == node
        ]
        mounts = [MountView(path=path, id=1, backing=None, source=each) for path, each in self.own_mounts[node].items()]
        alloc_dir = records.AllocDir(source=f"{DISK}/alloc", folders=sorted(self.dirs[node]), mounts=mounts)
        return records.HostSeen(node=node, tasks=tasks, volumes=self.places[node], alloc_dir=alloc_dir)

    def _view(self):
        view = super()._view()

        def as_listed(volume):
            users = [
                alloc.id
                for alloc in self.allocs.values()
                if alloc.node == volume.node and not alloc.ended and not self.has_no_users
                if any(volume.name.partition("/")[2].startswith(each.source) for each in self.requests[alloc.id])
            ]
            sticky = sorted((job, "app") for key, job in self.sticky if key == volume.id)
            return volume.model_copy(update={"users": tuple(users), "sticky": tuple(sticky)})

        nodes = {name: each.model_copy(update={"volumes": dict(self.told[name])}) for name, each in view.nodes.items()}
        listed = {key: as_listed(each) for key, each in self.listed.items()}
        return view.model_copy(update={"nodes": nodes, "host_volumes": listed})

    def broken(self):
        """The rules that are found broken once every grace period has run out."""
        return {each.full_rule for each in self.findings()}
