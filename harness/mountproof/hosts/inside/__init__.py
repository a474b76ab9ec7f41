"""The programs that run from the bundle, where the hosts are.

Besides the fake plugin, they import only the standard library and the few shared modules that `bundle.code` lists.

init            is a host's pid 1, and forks its helper and its fake plugins
helper          serves one host, from inside it
starter         forks the supervisors of one run
supervisor      makes one cluster's hosts out of namespaces, and carries their helpers' streams in its own
container_init  turns a Docker container into a host, and then becomes its init
reaper_client   holds the connection to Ryuk, which removes a run's Docker resources once that connection closes
relay           stands in, inside a host, for the storage that a driver has a route to
engine          asks the Docker engine inside a host to take an image or to run a container
"""

import gc
import sys
from importlib import import_module

from mountproof.hosts import paths


def command(program: str, *, bundle: str = paths.BUNDLE, code: str = paths.CODE) -> list[str]:
    """Return the command line of one of these programs, given where the two layers are."""
    return [f"{bundle}/bin/python3", "-BES", "-Xutf8", code, program]


def main() -> None:
    gc.disable()  # Imports make no garbage, and looking for it is a tenth of their cost.
    program = import_module(f"{__name__}.{sys.argv[1]}")
    gc.freeze()
    gc.enable()
    program.main()
