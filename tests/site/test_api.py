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
from mountproof.site.conversion import converted
from mountproof.site.found import Found
from tests.site.specs import job, volume


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query, following = dict(parse_qsl(url.query)), ""
        answers = {
            "/v1/status/peers": ["a"],
            "/v1/acl/token/self": {"AccessorID": "1", "Type": "client"},
            "/v1/namespaces": [{"Name": "default"}, {"Name": "closed"}],
            "/v1/job/first": job("first"),
            "/v1/job/second": job("second", group={"MaxClientDisconnect": 10**9, "PreventRescheduleOnLost": False}),
            "/v1/volumes": [{"ID": "data"}],
            "/v1/volume/csi/data": volume("data"),
        }
        if url.path == "/v1/jobs" and query["namespace"] == "default":
            is_first_page = "next_token" not in query
            answers[url.path] = [{"ID": "first"}] if is_first_page else [{"ID": "second"}, {"ID": "hidden"}]
            following = "page-2" * is_first_page
        status, body = (200, json.dumps(answers[url.path])) if url.path in answers else (403, "Permission denied")
        status, body = self.server.answers.get(url.path, (status, body))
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
        server.answers = {}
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


@pytest.mark.parametrize(
    ("answer", "has_acl"),
    [((400, "ACL support disabled"), False), ((200, '{"AccessorID": "acls-disabled"}'), False), ((404, ""), True)],
)
def test_only_nomads_own_word_says_that_acls_are_off(server, answer, has_acl):
    server.answers["/v1/acl/token/self"] = answer
    assert ("acl: true" in converted(read(server, NOMAD_TOKEN="good")).files["profile.yaml"]) == has_acl


def test_a_volume_may_have_secrets_that_the_api_hides(server):
    assert "secrets" in converted(read(server, NOMAD_TOKEN="good")).workload.volumes["default/data"].traits


def test_a_removed_setting_is_found_in_a_job_of_the_cluster(server):
    found = read(server, NOMAD_TOKEN="good").removals
    assert [(each.place, each.name) for each in found] == [("the job default/second", "max_client_disconnect")]
