"""Each standing check sees a fault that is planted in a real cluster, behind the back of Nomad and of the scenario."""

from contextlib import closing

import pytest

from mountproof.checks.verdict import conclude
from mountproof.hosts import open_backend, paths
from mountproof.nomad import layout
from mountproof.plan.planner import make_plan
from mountproof.releases import Releases
from mountproof.runner.case import Case, begin_case, recording_outcome
from mountproof.runner.options import RunOptions
from mountproof.runner.step_runner import StepRunner
from mountproof.scenario.document import Document
from mountproof.scenario.load import scenario_from
from mountproof.scenario.rules import rule_names

SCENARIO = """
volumes: {data: , other: , spare: , held: }
jobs: {web: {volumes: [data]}, db: {volumes: [other]}, cache: {volumes: [held]}}
steps:
  - run: web
  - run: db
  - run: cache
  - {id: wrong-bind, expect_claims: {data: 1}}
  - {id: foreign-data, expect_claims: {data: 1}}
  - {id: left-behind, expect_claims: {data: 1}, within: 2s}
  - {id: wrong-count, expect_claims: {data: 2}, within: 2s}
  - {id: early-detach, expect_claims: {data: 1}}
  - upgrade: server-1
  - {id: claim-kept, stop: cache, within: 3s}
  - {id: task-killed, expect_claims: {data: 1}, within: 2s}
  - {id: agent-crashed, expect_claims: {data: 3}}
"""

EXPECTED = [
    ("wrong-bind", "isolation/wrong-volume"),
    ("wrong-bind", "isolation/shared-path"),
    ("foreign-data", "data/foreign"),
    ("left-behind", "mounts/leaked"),
    ("wrong-count", "expectation/claims"),
    ("early-detach", "protocol/unstage-before-detach"),
    ("claim-kept", "claims/leaked"),
    ("task-killed", "continuity/task-ended"),
    ("agent-crashed", "agents/died"),
]

BIND = """
import ctypes, os, sys
os.makedirs(sys.argv[2], exist_ok=True)
sys.exit(ctypes.CDLL(None).mount(sys.argv[1].encode(), sys.argv[2].encode(), None, 4096, None))
"""

DETACH = """
import sys, grpc
from mountproof_plugin.csi import RPCS
method = "/csi.v1.Controller/ControllerUnpublishVolume"
request = RPCS[method].request(volume_id=sys.argv[2], node_id="client-1")
grpc.insecure_channel(f"unix://{sys.argv[1]}").unary_unary(method)(request.SerializeToString(), timeout=30)
"""

PLUGIN = layout.plugin_folder("monolith")


def python(host, code, *arguments):
    done = host.run([paths.PYTHON, "-c", code, *arguments])
    assert done.status == 0, done.stderr


def plant(fault, cluster):
    client, now = cluster.agents["client-1"], cluster.state.now
    host, uses = client.host, {use.job: use for use in now.uses}
    backing = {name: f"{layout.VOLUMES}/{external}" for name, external in now.external_ids.items()}
    if fault == "wrong-bind":
        python(host, BIND, backing["default/spare"], f"{PLUGIN}/{uses['db'].mount.path}")
    elif fault == "foreign-data":
        host.write(f"{backing['default/data']}/stranger.mountproof", b"default/other\n")
    elif fault == "left-behind":
        python(host, BIND, backing["default/spare"], f"{PLUGIN}/per-alloc/ended/spare/usage")
    elif fault == "early-detach":
        socket = layout.PLUGIN_SOCKET % now.nomad.controllers["client-1"].alloc
        python(host, DETACH, socket, now.external_ids["default/data"])
    elif fault == "claim-kept":  # The controller can't read its own records, so no detach succeeds.
        host.write(f"{paths.STORE}/state/volumes.json", b'{"format": 0}')
    elif fault == "task-killed":
        host.signal(uses["web"].task.pid, "SIGKILL")
    elif fault == "agent-crashed":
        host.signal(client.pid, "SIGQUIT")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """What was first seen at each step."""
    scenario = scenario_from(Document(SCENARIO, "planted.yaml"), name="planted")
    versions = ["1.11.2", "1.11.3"]
    builds = tuple(map(Releases(source="conda-forge").resolve, versions))
    case = Case(make_plan(scenario, "upgrade", versions), builds, "planted")
    with closing(open_backend("namespaces")) as backend:
        backend.prepare(builds)
        recorder = begin_case(case, backend, tmp_path_factory.mktemp("planted"), RunOptions())
        with recording_outcome(recorder), StepRunner(backend, case.builds, recorder, RunOptions()) as runner:
            for planned in case.plan.steps:
                if planned.step.id:
                    plant(planned.step.id, runner.cluster)
                runner.apply(planned)
    assert recorder.judge.ended.outcome == "finished", recorder.judge.ended.reason
    assert conclude(recorder.judge).verdict == "fail"
    found = {}
    for finding in recorder.judge.findings:
        found.setdefault(finding.planned.step.id, set()).add(finding.full_rule)
    return found


def test_every_check_has_a_planted_fault():
    assert {rule.partition("/")[0] for _, rule in EXPECTED} == set(rule_names())


@pytest.mark.cluster
@pytest.mark.root
@pytest.mark.downloads
class TestInARealCluster:
    @pytest.mark.parametrize(("fault", "rule"), EXPECTED)
    def test_the_check_fires_at_the_step_of_its_fault(self, found, fault, rule):
        assert rule in found.get(fault, ()), found

    def test_nothing_fires_where_nothing_was_planted(self, found):
        assert None not in found, found
