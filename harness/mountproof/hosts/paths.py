"""Where things are inside a host. The same on every backend."""

ROOT = "/run/mountproof"

DISK = f"{ROOT}/disk"
"""This host's own, on a real filesystem, and a shared mount. It outlasts a reboot."""

STORE = f"{ROOT}/store"
"""One folder that all the hosts of a cluster see."""

BUNDLE = f"{ROOT}/bundle"

CODE = f"{ROOT}/code"
"""The plugin and the helper. They change more often than the bundle, so they travel apart from it."""

PYTHON = f"{BUNDLE}/bin/python3"
"""Can import grpc, google.protobuf and mountproof_plugin, with an empty environment."""

PATH = f"{BUNDLE}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
"""Has `sh`, `sleep` and whatever a Nomad agent runs."""

TASK_ROOT = f"{BUNDLE}/task"
"""A small root for tasks: `sh`, `cat`, `ls` and `sleep` in `/bin`, their libraries, `/etc/passwd` and `/etc/group`."""

TASK_ROOT_FOLDERS = ("bin", "etc", "lib", "lib64")


def nomad(sha256: str) -> str:
    """The binary of a build that was given to `Backend.prepare`."""
    return f"{ROOT}/builds/{sha256}/nomad"
