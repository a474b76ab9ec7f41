"""`import --live` against a mock, for the answers that a small cluster does not give. tests/live has a real one."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from mountproof.errors import BadInput
from mountproof.site.api import SiteApi
from mountproof.site.cluster import read_cluster
from mountproof.site.found import Found
from tests.site.specs import job


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query, following = dict(parse_qsl(url.query)), ""
        answers = {
            "/v1/status/peers": ["a"],
            "/v1/acl/token/self": {"AccessorID": "1", "Type": "client"},
            "/v1/namespaces": [{"Name": "default"}, {"Name": "closed"}],
            "/v1/job/first": job("first"),
            "/v1/job/second": job("second"),
        }
        if url.path == "/v1/jobs" and query["namespace"] == "default":
            is_first_page = "next_token" not in query
            answers[url.path] = [{"ID": "first"}] if is_first_page else [{"ID": "second"}, {"ID": "hidden"}]
            following = "page-2" * is_first_page
        status, body = (200, json.dumps(answers[url.path])) if url.path in answers else (403, "Permission denied")
        if self.headers["X-Nomad-Token"] != "good":
            status, body = 403, "ACL token not found"
        self.send_response(status)
        self.send_header("X-Nomad-NextToken", following)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:  # Any method but GET is answered with 501.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def read(server, **env):
    found = Found()
    with closing(SiteApi({"NOMAD_ADDR": f"http://127.0.0.1:{server.server_port}", **env})) as api:
        read_cluster(api, found)
    return found


def test_pages_are_followed_and_what_the_token_may_not_see_is_named(server):
    found = read(server, NOMAD_TOKEN="good")
    assert [each.spec["ID"] for each in found.jobs] == ["first", "second"]
    assert "these jobs of the namespace default, which needs read-job: hidden" in found.unseen
    assert "the jobs of the namespace closed, which needs list-jobs" in found.unseen


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"NOMAD_TOKEN": "bad"}, "refused the token.*set NOMAD_TOKEN"),
        ({"NOMAD_ADDR": ""}, "needs NOMAD_ADDR"),
        ({"NOMAD_ADDR": "nomad"}, "must start with"),
        ({"NOMAD_CACERT": __file__}, "can't be read.*NOMAD_CACERT"),
    ],
)
def test_a_wrong_variable_gets_its_remedy(server, env, message):
    with pytest.raises(BadInput, match=message):
        read(server, **env)


def test_an_address_that_does_not_answer_gets_its_remedy(tmp_path):
    with pytest.raises(BadInput, match=r"did not answer.*check NOMAD_ADDR"):
        read_cluster(SiteApi({"NOMAD_ADDR": f"unix://{tmp_path}/none"}), Found())
