"""Logging in to a machine and becoming root there, and each way in which that fails."""

import shutil
import socket
import subprocess
import sys
import threading

import pytest

from mountproof.errors import BadInput
from mountproof.hosts import open_backend
from mountproof.hosts.ssh.login import load_key
from tests.hosts.ssh.servers import new_key
from tests.hosts.waiting import until

pytestmark = pytest.mark.root

RELAY = """
import os, socket, sys, threading
connection = socket.create_connection((sys.argv[1], sys.argv[2]))
def up():
    while data := os.read(0, 65536):
        connection.sendall(data)
threading.Thread(target=up, daemon=True).start()
while data := connection.recv(65536):
    os.write(1, data)
"""


@pytest.fixture
def home(servers, monkeypatch):
    home = servers.new_home()
    for name, value in servers.environment(home).items():
        monkeypatch.setenv(name, value)
    return home


@pytest.fixture
def log_in(servers, home):
    def logged_in(*entries, **changes):
        inventory = servers.inventory(home, entries or [{"host": servers.address, "user": "root", **changes}])
        backend = open_backend("ssh", inventory=inventory)
        backend.close()
        return backend.architecture in ("amd64", "arm64")

    return logged_in


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_each_machine_in_trouble_is_named_with_its_line_and_the_remedy(servers, log_in, closed_port):
    down = f"127.0.0.1:{closed_port}"
    with pytest.raises(BadInput) as refusal:
        log_in(
            f"root@{servers.address}",
            down,
            {"name": "no gate", "host": "back", "jump": down},
            {"name": "no way on", "host": down, "jump": f"root@{servers.address}"},
        )
    direct, gate, onward = str(refusal.value).splitlines()
    assert f"machines.yaml:4: {down}: could not reach 127.0.0.1 port {closed_port}: Connection refused. Check" in direct
    assert "no gate: at the jump host: could not reach" in gate
    assert f"no way on: the jump host 127.0.0.1 port {servers.port} could not reach" in onward


def test_a_port_that_is_not_ssh_gives_a_message_and_no_traceback(log_in, capfd):
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=lambda: server.accept()[0].close()).start()
        with pytest.raises(BadInput, match=r"did not complete an SSH login.*that sshd runs there"):
            log_in(port=server.getsockname()[1])
    assert capfd.readouterr().err == ""


def test_an_unknown_host_key_is_refused_and_not_learned(servers, home, log_in):
    (home / ".ssh/known_hosts").unlink()
    with pytest.raises(BadInput, match=rf"SHA256:.* is not in .*known_hosts.*`ssh -p {servers.port} root@127.0.0.1`"):
        log_in()
    assert not (home / ".ssh/known_hosts").exists()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["# note", "{name} {other}"], r"has changed.*known_hosts:2 has another.*ssh-keygen -f '.*' -R"),
        (["{name} {ed25519}", "@revoked * {ed25519}"], r"is revoked at .*known_hosts:2"),
        (["*,!{name} {ed25519}"], "is not in"),
        (["127.0.0.1 {ed25519}"], "is not in"),
        (["@cert-authority * {ed25519}"], "host certificates are not supported"),
    ],
)
def test_a_host_key_that_known_hosts_does_not_vouch_for_is_refused(servers, home, log_in, lines, message):
    words = {
        "name": f"[127.0.0.1]:{servers.port}",
        "other": servers.back.host_keys["ed25519"],
        **servers.front.host_keys,
    }
    (home / ".ssh/known_hosts").write_text("\n".join(lines).format(**words))
    with pytest.raises(BadInput, match=message):
        log_in()


def test_the_key_of_a_machine_behind_a_jump_host_is_checked_too(servers, home, log_in):
    file = home / ".ssh/known_hosts"
    file.write_text(file.read_text().replace(servers.back.host_keys["ecdsa"], servers.front.host_keys["ecdsa"]))
    with pytest.raises(BadInput, match=r"back: the host key of 127.0.0.1 port 22 has changed"):
        log_in("back")


def test_known_hosts_may_be_hashed_or_have_patterns_and_junk(servers, home, log_in):
    file = home / ".ssh/known_hosts"
    subprocess.run(["ssh-keygen", "-H", "-f", file], check=True, capture_output=True)
    assert "127.0.0.1" not in file.read_text()
    assert log_in("back")
    file.write_text(f"|1|junk a b\r\nhalf\r\nother,[127.0.?.1]:* {servers.front.host_keys['ecdsa']} note\r\n")
    assert log_in()


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_a_key_is_refused_until_the_machine_has_it(servers, home, log_in, kind):
    public = new_key(home / "new", kind)
    with pytest.raises(BadInput, match=r"as root: it refused the key .*/new\. Check .*authorized_keys"):
        log_in(key="new")
    with (servers.front.folder / "home/keys").open("a") as keys:
        print(public, file=keys)
    assert log_in(key="~/new")


def test_a_key_is_read_whatever_its_padding(tmp_path):
    for number in range(20):  # About half of these keys need no padding.
        public = new_key(tmp_path / str(number), "ecdsa")
        assert load_key(tmp_path / str(number)).get_base64() == public.split()[1]


def test_a_refused_key_is_followed_by_the_next(home, log_in):
    new_key(home / "new")
    (home / ".ssh/config").write_text('IdentityFile ~/new\nIdentityFile "~/a key"\n')
    assert log_in()


def test_a_file_that_is_no_key_is_named(home, log_in):
    with pytest.raises(BadInput, match=r"machines.yaml is not a private .* key"):
        log_in(key="machines.yaml")


def test_a_key_with_a_passphrase_works_only_through_the_agent(servers, home, log_in, monkeypatch):
    shutil.copy(servers.key, home / "locked")
    shutil.copy(f"{servers.key}.pub", home / "locked.pub")
    subprocess.run(["ssh-keygen", "-q", "-p", "-a", "1", "-N", "secret", "-f", home / "locked"], check=True)
    with pytest.raises(BadInput, match=r"locked has a passphrase.*ssh-add"):
        log_in(key="locked")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(home / "agent"))
    with subprocess.Popen(["ssh-agent", "-D", "-a", home / "agent"]) as agent:
        try:
            until(lambda: subprocess.run(["ssh-add", "-q", servers.key]).returncode == 0, "the agent")
            assert log_in(key="locked")
            (home / ".ssh/id_ed25519").unlink()
            assert log_in()
            monkeypatch.delenv("SSH_AUTH_SOCK")
            (home / ".ssh/config").write_text(f'IdentityAgent "{home}/agent"\n')
            assert log_in()
        finally:
            agent.terminate()


def test_a_proxy_command_carries_the_connection(servers, home, log_in):
    (home / "relay.py").write_text(RELAY)
    (home / ".ssh/config").write_text(
        f"ProxyCommand '{sys.executable}' '{home}/relay.py' 127.0.0.1 %p\nHostKeyAlias [127.0.0.1]:{servers.port}\n"
    )
    assert log_in(host=f"only-by-proxy.invalid:{servers.port}")


def test_sudo_that_wants_a_password(log_in):
    with pytest.raises(BadInput, match=r"sudo wants a password for careful.*careful ALL=\(root\) NOPASSWD"):
        log_in(user="careful")


def test_a_user_who_is_not_root_needs_sudo(log_in):
    assert log_in(user="admin")
    with pytest.raises(BadInput, match=r"admin is not root.*`sudo: true`"):
        log_in(user="admin", sudo=False)
