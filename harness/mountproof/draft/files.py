"""The smallest job and volume files of a case. None has a value of the user's but names, modes and sizes."""

import re
from collections import Counter

from mountproof.history.state import State
from mountproof.nomad.hcl import render
from mountproof.nomad.jobs import job_hcl
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.setup import MountOptions, storage_name
from mountproof.scenario.vocabulary import HOST_PLUGIN_ID, PLUGIN_ID

_OF_MKDIR = ("mode", "uid", "gid")
_NEEDLESS = re.compile(r"\n *(resources|logs) \{[^{}]*\}\n|\n *ephemeral_disk \{\n.*\n *\}\n|(?<=\n) *(#|size +=).*\n")


class Files:
    """Makes each file as a command first names it."""

    def __init__(self, state: State) -> None:
        self._state, self._scenario = state, state.scenario
        self.texts: dict[str, str] = {}

    def job(self, name: str) -> str:
        """A job file of the user's may hold secrets anywhere, so only its groups, tasks and volumes are kept."""
        job, now = self._scenario.jobs[name], self._state.now
        if job.file and name in now.jobs:
            counts = Counter(group for group, _ in {(each.group, each.index) for each in now.allocs_of(name)})
            namespace, identifier = split_name(name)
            text = render("plain-job", id=identifier, namespace=namespace, job=now.jobs[name], counts=counts)
        else:
            flags = job.mount_options and MountOptions(fs_type=job.mount_options.fs_type, flags=("noatime",))
            jobs = {name: job.model_copy(update={"mount_options": flags, "file": None})}
            text = job_hcl(self._scenario.model_copy(update={"jobs": jobs}), name, self._state.plan.versions[0])
        return self._add(name, "nomad.hcl", _NEEDLESS.sub("", text))

    def volume(self, name: str, *, capacity: int | None = None, registers: bool = False) -> str:
        volume, (namespace, identifier) = self._scenario.volumes[name], split_name(name)
        sent = [spec.modes for _, spec in self._state.timeline.specs.get(name, ()) if spec.modes]
        parameters = {key: each for key, each in volume.parameters.items() if key in _OF_MKDIR and each.isdecimal()}
        text = render(
            "plain-volume",
            volume=volume,
            id=identifier,
            namespace=namespace,
            name=storage_name(name, volume),
            plugin=HOST_PLUGIN_ID if volume.host else PLUGIN_ID,
            capacity=capacity or volume.capacity,
            external_id=self._state.now.external_ids.get(name, identifier) if registers else "",
            modes=sent[0] if sent else [(each, volume.attachment) for each in (volume.access, *volume.other_access)],
            parameters=(parameters or {"uid": "65534", "gid": "65534"}) if volume.host == "mkdir" else {},
        )
        return self._add(name, "volume.hcl", text)

    def _add(self, name: str, ending: str, text: str) -> str:
        stem = re.sub(r"[^\w-]+", "-", short_name(name), flags=re.ASCII).strip("-")[:80] or "unnamed"
        names = (f"{stem}{f'-{number}' * (number > 1)}.{ending}" for number in range(1, len(self.texts) + 2))
        file = next(each for each in names if self.texts.get(each, text) == text)
        self.texts[file] = text
        return file
