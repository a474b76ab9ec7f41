"""Each standing check sees a fault that is planted in a real cluster, behind the back of Nomad and of the scenario."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from mountproof.hosts import open_backend, paths
from mountproof.nomad import layout
from mountproof.plan.planner import make_plan
from mountproof.releases import Releases
from mountproof.results.verdict import conclude
from mountproof.runner.case import Case, begin_case, recording_outcome
from mountproof.runner.options import RunOptions
from mountproof.runner.step_runner import StepRunner
from mountproof.scenario.document import Document
from mountproof.scenario.load import scenario_from
from mountproof.scenario.rules import rule_names

MOUNTS_AND_AGENTS = """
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

CALLS_AND_RECORDS = """
volumes: {data: {secrets: {key: s3cret-of-data}}, other: , spare: , unused: }
jobs: {web: {volumes: [data]}, db: {volumes: [other], shutdown_delay: 20s}}
steps:
  - run: web
  - {id: second-node, expect_claims: {data: 1}}
  - {id: left-attached, expect_claims: {data: 1}, within: 2s}
  - {id: no-staging-folder, expect_claims: {data: 1}}
  - {id: no-target-parent, expect_claims: {data: 1}}
  - {id: same-target, expect_claims: {data: 1}}
  - {id: early-expansion, expect_claims: {data: 1}}
  - fault: {rpc: ControllerExpandVolume, error: UNIMPLEMENTED}
  - {id: retried, expect_claims: {data: 1}}
  - {id: secret-logged, expect_claims: {data: 1}, throughout: 3s}
  - {id: other-parameters, expect_claims: {data: 1}}
  - {id: other-id, expect_claims: {data: 1}}
  - {id: deregistered, expect_claims: {data: 1}, within: 2s}
  - {id: snapshot-saved, run: db}
  - {id: snapshot-restored, expect_claims: {data: 1}, throughout: 3s, within: 2s}
"""

HOST_VOLUMES = """
volumes: {files: {host: static}, spare: {host: mkdir}, plugged: {host: fake}}
jobs: {web: {volumes: [files], disk: sticky}}
steps:
  - run: web
  - {id: foreign-on-host, expect_allocs: {web: 1}}
  - {id: disk-emptied, expect_allocs: {web: 1}, within: 2s}
  - {id: tmpfs-unmounted, expect_allocs: {web: 1}}
  - {id: folder-removed, expect_allocs: {web: 1}, within: 2s}
  - {id: plugin-deletes, expect_allocs: {web: 1}, within: 2s}
"""

EXPECTED = [
    ("wrong-bind", "isolation/wrong-volume"),
    ("wrong-bind", "isolation/shared-path"),
    ("foreign-data", "data/foreign"),
    ("left-behind", "mounts/leaked"),
    ("wrong-count", "expectation/claims"),
    ("early-detach", "protocol/unstage-before-detach"),
    ("early-detach", "attachments/missing"),
    ("claim-kept", "claims/leaked"),
    ("task-killed", "continuity/task-ended"),
    ("agent-crashed", "agents/died"),
    ("second-node", "attachments/two-nodes"),
    ("left-attached", "attachments/leaked"),
    ("no-staging-folder", "protocol/staging-folder-exists"),
    ("no-target-parent", "protocol/target-parent-exists"),
    ("same-target", "protocol/unique-target-path"),
    ("early-expansion", "protocol/stage-before-expand"),
    ("retried", "protocol/no-retry-of-unimplemented"),
    ("secret-logged", "protocol/secret-in-log"),
    ("other-parameters", "delivery/parameters"),
    ("other-id", "delivery/volume-id"),
    ("deregistered", "records/changed"),
    ("snapshot-restored", "claims/forgotten-task"),
    ("foreign-on-host", "data/foreign"),
    ("disk-emptied", "data/lost"),
    ("tmpfs-unmounted", "alloc-dir/secrets-on-disk"),
    ("folder-removed", "host-volumes/ghost"),
    ("plugin-deletes", "host-volumes/deleted-unasked"),
]

BIND = """
import ctypes, os, sys
os.makedirs(sys.argv[2], exist_ok=True)
sys.exit(ctypes.CDLL(None).mount(sys.argv[1].encode(), sys.argv[2].encode(), None, 4096, None))
"""

CALL = """
import json, sys, grpc
from mountproof_plugin.csi import RPCS
((method, rpc),) = [each for each in RPCS.items() if each[1].name == sys.argv[2]]
request = rpc.request(**json.loads(sys.argv[3])).SerializeToString()
channel = grpc.insecure_channel(f"unix://{sys.argv[1]}")
channel.unary_unary(method).future(request, timeout=30).code()
"""

UNMOUNT = "import ctypes, sys; sys.exit(ctypes.CDLL(None).umount2(sys.argv[1].encode(), 2))"
APPEND = "import sys; open(sys.argv[1], 'a').write(sys.argv[2])"
WRITER = {"mount": {}, "access_mode": {"mode": "SINGLE_NODE_WRITER"}}
PLUGIN = layout.plugin_folder("monolith")


def python(host, code, *arguments):
    done = host.run([paths.PYTHON, "-c", code, *arguments])
    assert done.status == 0, done.stderr


def call(cluster, rpc, volume, **fields):
    now = cluster.state.now
    socket = layout.PLUGIN_SOCKET % now.nomad.controllers["client-1"].alloc
    request = json.dumps({"volume_id": now.external_ids[f"default/{volume}"], **fields})
    python(cluster.agents["client-1"].host, CALL, socket, rpc, request)


def plant_in_mounts_and_agents(fault, cluster):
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
        call(cluster, "ControllerUnpublishVolume", "data", node_id="client-1")
    elif fault == "claim-kept":  # The controller can't read its own records, so no detach succeeds.
        host.write(f"{paths.STORE}/state/volumes.json", b'{"format": 0}')
    elif fault == "task-killed":
        host.signal(uses["web"].task.pid, "SIGKILL")
    elif fault == "agent-crashed":
        host.signal(client.pid, "SIGQUIT")


def plant_in_calls_and_records(fault, cluster):
    published = next(each.request for each in cluster.state.calls.values() if each.rpc == "NodePublishVolume")
    staging, target = published["staging_target_path"], published["target_path"]
    if fault == "second-node":
        call(cluster, "ControllerPublishVolume", "data", node_id="elsewhere", volume_capability=WRITER)
        call(cluster, "ControllerUnpublishVolume", "data", node_id="elsewhere")
    elif fault == "left-attached":
        call(cluster, "ControllerPublishVolume", "spare", node_id="client-1", volume_capability=WRITER)
    elif fault == "no-staging-folder":
        call(cluster, "NodeStageVolume", "spare", staging_target_path=f"{staging}-spare", volume_capability=WRITER)
        call(cluster, "NodeUnstageVolume", "spare", staging_target_path=f"{staging}-spare")
    elif fault == "no-target-parent":
        call(cluster, "NodePublishVolume", "data", staging_target_path=staging, target_path=f"{target}-gone/a")
        call(cluster, "NodeUnpublishVolume", "data", target_path=f"{target}-gone/a")
    elif fault == "same-target":
        call(cluster, "NodePublishVolume", "spare", target_path=target)
    elif fault == "early-expansion":
        call(cluster, "NodeExpandVolume", "spare", volume_path=f"{target}-spare")
    elif fault == "retried":
        for _ in range(2):
            call(cluster, "ControllerExpandVolume", "data")
    elif fault == "secret-logged":
        python(cluster.agents["client-1"].host, APPEND, layout.LOG, "[DEBUG] mounting with key=s3cret-of-data\n")
    elif fault == "other-parameters":
        call(cluster, "ValidateVolumeCapabilities", "other", parameters={"pool": "slow"}, volume_capabilities=[WRITER])
    elif fault == "other-id":
        call(cluster, "DeleteVolume", "unused", volume_id="unused")
    elif fault == "deregistered":
        assert cluster.nomad.request("DELETE", "/v1/volume/csi/unused").status == 200
    elif fault.startswith("snapshot"):  # The servers go back to a time before `db` ran.
        command = "save" if fault == "snapshot-saved" else "restore"
        answer = cluster.run_cli(["operator", "snapshot", command, "/tmp/servers.snap"])
        assert answer.status == 0, answer.text


def plant_in_host_volumes(fault, cluster):
    host, now = cluster.agents["client-1"].host, cluster.state.now
    (alloc,), volumes = {use.alloc.id for use in now.uses}, now.nomad.nodes["client-1"].volumes
    if fault == "foreign-on-host":
        host.write(f"{volumes['files'].path}/stranger.mountproof", b"host:spare\n")
    elif fault == "disk-emptied":
        python(host, "import os, sys; os.unlink(sys.argv[1])", f"{layout.ALLOCS}/{alloc}/app/local/{alloc}.mountproof")
    elif fault == "tmpfs-unmounted":
        python(host, UNMOUNT, f"{layout.ALLOCS}/{alloc}/app/secrets")
    elif fault == "folder-removed":
        python(host, "import os, sys; os.rmdir(sys.argv[1])", volumes["spare"].path)
    elif fault == "plugin-deletes":
        given = {"VOLUMES_DIR": layout.DYNAMIC_VOLUMES, "VOLUME_ID": volumes["plugged"].id, "PARAMETERS": "null"}
        env = {f"DHV_{key}": each for key, each in (given | {"NAMESPACE": "default", "VOLUME_NAME": "plugged"}).items()}
        assert host.run([layout.HOST_PLUGIN, "delete"], env=env).status == 0


def run_with_faults(text, plant, backend, builds, folder):
    scenario = scenario_from(Document(text, "planted.yaml"), name="planted")
    if not scenario.orders_itself:
        builds = builds[-1:]
    plan = make_plan(scenario, "upgrade" if builds[1:] else "single", [build.version for build in builds])
    case = Case(plan, builds, "planted")
    recorder = begin_case(case, backend, folder, RunOptions())
    with recording_outcome(recorder), StepRunner(backend, case.builds, recorder, RunOptions()) as runner:
        for planned in case.plan.steps:
            if planned.step.id:
                plant(planned.step.id, runner.cluster)
            runner.apply(planned)
    assert recorder.judge.ended.outcome == "finished", recorder.judge.ended.reason
    assert conclude(recorder.judge).verdict == "fail"
    assert not any(b"s3cret" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return recorder.judge.findings


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """What was first seen at each step."""
    builds = tuple(map(Releases(source="conda-forge").resolve, ["1.11.2", "1.11.3"]))
    cases = {
        MOUNTS_AND_AGENTS: plant_in_mounts_and_agents,
        CALLS_AND_RECORDS: plant_in_calls_and_records,
        HOST_VOLUMES: plant_in_host_volumes,
    }
    with closing(open_backend("namespaces")) as backend, ThreadPoolExecutor() as threads:
        backend.prepare(builds)
        runs = [
            threads.submit(run_with_faults, text, plant, backend, builds, tmp_path_factory.mktemp("planted"))
            for text, plant in cases.items()
        ]
        findings = [finding for run in runs for finding in run.result()]
    found = {}
    for finding in findings:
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
        assert found.keys() == dict(EXPECTED).keys(), found
