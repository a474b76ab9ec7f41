"""Says which machines an audit reads, and how it reaches each."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mountproof.audit.machines import Tables, read_here, read_over_ssh
from mountproof.audit.servers import Client
from mountproof.errors import BadInput, HarnessError
from mountproof.hosts.ssh.inventory import Login, load_inventory, split_destination
from mountproof.hosts.ssh.route import find_route
from mountproof.scenario.fields import suggest

_FIELDS = ("{name}", "{address}")


class Target(NamedTuple):
    label: str
    read: Callable[[], Tables]
    client: str | None = None
    """The client that the machine should be. Without one, its allocations or its name say which it is."""
    is_here: bool = False


def check_login(login: str) -> None:
    try:
        split_destination(login.replace("{name}", "name").replace("{address}", "address"))
    except ValueError:
        raise BadInput(
            f"--ssh: {login!r} is no login; write [USER@]HOST[:PORT], in which {{name}} and {{address}} may stand"
        ) from None


def inventory_targets(path: Path) -> Iterator[Target]:
    for label, (entry, origin) in load_inventory(path).items():
        try:
            yield Target(label, partial(read_over_ssh, find_route(entry, path.parent), sudo=bool(entry.sudo)))
        except BadInput as error:
            raise BadInput(f"{origin}: {label}: {error}") from None


def find_targets(here: str | None, logins: Sequence[str], clients: Collection[Client]) -> list[Target]:
    own = _client_called(here, clients).name if here is not None else None
    targets = [Target(own, read_here, own, is_here=True)] if own else []
    # A machine that registered again has left an old record, which is down and has its name or its address.
    in_use = {key for each in clients if each.node.status != "down" for key in (each.nomad_name, each.address)}
    current = [each for each in clients if each.node.status != "down" or not in_use & {each.nomad_name, each.address}]
    for login in dict.fromkeys(logins):
        if not any(each in login for each in _FIELDS):
            targets.append(Target(login, partial(_log_in, login)))
            continue
        for client in (each for each in current if each.name != own):
            address = f"[{client.address}]" if ":" in client.address else client.address
            # The servers have these from the clients, so neither may bring a user or a port of its own.
            name = client.nomad_name if not {*"@:/"} & {*client.nomad_name} else f" {client.nomad_name}"
            filled = login.replace("{address}", address).replace("{name}", name)
            targets.append(Target(client.name, partial(_log_in, filled), client.name))
    return targets


def _log_in(login: str) -> Tables:
    try:
        split_destination(login)
    except ValueError:
        raise HarnessError(
            f"{login.strip()!r} is no host's name; reach it by {{address}} or with --inventory"
        ) from None
    return read_over_ssh(find_route(Login(host=login), Path()), sudo=False)


def _client_called(word: str, clients: Collection[Client]) -> Client:
    named = [each for each in clients if word in (each.nomad_name, each.name)]
    found = named or [each for each in clients if len(word) > 1 and each.node.id.startswith(word.lower())]
    found = [each for each in found if each.node.status != "down"] or found
    if not found:
        raise BadInput(f"--here: the cluster has no client `{word}`; {suggest(word, [each.name for each in clients])}")
    if len(found) > 1:
        raise BadInput(
            f"--here: `{word}` fits several clients; give one ID: {', '.join(each.node.id for each in found[:5])}"
        )
    return found[0]
