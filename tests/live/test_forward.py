import os
import socket
import sys
from contextlib import closing, suppress

import pytest

from mountproof.live.forward import Forward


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
