import os
import socket
import sys
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from mountproof.errors import BadInput
from mountproof.live.forward import Forward
from mountproof.live.operations import Operations


@pytest.fixture
def forward():
    def dial():
        near, far = socket.socketpair()
        with far:
            far.sendall(b"hello")
        return near

    with closing(Forward(dial, lambda *request: print)) as forward:
        yield forward


def heard(forward):
    with socket.create_connection(forward.server_address, timeout=30) as connection, suppress(ConnectionResetError):
        return connection.recv(100)
    return b""


def test_its_owner_reaches_the_cluster_on_loopback(forward):
    assert forward.server_address[0] == "127.0.0.1"
    assert heard(forward) == b"hello"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says who has a socket")
def test_another_user_is_turned_away(forward):
    forward.users = {os.geteuid() + 1}
    assert heard(forward) == b""


def test_where_no_owner_can_be_told_no_port_is_opened_to_a_cluster_without_acls(monkeypatch):
    monkeypatch.setattr("mountproof.live.operations.can_tell_owners", lambda: False)
    operations = SimpleNamespace(_cluster=SimpleNamespace(cli_environment=dict, authority=None))
    with pytest.raises(BadInput, match="can't keep its other users"):
        Operations.env(operations, os.geteuid())
