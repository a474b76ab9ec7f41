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
    assert (hop.host, hop.port, hop.user, hop.known_as) == ("Box.example", 23, "a", "[box.example]:23")
    assert hop.keys == (tmp_path / "a key",)
    hop = route(config + " ProxyCommand via %r %h %p\n", host="b@box", port=22)
    assert (hop.user, hop.known_as, hop.proxy_command) == ("b", "box.example", "via b Box.example 22")


def test_an_include_is_read_and_its_last_block_ends_with_it(route, tmp_path):
    (tmp_path / ".ssh/work.conf").write_text("Host box\n  HostName inner\nHost other\n  Port 1\n")
    hop = route("Include *.conf\nUser all\n", host="box")
    assert (hop.host, hop.port, hop.user) == ("inner", 22, "all")


def test_jump_hosts_chain_and_each_has_its_own_config(route):
    hop = route("Host box\n ProxyJump one,b@two:23\nHost one\n User a\n", host="c@box")
    assert hop.ssh_command() == "ssh -J a@one:22,b@two:23 -p 22 c@box"
    assert route("Host box\n ProxyJump one\n", host="box", jump="other").jump.host == "other"


@pytest.mark.parametrize(
    ("config", "login", "message"),
    [
        ("ProxyJump gate\n", {}, "circle.*ProxyJump none"),
        ("Include config\n", {}, "config includes itself"),
        ("Port many\n", {}, "config can't be used.*many"),
        ("", {"key": "missing"}, "no key at .*missing"),
    ],
)
def test_a_route_that_leads_nowhere_says_why(route, config, login, message):
    with pytest.raises(BadInput, match=message):
        route(config, host="box", **login)
