import pytest

from mountproof.errors import BadInput
from mountproof.hosts import open_backend
from mountproof.hosts.ssh.inventory import load_inventory, split_destination


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "machines.yaml").write_bytes(text.encode())
        return load_inventory(tmp_path / "machines.yaml")

    return loaded


def test_a_machine_is_a_name_or_a_mapping_and_a_file_from_windows_reads_the_same(load):
    text = "machines:\n  - rhel9\n  - {host: 10.1, port: 2222, sudo: no, jump: me@gate}\n"
    machines = load(text)
    assert list(machines) == ["rhel9", "10.1:2222"]
    entry, origin = machines["10.1:2222"]
    assert (entry.sudo, entry.jump.host) == (False, "me@gate")
    assert origin.endswith("machines.yaml:3")
    assert load("\ufeff" + text.replace("\n", "\r\n")) == machines


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a.example", (None, "a.example", None)),
        ("me@corp@10.0.0.1:2222", ("me@corp", "10.0.0.1", 2222)),
        ("2001:db8::1", (None, "2001:db8::1", None)),
        ("ssh://me@[::1]:23", ("me", "::1", 23)),
    ],
)
def test_destinations(text, parts):
    assert split_destination(text) == parts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("machines:\n  - host: a\n    usr: b\n", r":3: .*unknown key `usr`; did you mean `user`"),
        ("machines:\n  - host: a\n    jump:\n      hots: b\n", r":4: .*did you mean `host`"),
        ("machine: [a]\n", r":1: .*did you mean `machines`"),
        ("machines:\n", r":1: `machines` lists none"),
        ("machines:\n  - user: b\n", r":2: .*host"),
        ("machines:\n  - a\n  - a\n", r":3: `a` is listed twice.*`name`"),
        ("machines:\n  - a; reboot\n", r":2: .*\[USER@\]HOST\[:PORT\]"),
        ("machines:\n  - a:70000\n", r":2: .*\[USER@\]HOST\[:PORT\]"),
        ("machines:\n  - {host: a, port: 0}\n", r":2: .*port"),
        ("machines:\n  - {host: a, user: $(id)}\n", r":2: .*not a user's name"),
        ("machines:\n  - {host: a, cache: ~/cache}\n", r":2: .*absolute path"),
        ("format: 2\nmachines: [a]\n", r":1: .*format 2.*upgrade"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(BadInput, match=rf"machines\.yaml{message}"):
        load(text)


def test_the_backend_needs_an_inventory_and_takes_no_image(tmp_path):
    with pytest.raises(BadInput, match="needs --inventory"):
        open_backend("ssh")
    with pytest.raises(BadInput, match="--image is for"):
        open_backend("ssh", inventory=tmp_path, image="debian")
