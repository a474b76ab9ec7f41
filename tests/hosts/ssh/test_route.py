import pytest

from mountproof.errors import BadInput
from mountproof.hosts.ssh.inventory import Login
from mountproof.hosts.ssh.route import find_route


@pytest.fixture
def route(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".ssh").mkdir()

    def found(config, **login):
        (tmp_path / ".ssh/config").write_text(config)
        return find_route(Login(**login), tmp_path)

    return found


def test_the_inventory_wins_over_the_config(route, tmp_path):
    (tmp_path / "a key").touch()
    config = 'Host box\n HostName Box.example # rack 3\n User a\n Port 23\n IdentityFile "~/a key"\n'
    hop = route(config, host="box")
    assert (hop.host, hop.port, hop.user, hop.known_as) == ("box.example", 23, "a", "[box.example]:23")
    assert hop.keys == (tmp_path / "a key",)
    hop = route(config + " ProxyCommand via %r %h %p\n", host="b@box", port=22)
    assert (hop.user, hop.known_as, hop.proxy_command) == ("b", "box.example", "via b box.example 22")


def test_an_include_is_read_and_its_last_block_ends_with_it(route, tmp_path):
    (tmp_path / ".ssh/work.conf").write_text("Host box\n  HostName inner\nHost other\n  Port 1\n")
    hop = route("Include *.conf\nUser all\n", host="box")
    assert (hop.host, hop.port, hop.user) == ("inner", 22, "all")


def test_jump_hosts_chain_and_each_has_its_own_config(route):
    hop = route("Host box\n ProxyJump one,b@two:23\nHost one\n User a\n", host="c@box")
    assert hop.ssh_command() == "ssh -J a@one:22,b@two:23 -p 22 c@box"
    assert route("Host box\n ProxyJump one\n", host="box", jump="other").jump.host == "other"


def test_an_include_inside_a_block_applies_only_to_that_block(route, tmp_path):
    (tmp_path / ".ssh/work.conf").write_text("Host *\n  Port 2222\n")
    config = "Host work\n  Include work.conf\n"
    assert (route(config, host="work").port, route(config, host="box").port) == (2222, 22)


def test_the_first_of_a_proxy_command_and_a_jump_host_wins(route):
    hop = route("Host box\n ProxyCommand via %n\n ProxyJump gate\n", host="box")
    assert (hop.proxy_command, hop.jump) == ("via box", None)
    hop = route("Host box\n ProxyJump gate\n ProxyCommand via %n\n", host="box")
    assert (hop.proxy_command, hop.jump.host) == (None, "gate")


def test_tokens_are_filled_in(route, tmp_path):
    (tmp_path / "rack3-me").touch()
    config = f"HostKeyAlias rack3\nIdentityFile %d/%k-%r\nUserKnownHostsFile {tmp_path}/%k ~/.ssh/more\n"
    hop = route(config, host="me@box")
    assert hop.keys == (tmp_path / "rack3-me",)
    assert hop.known_hosts[:2] == (tmp_path / "rack3", tmp_path / ".ssh/more")


@pytest.mark.parametrize(
    ("config", "agent"),
    [("", "/usual"), ("IdentityAgent none", ""), ("IdentityAgent /own/%r", "/own/me"), ("IdentityAgent $OTHER", "/b")],
)
def test_the_agent_is_the_one_that_the_config_names(route, monkeypatch, config, agent):
    monkeypatch.setenv("SSH_AUTH_SOCK", "/usual")
    monkeypatch.setenv("OTHER", "/b")
    assert route(config, host="me@box").agent == agent


def test_a_machine_without_openssh_is_told_to_install_it(route, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="Install OpenSSH's client"):
        route("", host="box")


@pytest.mark.parametrize(
    ("config", "login", "message"),
    [
        ("ProxyJump gate\n", {}, "jumphost loop via gate"),
        ("Host gate\n ProxyJump box\nHost box\n ProxyJump gate\n", {}, "circle.*ProxyJump none"),
        ("Include config\n", {}, "Too many recursive configuration includes"),
        ("Port many\n", {}, "config line 1: Bad port 'many'"),
        ("", {"key": "missing"}, "no key at .*missing"),
    ],
)
def test_a_route_that_leads_nowhere_says_why(route, config, login, message):
    with pytest.raises(BadInput, match=message):
        route(config, host="box", **login)
