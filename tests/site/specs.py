"""Jobs and volumes in the shape that Nomad's API gives them."""

import json
import sys
from pathlib import Path

SECOND = 10**9
SINGLE, SHARED = "single-node-writer", "multi-node-multi-writer"


def job(name, source="data", access=SINGLE, *, group=(), task=(), request=(), **keys):
    volume = {"Type": "csi", "Source": source, "AccessMode": access, "AttachmentMode": "file-system", **dict(request)}
    mounts = [{"Volume": "v", "Destination": f"/srv/{source}"}]
    tasks = [{"Name": name, "Driver": "docker", "Config": {"image": name}, "VolumeMounts": mounts, **dict(task)}]
    groups = [{"Name": name, "Volumes": {"v": volume}, "Tasks": tasks, **dict(group)}]
    return {"ID": name, "Region": "global", "TaskGroups": groups, **keys}


def volume(name, access=SINGLE, **keys):
    return {"ID": name, "RequestedCapabilities": [{"AccessMode": access, "AttachmentMode": "file-system"}], **keys}


def of_a_dozen_shapes(number):
    """A job with a name, a namespace, a volume and numbers of its own."""
    many = 2 + number % 7
    shapes = [
        {},
        {"request": {"ReadOnly": True}},
        {"access": SHARED},
        {"access": SHARED, "group": {"Count": many}},
        {"access": SHARED, "group": {"Count": many, "Update": {"Canary": many}}},
        {"request": {"PerAlloc": True}, "group": {"Count": many}},
        {"task": {"ShutdownDelay": many * SECOND}},
        {"task": {"KillTimeout": (10 + many) * SECOND}},
        {"Type": "system", "access": SHARED},
        {"Type": "batch"},
        {"Type": "batch", "Periodic": {"Spec": f"{many} * * * *", "SpecType": "cron"}},
        {"Type": "batch", "ParameterizedJob": {}},
    ]
    return job(f"job-{number}", f"volume-{number}", Namespace=f"team-{number % 5}", **shapes[number % 12])


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for spec in map(of_a_dozen_shapes, range(300)):
        (folder / f"{spec['ID']}.json").write_text(json.dumps({"Job": spec}))
