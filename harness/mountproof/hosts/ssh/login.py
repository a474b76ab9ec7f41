"""Logs in with a key, from a file or from ssh-agent. Nothing here ever prompts."""

import socket
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import paramiko
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import load_ssh_private_key
from paramiko.agent import AgentSSH

from mountproof.errors import HarnessError
from mountproof.hosts.ssh.route import Hop


class _Agent(AgentSSH):
    """The agent at a socket of our choice. paramiko's own class knows only SSH_AUTH_SOCK."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._socket = socket.socket(socket.AF_UNIX)
        with suppress(OSError, paramiko.SSHException):  # As in `ssh`, an agent that is gone has no keys.
            self._socket.connect(path)
            self._connect(self._socket)  # type: ignore[attr-defined]

    def close(self) -> None:
        self._socket.close()


def log_in(transport: paramiko.Transport, hop: Hop) -> None:
    notes: list[str] = []
    with closing(_Agent(hop.agent)) as agent:
        for name, key in _keys(hop, agent, notes):
            try:
                more = transport.auth_publickey(hop.user, key)
            except paramiko.BadAuthenticationType as error:
                more = error.allowed_types
            except paramiko.AuthenticationException:
                notes.append(f"it refused {name}")
                if transport.is_active():
                    continue
                break
            if not more:
                return
            raise HarnessError(f"{hop} asks {hop.user} for {' or '.join(more)}. Let that user in with a key alone")
    raise HarnessError(
        f"could not log in to {hop} as {hop.user}: {'; '.join(notes) or 'there is no key to offer'}. "
        "Check `user` and `key` in the inventory, and that user's ~/.ssh/authorized_keys on the machine"
    )


def _keys(hop: Hop, agent: _Agent, notes: list[str]) -> Iterator[tuple[str, paramiko.PKey]]:
    """Yield each key to offer, with its name. Key files go first, because a machine hangs up after a few refusals."""
    held = {key.get_base64(): key for key in agent.get_keys()}
    for file in hop.keys:
        if in_agent := held.pop(_public_half(file), None):
            yield f"the key {file}", in_agent
            continue
        try:
            key = load_key(file)
        except OSError as error:
            notes.append(f"{file} can't be read ({error.strerror})")
        except TypeError:  # cryptography raises this for a key that has a passphrase.
            command = "ssh-add" if hop.agent else "ssh-agent and ssh-add"
            notes.append(f"{file} has a passphrase (unlock it with {command}, and keep its .pub beside it)")
        except Exception:  # Each kind of key has errors of its own.
            notes.append(f"{file} is not a private Ed25519, ECDSA or RSA key")
        else:
            yield f"the key {file}", key
    if not hop.only_these_keys:
        for each in held.values():
            yield f"the agent's key {each.fingerprint}", each


def load_key(file: Path) -> paramiko.PKey:
    try:
        return paramiko.PKey.from_path(file)
    # paramiko misreads a key that has no comment and happens to need no padding.
    except (paramiko.SSHException, IndexError):
        key = load_ssh_private_key(file.read_bytes(), None)
        if isinstance(key, ec.EllipticCurvePrivateKey):
            return paramiko.ECDSAKey(vals=(key, key.public_key()))
        if isinstance(key, rsa.RSAPrivateKey):
            return paramiko.RSAKey(key=key)
        raise


def _public_half(file: Path) -> str:
    with suppress(OSError, ValueError, IndexError):
        return Path(f"{str(file).removesuffix('.pub')}.pub").read_text().split()[1]
    return ""
