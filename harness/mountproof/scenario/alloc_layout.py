"""How a Nomad client lays out its allocations' folders, and under which paths the mount tree shows host volumes.

A task's folder is `alloc/ALLOC/TASK` below the agent's `data_dir`. Its allocation's tasks share `alloc/ALLOC/alloc`.
"""

TOP = "alloc"
DYNAMIC_VOLUMES = "host_volumes"
"""Below `data_dir` too, a plugin makes a folder here for each volume, which is named after the volume's ID."""
HOST_VOLUMES = "host-volumes"
"""The mount tree shows every host volume below this, wherever its folder is."""
OWN_FOLDERS = {"alloc": "NOMAD_ALLOC_DIR", "local": "NOMAD_TASK_DIR", "secrets": "NOMAD_SECRETS_DIR"}
"""The folders that Nomad gives every task, each with the variable that says where the task has it."""
DISK_FOLDERS = ("/local", "/alloc/data")
"""What an ephemeral disk keeps, as a task with a root of its own has it."""


def task_folder(alloc: str, task: str) -> str:
    return f"{TOP}/{alloc}/{task}"


def own_folder(alloc: str, task: str, name: str) -> str:
    """Where the client has what the task should have as one of `OWN_FOLDERS`."""
    return f"{TOP}/{alloc}/alloc" if name == "alloc" else f"{task_folder(alloc, task)}/{name}"


def alloc_of(path: str) -> str:
    return path.split("/")[1]


def dynamic_volume_in(path: str) -> str:
    """The ID of the dynamic volume for which a plugin has made this folder, if it is such a folder."""
    above, _, name = path.rpartition("/")
    return name if above.endswith(f"/{DYNAMIC_VOLUMES}") else ""
