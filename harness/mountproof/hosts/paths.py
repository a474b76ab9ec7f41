"""The paths inside a host, which are the same on every backend."""

ROOT = "/run/mountproof"

DISK = f"{ROOT}/disk"
"""The host's own disk. It is a shared mount on a real filesystem, and it outlasts a reboot."""

STORE = f"{ROOT}/store"
"""One folder that all the hosts of a cluster see."""

ENGINE_SOCKET = f"{ROOT}/engine.sock"
"""The socket of the Docker engine inside the host, if it has one."""

PLUGIN_STARTER = f"{ROOT}/plugin-starter.sock"
"""The socket on which the host's init takes requests to start the fake plugin."""

BUNDLE = f"{ROOT}/bundle"

CODE = f"{ROOT}/code"
"""The code of the plugin and the helper. It changes more often than the bundle, so it is cached separately."""

PYTHON = f"{BUNDLE}/bin/python3"
"""This Python can import grpc, google.protobuf and mountproof_plugin, even with an empty environment."""

PATH = f"{BUNDLE}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
"""This search path has `sh`, `sleep` and every program that a Nomad agent runs."""

TASK_ROOT = f"{BUNDLE}/task"
"""A small root for tasks: `sh`, `cat`, `ls` and `sleep` in `/bin`, their libraries, `/etc/passwd` and `/etc/group`."""

TASK_ROOT_FOLDERS = ("bin", "etc", "lib", "lib64")


def nomad(sha256: str) -> str:
    """Return the path of a build that was given to `Backend.prepare`."""
    return f"{ROOT}/builds/{sha256}/nomad"


READ_ERROR, READ_START, READ_DEVICE = "/error", "/start", "/device"
"""The names under which a snapshot gives why a volume can't be read, how a block device begins, and which file is
behind it. No file can have such a name."""
