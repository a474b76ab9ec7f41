import socket
from contextlib import closing

import pytest

from mountproof.hosts import link
from mountproof.hosts.interface import HostLost


class Pair:
    def __init__(self):
        self.near, self.far = socket.socketpair()
        self.recv, self.sendall = self.near.recv, self.near.sendall

    def exit_reason(self):
        return "out of memory"

    def close(self):
        self.near.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def pair():
    pair = Pair()
    with pair.near, pair.far, closing(link.Link(pair)) as pair.link:
        yield pair


def test_a_peer_that_neither_reads_nor_answers_is_lost(pair, monkeypatch):
    monkeypatch.setattr(link, "TIMEOUT", 0.05)
    with pytest.raises(HostLost, match="client-1 did not answer `write`"):
        pair.link.call(1, "client-1", "write", {}, data=bytes(10_000_000))


def test_a_stream_that_ends_gives_its_last_words(pair):
    pair.far.shutdown(socket.SHUT_WR)
    with pytest.raises(HostLost, match="client-1 is gone: out of memory"):
        pair.link.call(1, "client-1", "clock", {})


def test_a_login_banner_on_the_stream_is_quoted(pair):
    pair.far.sendall(b"Welcome to the machine\n")
    with pytest.raises(HostLost, match="Welcome to the machine"):
        pair.link.call(1, "client-1", "clock", {})
