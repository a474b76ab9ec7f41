import socket
from types import SimpleNamespace

import pytest

from mountproof.history.views import Sample
from mountproof.nomad.transport import Credentials, Transport, Unanswered

PLAIN = b"HTTP/1.1 404 Not Found\r\nContent-Length: 9\r\n\r\nnot found"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nb\r\n[\r\n\r\n0\r\n\r\n\xc3\r\n2\r\n\xa9]\r\n0\r\n\r\n"


def pipelined(answers, count):
    host = SimpleNamespace(name="server-1", exchange=lambda port, data, timeout: answers)
    return Transport(host, Credentials(), 5).get_all(["/v1/nodes"] * count)


def test_pipelined_answers_are_split_in_their_order():
    plain, chunked = Sample(status=404, text="not found"), Sample(status=200, text="[\r\n\r\n0\r\n\r\né]")
    assert pipelined(PLAIN + CHUNKED + PLAIN, 3) == [plain, chunked, plain]


@pytest.mark.parametrize("whole", [PLAIN + CHUNKED, CHUNKED + PLAIN])
def test_an_answer_that_is_cut_off_anywhere_is_refused(whole):
    for length in range(len(whole)):
        with pytest.raises(Unanswered, match="server-1 did not answer GET /v1/nodes"):
            pipelined(whole[:length], 2)


def test_a_connection_is_used_again_and_a_path_cannot_add_a_header():
    ours, agent = socket.socketpair()
    with ours, agent:
        connections = [ours]
        host = SimpleNamespace(name="server-1", dial=lambda port: connections.pop())
        transport = Transport(host, Credentials(token="t0ken"), 5)
        for _ in range(2):
            agent.sendall(PLAIN)
            assert transport.request("PUT", "/v1/a b\r\nX: é", {"k": 1}) == Sample(status=404, text="not found")
            assert agent.recv(999).split(b"\r\n") == [
                b"PUT /v1/a%20b%0D%0AX:%20%C3%A9 HTTP/1.1",
                b"Host: localhost:4646",
                b"Content-Length: 8",
                b"X-Nomad-Token: t0ken",
                b"",
                b'{"k": 1}',
            ]


def talking_to(agent_sends, timeout):
    ours, agent = socket.socketpair()
    agent.sendall(agent_sends)
    return Transport(SimpleNamespace(name="server-1", dial=lambda port: ours), Credentials(), timeout), agent


ENDLESS = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n{}\n\r\n"


@pytest.mark.parametrize("sent", [ENDLESS, b"HTTP/0.0 200 OK\r\nContent-Type: application/json\r\n\r\n{}\n"])
def test_a_stream_is_cut_off_and_keeps_what_came(sent):
    transport, agent = talking_to(sent, 600)
    with agent:
        assert transport.request("GET", "/v1/event/stream", listen=0.05) == Sample(status=200, text="{}\n")


@pytest.mark.parametrize(("sent", "listen"), [(ENDLESS, None), (b"", None), (b"", 0.01)])
def test_an_answer_that_never_ends_or_never_begins_misses_the_deadline(sent, listen):
    transport, agent = talking_to(sent, 0.05)
    with agent, pytest.raises(Unanswered, match=r"timed out after 0\.05 s"):
        transport.request("GET", "/v1/nodes", listen=listen)
