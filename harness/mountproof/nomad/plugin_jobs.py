"""Takes from the user's own plugin jobs how each of them starts the CSI driver."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, Field

from mountproof.errors import HarnessError, Unsupported
from mountproof.hosts.interface import Host
from mountproof.scenario.setup import OwnFile

_FOLDERS = {"NOMAD_TASK_DIR": "/local", "NOMAD_SECRETS_DIR": "/secrets", "NOMAD_ALLOC_DIR": "/alloc"}
_OF_THE_NODE = re.compile(r"(node|attr)\.unique\.|NOMAD_(SHORT_)?ALLOC_(ID|NAME)")
_REFERENCE = re.compile(r"""\$\{([^}]+)\}|\{\{-?\s*env\s+"([^"]+)"\s*-?\}\}""")


class Launch(BaseModel):
    """How the CSI driver is started for one type of plugin."""

    image: str | None = Field(default=None, exclude=True)
    arguments: Sequence[str] | None = Field(default=None, exclude=True)
    command: Sequence[str] = ()
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    """The text of each file that is written in the driver's container before it starts."""
    socket: str | None = None
    """Where the driver listens, if it is not free to be told."""


def launches_in(file: OwnFile, host: Host, nomad: str) -> Iterator[tuple[str, Launch]]:
    """Yield the type and the launch of each task that has a `csi_plugin` block. `nomad` parses the file on the host."""
    parsed = host.run([nomad, "job", "run", "-output", "-"], stdin=file.contents().encode())
    if parsed.status != 0:
        raise HarnessError(f"{file.path}: {' '.join(parsed.stderr.split())[:300]}")
    for group in json.loads(parsed.stdout)["Job"]["TaskGroups"] or ():
        for task in group["Tasks"] or ():
            if plugin := task.get("CSIPluginConfig"):
                yield plugin["Type"], _launch(task, plugin, file.path)


def _launch(task: dict[str, Any], plugin: dict[str, Any], path: str) -> Launch:
    config = task.get("Config") or {}
    if not config.get("image"):
        raise Unsupported(f"{path}: the task {task['Name']} has no image; give its program as `plugin.command`")
    env, files = {name: _filled(value) for name, value in (task.get("Env") or {}).items()}, {}
    for template in task.get("Templates") or ():
        text = _filled(template.get("EmbeddedTmpl") or "")
        if "{{" in text or not text:
            raise Unsupported(
                f"{path}: the template for {template['DestPath']} needs more than `env`, and the cluster has no "
                "Consul, Vault or variables. Put its text into the job, or use `plugin.env` and `plugin.files`"
            )
        if template.get("Envvars"):
            env |= {name: value.strip("\"'") for name, value in re.findall(r"(?m)^\s*(\w+)\s*=\s*(.*?)\s*$", text)}
        files[_in_container(template["DestPath"])] = text
    for volume in config.get("volumes") or ():  # A job often mounts a rendered template where the driver looks for it.
        source, _, rest = volume.partition(":")
        if (text := files.get(_in_container(source), "")) and rest:
            files[rest.partition(":")[0]] = text
    arguments = [*filter(None, [config.get("command")]), *(config.get("args") or ())]
    return Launch(
        image=config["image"],
        command=[_filled(str(word)) for word in config.get("entrypoint") or ()],
        arguments=[_filled(str(word)) for word in arguments] or None,
        env=env,
        files=files,
        socket=posixpath.join(plugin.get("MountDir") or "/csi", "csi.sock"),
    )


def _in_container(path: str) -> str:
    return posixpath.normpath(posixpath.join("/", _filled(path)))


def _filled(text: str) -> str:
    """Whatever would tell one node or allocation from another becomes the node's name."""

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return "${MOUNTPROOF_NODE}" if _OF_THE_NODE.match(name) else _FOLDERS.get(name, match[0])

    return _REFERENCE.sub(value, text)
