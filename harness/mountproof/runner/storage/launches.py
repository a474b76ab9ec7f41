"""Knows how the CSI driver is started for each type of plugin, and runs the proxy's commands the same way."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from mountproof.errors import Unsupported
from mountproof.hosts import paths
from mountproof.hosts.images import Images
from mountproof.hosts.inner_engine import run_privileged
from mountproof.hosts.interface import Completed, Host
from mountproof.nomad import layout
from mountproof.nomad.containers import python_in_any_image, shared_folders
from mountproof.nomad.jobs import view_flags
from mountproof.nomad.plugin_jobs import Launch, launches_in
from mountproof.scenario.needs import NotForTheDriver
from mountproof.scenario.setup import OwnPlugin
from mountproof.scenario.vocabulary import PLUGIN_JOBS

_USUAL_SOCKET = "/csi/csi.sock"


class Launches:
    def __init__(self, plugin: OwnPlugin, clients: Sequence[Host], architecture: str) -> None:
        self._plugin, self._clients, self._architecture = plugin, clients, architecture
        self._images = Images(clients, architecture)
        self._given: dict[str, Launch] = {}
        self.by_type: dict[str, Launch] = {}
        """Each has its whole command, and its image as the clients' engines know it."""

    def prepare(self, nomad: str) -> None:
        """`nomad` is the path of a binary on the hosts."""
        plugin = self._plugin
        in_jobs = dict(each for file in plugin.jobs for each in launches_in(file, self._clients[0], nomad))
        env = {name: each.get_secret_value() for name, each in plugin.env.items()}
        for kind in PLUGIN_JOBS:
            launch = in_jobs.get(kind) or in_jobs.get("monolith") or (None if in_jobs else Launch())
            if launch:
                self._given[kind] = launch.model_copy(update={"env": launch.env | env})
                self.change(kind, plugin.image, plugin.command, plugin.args)

    def change(self, kind: str, image: str | None, command: Sequence[str], arguments: Sequence[str] | None) -> None:
        """Replace whichever of these are given. A command replaces the arguments too."""
        changes: dict[str, object] = {"image": image} if image else {}
        changes |= {"command": command, "arguments": []} if command else {}
        changes |= {} if arguments is None else {"arguments": arguments}
        given = self._given[kind] = self._given[kind].model_copy(update=changes)
        if given.image is None:
            self.by_type[kind] = given.model_copy(update={"command": [*given.command, *(given.arguments or ())]})
            return
        loaded = self._images.load(given.image)
        usual = () if given.command else loaded.arguments
        whole = [*(given.command or loaded.entrypoint), *(usual if given.arguments is None else given.arguments)]
        if not whole:
            raise Unsupported(f"{given.image} has no entrypoint; give the driver's `command`")
        resolved = {"image": loaded.name, "command": whole, "socket": given.socket or _USUAL_SOCKET}
        self.by_type[kind] = given.model_copy(update=resolved)

    def run(self, host: Host, kind: str, arguments: Sequence[str], env: Mapping[str, str], timeout: float) -> Completed:
        """Run Python with these arguments where the driver can be started, with a view of the plugin's folder."""
        if kind not in self.by_type:
            raise NotForTheDriver(f"it needs a {kind} plugin, and `plugin.jobs` has none")
        if (image := self.by_type[kind].image) is None:
            return host.run([paths.PYTHON, *arguments, *view_flags(kind)], env=env, timeout=timeout)
        binds = [*shared_folders(self._plugin.files), "/dev:/dev"]
        if host.read_folder(folder := layout.plugin_folder(kind)) is not None:
            binds.append(f"{folder}:{layout.PLUGIN_VIEW}:rshared")
        return run_privileged(host, image, [*python_in_any_image(self._architecture), *arguments], env, binds, timeout)


def copy_files(files: Sequence[str], host: Host) -> None:
    """Give a host this machine's files at the same paths, where its backend can't mount them."""
    for top in map(Path, files):
        below = [Path(folder, name) for folder, _, names in os.walk(top) for name in names] if top.is_dir() else [top]
        for path in filter(Path.is_file, below):
            host.write(str(path), path.read_bytes(), mode=path.stat().st_mode & 0o777)
