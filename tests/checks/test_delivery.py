"""Each field of each call is spoilt in turn, in the life of a volume that has a value for every field."""

import copy

import pytest

from mountproof.history import records
from mountproof.history.views import MountSpec, TaskMount
from mountproof.scenario.known_bugs import common_bugs
from tests.histories import History, external

SECRETS, CONTEXT, ATTACHED = {"key": "tag-1"}, {"folder": "a"}, {"device": "b"}
SPEC = {
    "name": "new",
    "modes": [("single-node-writer", "file-system")],
    "mount_options": {"fs_type": "xfs", "flags": ["noatime"]},
    "parameters": {"pool": "fast"},
    "secret_tags": SECRETS,
    "capacity": (1, 9),
    "required": [{"zone": "a"}],
    "preferred": [{"zone": "b"}],
    "snapshot_id": "snap",
}


def capability(fs_type="xfs", flags=("noatime",), mode="SINGLE_NODE_WRITER"):
    return {"mount": {"fs_type": fs_type, "mount_flags": list(flags)}, "access_mode": {"mode": mode}}


FOR_THE_JOB = {"volume_capability": capability(), "volume_context": CONTEXT, "secret_tags": SECRETS}
CALLS = {
    "CreateVolume": {
        "name": "new",
        "volume_capabilities": [capability()],
        "parameters": {"pool": "fast"},
        "secret_tags": SECRETS,
        "capacity_range": {"required_bytes": 1, "limit_bytes": 9},
        "accessibility_requirements": {
            "requisite": [{"segments": {"zone": "a"}}],
            "preferred": [{"segments": {"zone": "b"}}],
        },
        "volume_content_source": {"snapshot": {"snapshot_id": "snap"}},
    },
    "ControllerPublishVolume": FOR_THE_JOB,
    "NodeStageVolume": FOR_THE_JOB | {"publish_context": ATTACHED},
    "NodePublishVolume": FOR_THE_JOB | {"publish_context": ATTACHED},
    "ControllerUnpublishVolume": {"secret_tags": SECRETS},
}
ANSWERS = {
    "CreateVolume": {"volume": {"volume_context": CONTEXT}},
    "ControllerPublishVolume": {"publish_context": ATTACHED},
}


class Life(History):
    """The job's requests are whole, and the calls carry what they should, apart from `spoilt`."""

    def __init__(self, spoilt=None, job_options=None, task_mounts=None, steps="stop: web", **options):
        self.sent = copy.deepcopy(CALLS)
        for rpc, fields in (spoilt or {}).items():
            self.sent[rpc] = self.sent[rpc] | fields
        self.job_options, self.task_mounts = job_options or MountSpec(), task_mounts
        volumes = "volumes: {data: {later: true}}\njobs: {web: {volumes: [data]}}"
        super().__init__(volumes, f"steps: [create: data, run: web, {steps}]", **options)
        self.begin().submit(**SPEC).call("CreateVolume")
        self.volumes["default/data"] = external("data")
        self.answer((200, "")).settle().play(1)

    def add(self, record):
        if isinstance(record, records.JobSubmitted):
            mounts = {"app": {"/volumes/data": TaskMount()}, "logs": {"/logs": TaskMount(read_only=True)}}
            whole = {"access": "single-node-writer", "attachment": "file-system", "mount_options": self.job_options}
            requests = tuple(each.model_copy(update=whole | {"mounts": mounts}) for each in record.requests)
            record = record.model_copy(update={"requests": requests})
        elif isinstance(record, records.HostSeen) and self.task_mounts:
            name, mounts = self.task_mounts
            tasks = tuple(each.model_copy(update={"name": name, "mounts": mounts}) for each in record.tasks)
            record = record.model_copy(update={"tasks": tasks})
        super().add(record)

    def call(self, rpc, volume="data", node="client-1", **request):
        call = self.open_call(rpc, volume, node, **self.sent.get(rpc, {}) | request)
        self.close_call(call, response=ANSWERS.get(rpc))

    def broken(self):
        return {(f"{check}/{rule}", subject) for check, rule, subject in self.finish().found()}


SPOILT = [
    *((rpc, "secrets", {"secret_tags": {}}) for rpc in CALLS),
    ("NodeStageVolume", "secrets", {"secret_tags": {"key": "tag-2"}}),
    ("CreateVolume", "parameters", {"parameters": {}}),
    ("CreateVolume", "capacity", {"capacity_range": {"required_bytes": 1}}),
    ("CreateVolume", "topology", {"accessibility_requirements": {"requisite": [{"segments": {"zone": "a"}}]}}),
    ("CreateVolume", "source", {"volume_content_source": {}}),
    ("CreateVolume", "modes", {"volume_capabilities": [capability(mode="MULTI_NODE_MULTI_WRITER")]}),
    ("CreateVolume", "mount-options", {"volume_capabilities": [capability(flags=())]}),
    ("ControllerPublishVolume", "volume-context", {"volume_context": {}}),
    ("ControllerPublishVolume", "read-only", {"readonly": True}),
    ("NodeStageVolume", "publish-context", {"publish_context": {}}),
    ("NodeStageVolume", "mount-options", {"volume_capability": capability(fs_type="ext4")}),
    ("NodePublishVolume", "modes", {"volume_capability": capability(mode="SINGLE_NODE_READER_ONLY")}),
    ("NodePublishVolume", "volume-context", {"volume_context": CONTEXT | {"more": "c"}}),
    ("NodePublishVolume", "read-only", {"readonly": True}),
]
FIRED = {"delivery/task-mount", "delivery/volume-id", *(f"delivery/{rule}" for _, rule, _ in SPOILT)}
OWN = external("data")


def test_a_life_in_which_everything_arrives_passes_and_gives_each_rule_something_to_judge():
    life = Life(task_mounts=("app", {"/volumes/data": TaskMount(source=OWN)}))
    assert life.broken() == set()
    assert set(life.result().coverage.rules) >= FIRED


@pytest.mark.parametrize(("rpc", "rule", "fields"), SPOILT)
def test_a_spoilt_field_breaks_its_rule_and_no_other(rpc, rule, fields):
    assert Life({rpc: fields}).broken() == {(f"delivery/{rule}", rpc)}


def test_a_finding_names_the_secret_and_not_its_tag():
    (finding,) = Life({"NodeStageVolume": {"secret_tags": {"key": "tag-2"}}}).finish().result().findings
    assert finding.message == "NodeStageVolume of default/data has another value for the secret key"


def test_the_jobs_mount_options_are_laid_over_the_volumes():
    options, on_nodes = MountSpec(flags=("ro",)), ("NodeStageVolume", "NodePublishVolume")
    laid_over = {rpc: {"volume_capability": capability(flags=["ro"])} for rpc in on_nodes}
    assert Life(laid_over, options).broken() == set()
    assert Life(None, options).broken() == {("delivery/mount-options", rpc) for rpc in on_nodes}


@pytest.mark.parametrize(("status", "stale"), [(200, {("delivery/secrets", "DeleteVolume")}), (500, set())])
def test_old_secrets_are_wrong_once_an_update_is_accepted(status, stale):
    life = Life(
        steps="stop: web, {register: data, expect: %s}, delete: data" % ("refused" if status == 500 else "accepted")
    )
    life.play(1).begin().submit(**SPEC | {"secret_tags": {"key": "tag-2"}}).answer((status, "no")).settle()
    life.begin().call("DeleteVolume", secret_tags=SECRETS)
    assert life.answer((200, "")).broken() == stale


@pytest.mark.parametrize(
    ("rpc", "broken"), [("DeleteVolume", {("delivery/volume-id", "DeleteVolume")}), ("CreateSnapshot", set())]
)
def test_a_call_must_name_an_external_id_unless_the_user_gave_the_id(rpc, broken):
    life = Life()
    life.call(rpc, "unheard-of")
    assert life.broken() == broken


def test_a_volume_that_the_plugin_made_may_be_deleted_although_nomad_never_listed_it():
    life = Life()
    life.close_call(life.open_call("CreateVolume"), response={"volume": {"volume_id": external("undone")}})
    life.call("DeleteVolume", "undone")
    assert life.broken() == set()


def test_nothing_is_held_to_a_specification_after_a_request_that_could_not_be_read():
    life = Life({"ControllerUnpublishVolume": {"secret_tags": {}}})
    life.add(records.VolumeSubmitted())
    assert life.broken() == set()


@pytest.mark.parametrize(
    ("task", "mounts", "words"),
    [
        ("app", {}, "nothing is mounted there"),
        ("app", {"/volumes/data": TaskMount(source="other")}, "not what was published"),
        ("app", {"/volumes/data": TaskMount(source=OWN, read_only=True)}, "can't write there"),
        ("app", {"/volumes/data": TaskMount(source=OWN, propagation="bidirectional")}, "should be private"),
        ("logs", {"/logs": TaskMount(source=OWN)}, "can write there"),
    ],
)
def test_a_tasks_own_mount_is_held_to_its_volume_mount(task, mounts, words):
    life = Life(task_mounts=(task, mounts))
    assert life.broken() == {("delivery/task-mount", "default/data")}
    assert words in life.result().findings[0].message


@pytest.mark.parametrize(
    ("options", "verdict", "set_aside"),
    [({}, "pass", ["detach-without-secrets"]), ({"expect_fixed": ("detach-without-secrets",)}, "fail", [])],
)
def test_a_common_bug_is_set_aside_unless_it_is_expected_to_be_fixed(options, verdict, set_aside):
    life = Life({"ControllerUnpublishVolume": {"secret_tags": {}}}, common_bugs=common_bugs(), **options)
    result = life.finish().result()
    assert (result.verdict, [bug.id for bug in result.set_aside]) == (verdict, set_aside)


def test_a_common_bug_excuses_no_other_call():
    life = Life({"NodeStageVolume": {"secret_tags": {}}}, common_bugs=common_bugs())
    assert life.broken() == {("delivery/secrets", "NodeStageVolume")}
