"""The `nomad` commands of `runbook.md`. The page prints them and a rehearsal runs them, both from this file."""

import shlex
from string import Template
from typing import NamedTuple


class Command(NamedTuple):
    text: str
    """What follows `nomad`, as a shell takes it."""
    shows: str = ""
    """What a check prints once all is well."""

    def arguments(self, **values: str) -> list[str]:
        return [Template(word).substitute(values) for word in shlex.split(self.text)]


SERVERS = Command("server members", shows="alive")
PEERS = Command("operator raft list-peers", shows="leader")
SAVE_SNAPSHOT = Command('operator snapshot save "$SNAPSHOT"')
CLOSE_CLIENT = Command('node eligibility -disable "$NODE"')
MOVE_ALLOCATION = Command("""alloc stop -detach -namespace='*' "$ALLOC\"""")
DRAIN = Command('node drain -enable -ignore-system -yes "$NODE"')
CLIENT = Command('node status "$NODE"', shows="ready")
PLUGINS = Command("plugin status -type=csi", shows="Healthy")
OPEN_CLIENT = Command('node drain -disable -yes "$NODE"')
