"""The checks see faults that are planted in a real cluster.

`claims` and `protocol` are not here: the catalogue has real bugs that make them fire.
"""

from contextlib import closing

import pytest

from mountproof.checks.verdict import conclude
from mountproof.hosts import open_backend, paths
from mountproof.nomad import layout
from mountproof.plan.planner import make_plan
from mountproof.releases import Releases
from mountproof.runner.case import Case, begin_case, ending
from mountproof.runner.cluster import Cluster
from mountproof.runner.settings import Settings
from mountproof.scenario.document import Document
from mountproof.scenario.load import scenario_from

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]

SCENARIO = """
volumes: {data: , other: , spare: }
jobs: {web: {volumes: [data]}, db: {volumes: [other]}}
steps:
  - run: web
  - run: db
  - {id: wrong-bind, expect_claims: {data: 1}}
  - {id: foreign-data, expect_claims: {data: 1}}
  - {id: left-behind, expect_claims: {data: 1}, within: 2s}
  - {id: wrong-count, expect_claims: {data: 2}, within: 2s}
  - restart: server-1
  - {id: task-killed, expect_claims: {data: 1}, within: 2s}
  - {id: agent-crashed, expect_claims: {data: 3}}
"""

BIND = """
import ctypes, os, sys
os.makedirs(sys.argv[2], exist_ok=True)
sys.exit(ctypes.CDLL(None).mount(sys.argv[1].encode(), sys.argv[2].encode(), None, 4096, None))
"""

PLUGIN = layout.plugin_folder("monolith")


def python(host, code, *arguments):
    done = host.run([paths.PYTHON, "-c", code, *arguments])
    assert done.status == 0, done.stderr


def plant(fault, site):
    client, now = site.agents["client-1"], site.state.now
    host, uses = client.host, {use.job: use for use in now.uses}
    backing = {name: f"{layout.VOLUMES}/{external}" for name, external in now.external_ids.items()}
    if fault == "wrong-bind":
        python(host, BIND, backing["default/spare"], f"{PLUGIN}/{uses['db'].mount.path}")
    elif fault == "foreign-data":
        host.write(f"{backing['default/data']}/stranger.mountproof", b"default/other\n")
    elif fault == "left-behind":
        python(host, BIND, backing["default/spare"], f"{PLUGIN}/per-alloc/ended/spare/usage")
    elif fault == "task-killed":
        host.signal(uses["web"].task.pid, "SIGKILL")
    elif fault == "agent-crashed":
        host.signal(client.pid, "SIGQUIT")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """What was first seen at each step."""
    scenario = scenario_from(Document(SCENARIO, "planted.yaml"), name="planted")
    build = Releases().resolve("1.11.3")
    case = Case(make_plan(scenario, "single", [build.version]), (build,), "planted")
    with closing(open_backend("namespaces")) as backend:
        backend.prepare([build])
        recorder = begin_case(case, backend, tmp_path_factory.mktemp("planted"), Settings())
        with ending(recorder), Cluster(backend, case.builds, recorder, Settings()) as cluster:
            for planned in case.plan.steps:
                if planned.step.id:
                    plant(planned.step.id, cluster.site)
                cluster.apply(planned)
    assert recorder.judge.ended.outcome == "finished", recorder.judge.ended.reason
    assert conclude(recorder.judge).verdict == "fail"
    found = {}
    for breach in recorder.judge.breaches:
        found.setdefault(breach.planned.step.id, set()).add(f"{breach.check}/{breach.problem.rule}")
    return found


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("wrong-bind", "isolation/wrong-volume"),
        ("wrong-bind", "isolation/shared-path"),
        ("foreign-data", "data/foreign"),
        ("left-behind", "mounts/leaked"),
        ("wrong-count", "expectation/claims"),
        ("task-killed", "continuity/task-ended"),
        ("agent-crashed", "agents/died"),
    ],
)
def test_the_check_fires(found, fault, rule):
    assert rule in found.get(fault, ()), found


def test_nothing_fires_where_nothing_was_planted(found):
    assert None not in found
