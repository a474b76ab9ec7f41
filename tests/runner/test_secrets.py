import json

import pytest

from mountproof.history.file import NAME, read_history
from mountproof.history.records import Answered, CaseBegan, JobSubmitted, Observation, StepBegan
from mountproof.history.views import BuildInfo, MountSpec, Request, Sample
from mountproof.plan.planner import make_plan
from mountproof.results.case import result_of
from mountproof.results.identity import identity_of
from mountproof.results.verdict import judge_history
from mountproof.runner.recorder import Recorder
from mountproof.runner.secrets import Secrets
from mountproof.scenario.model import Scenario

ONE, OTHER = "5ec2e700-0000-4000-8000-000000000001", "5ec2e700-0000-4000-8000-000000000002"
BUILD = BuildInfo(role="both", version="1.9.7", sha256="0" * 64, source="path")


def record(folder, step, answer="", **scenario):
    """All that one step leaves in files, and the rules that it broke, which a recheck must find too."""
    plan = make_plan(Scenario.model_validate({"steps": [step], **scenario}), "single", ["1.9.7"])
    recorder = Recorder(CaseBegan(plan=plan, builds=(BUILD,)), folder)
    recorder.record(StepBegan(time=1, planned=plan.steps[0]))
    recorder.record(Answered(planned=plan.steps[0], samples=(Sample(status=200 * ("api" in step), text=answer),)))
    recorder.record(Observation(time=2))
    recorder.save("log", answer)
    recorder.end("finished")
    result = result_of(recorder.judge, "case")
    assert result_of(judge_history(read_history(folder / NAME)), "case") == result
    saved = "".join(path.read_text() for path in folder.iterdir()) + result.model_dump_json()
    return saved, [finding.rule for finding in result.findings]


@pytest.mark.parametrize(
    "step",
    [
        {"cli": "volume delete -secret k=hush data"},
        {"cli": "volume delete --secret='k=hush hush' data"},
        {"cli": "volume delete '-secret=k=hush hush' data"},
        {"cli": "volume delete -secret k='hush'\\''hush' data"},
        {"cli": "node status -token=hush", "expect": {"contains": "not there"}},
        {"cli": "job run -vault-token hush -"},
        {"cli": "acl bootstrap -", "stdin": "hush\n"},
        {"cli": "volume create -", "stdin": 'secrets {\n  k = "hush\\"hush"\n}'},
        {"cli": "volume create -", "stdin": "secrets {\n  k = <<EOT\nhush\nhush\nEOT\n}"},
        {"cli": "volume create -", "stdin": '{"secrets": [{"k": "hush"}]}'},
        {"api": "PUT /v1/volume/csi/data", "body": {"Volumes": [{"Secrets": {"k": "hush"}}]}},
        {"api": "PUT /v1/volume/csi/data", "body": '{"Volumes": [{"Secrets": {"k": "hush"}}]}'},
        {"api": "POST /v1/acl/bootstrap", "body": {"BootstrapSecret": "hush"}},
        {"api": "PUT /v1/var/db", "body": {"Items": {"db-password": "hush", "api.token": "hushed"}}},
        {"cli": "var put db db_password=hush"},
        {"cli": "volume create -", "stdin": 'secrets { a = "hush" b = "other" }'},
        {"expect_calls": {"rpc": "CreateVolume", "count": 0, "request": {"secrets.k": "hush"}}},
        {"expect_calls": {"rpc": "CreateVolume", "count": 0, "request": {"secrets.k == 'hush'": True}}},
        {"api": "GET /v1/volumes/snapshot?secret=k%3Dhush&x=1"},
        {"cli": "volume create -", "stdin": 'mount_options { mount_flags = ["ro,user=me,pass=hush", "-p hush"] }'},
        {"api": "PUT /v1/volume/csi/data", "body": {"Volumes": [{"MountOptions": {"MountFlags": ["pw=hush"]}}]}},
        {"expect_calls": {"rpc": "CreateVolume", "count": 0, "request": {"mount.mount_flags": ["pw=hush"]}}},
        {"shell": "client-1", "command": ["mount", "-t", "cifs", "-o", "ro,user=me,pw=hush", "/a"]},
        {"shell": "client-1", "command": ["connect", "user=me,password=hush"]},
        {"cli": "job run https://me:hush@jobs.example/web.hcl"},
    ],
)
def test_a_secret_in_a_step_is_not_saved(tmp_path, step):
    assert "hush" not in record(tmp_path, step)[0]


@pytest.mark.parametrize(
    "step",
    [
        {"cli": "volume delete -secret k=zq data"},
        {"cli": "volume create -", "stdin": 'secrets { k = "zq" }'},
        {"api": "PUT /v1/volume/csi/data", "body": {"Secrets": {"k": "zq"}}},
    ],
)
def test_nor_is_a_short_one(tmp_path, step):
    assert "zq" not in record(tmp_path, step)[0]


def test_nor_one_in_the_configuration_however_nomad_spells_it(tmp_path):
    config = {"server": 'vault { token = "hush<&>" }\nserver { encrypt = "hushed==" }\nacl { token_ttl = "30s" }'}
    saved, _ = record(tmp_path, {"cli": "agent-info"}, r'"hush\u003c\u0026\u003e"', cluster={"config": config})
    assert "hush" not in saved
    assert "30s" in saved


@pytest.mark.parametrize(
    ("step", "answer", "rules"),
    [
        ({"api": "GET /v1/x", "expect": {"json": {"length(SecretID)": 36}}}, json.dumps({"SecretID": ONE}), []),
        ({"api": "GET /v1/x", "expect": {"json": {"length(SecretID)": 10}}}, json.dumps({"SecretID": ONE}), ["api"]),
        (
            {"api": f"GET /v1/x?token={ONE}", "expect": {"json": {f"SecretID == '{ONE}'": True}}},
            json.dumps({"SecretID": ONE}),
            [],
        ),
        ({"cli": f"x -token {OTHER}", "expect": {"lacks": OTHER}}, f"Secret ID = {ONE}", []),
        ({"cli": f"x -token {OTHER}", "expect": {"contains": OTHER}}, f"Secret ID = {ONE}", ["cli"]),
        ({"cli": f"x -token {ONE}", "expect": {"lacks": ONE}}, f"it was {ONE}", ["cli"]),
        ({"cli": "x", "expect": {"matches": "= [0-9a-f-]{36}"}}, f"Secret ID    = {ONE}", []),
    ],
)
def test_hiding_a_secret_changes_no_finding(tmp_path, step, answer, rules):
    saved, found = record(tmp_path, step, answer)
    assert found == rules
    assert ONE not in saved
    assert OTHER not in saved


def test_a_secret_that_is_a_common_word_spoils_no_name(tmp_path):
    volumes = {"data": {"secrets": {"a": "data", "b": "true"}}}
    step = {"api": "GET /v1/volume/csi/data", "expect": {"json": {"data": True}}}
    saved, found = record(tmp_path, step, '{"data": true}', volumes=volumes)
    assert found == []
    assert '"default/data"' in saved


def test_nor_a_mount_flag_that_only_an_answer_shows(tmp_path):
    saved, _ = record(
        tmp_path, {"cli": "job inspect web"}, json.dumps({"MountFlags": ["noatime", "pw=hush"]}, indent=2)
    )
    assert "hush" not in saved
    assert "noatime" in saved


def test_nor_any_agent_setting_that_is_not_known_to_be_harmless(tmp_path):
    config = 'datacenter = "east-of-eden"\nclient { meta { db = "hush" pin = 4711 long = "Hush-Hush-1" } }'
    saved, _ = record(tmp_path, {"cli": "node status"}, "long = Hush-Hush-1", cluster={"config": config})
    assert not any(word in saved for word in ("hush", "Hush", "= 4711"))
    assert "east-of-eden" in saved


def plan_of(**scenario):
    return make_plan(Scenario.model_validate(scenario), "single", ["1.9.7"])


def test_mount_flags_that_differ_still_differ_when_they_are_hidden():
    volumes = {name: {"mount_options": {"flags": [f"ro,vers=3.0,password={name}"]}} for name in ("hush", "hushed")}
    secrets = Secrets(plan_of(volumes=volumes, steps=[{"gc": "force"}]))
    assert [secrets.redact(f"ro,vers=3.0,password={name}") for name in volumes] == [
        "ro,vers=3.0,password=<redacted-1>",
        "ro,vers=3.0,password=<redacted-2>",
    ]


ASSERTS_A_SECRET = {
    "volumes": {"data": {"secrets": {"k": "hush", "short": "zq"}, "mount_options": {"flags": ["password=hushed"]}}},
    "steps": [{"expect_calls": {"rpc": "CreateVolume", "request": {"secrets.k": "hush"}}}],
}


def test_a_shrunk_scenario_has_stand_ins_that_agree_with_each_other():
    assert Secrets(plan_of(**ASSERTS_A_SECRET)).with_stand_ins(ASSERTS_A_SECRET) == {
        "volumes": {
            "data": {
                "secrets": {"k": "redacted", "short": "redacted"},
                "mount_options": {"flags": ["password=redacted-1"]},
            }
        },
        "steps": [{"expect_calls": {"rpc": "CreateVolume", "request": {"secrets.k": "redacted"}}}],
    }


def test_a_case_that_asserts_on_a_secret_has_one_identity():
    header = CaseBegan(plan=plan_of(**ASSERTS_A_SECRET), builds=(BUILD,))
    first, second = (Secrets(header.plan).conceal(header) for _ in range(2))
    assert first != second
    assert identity_of(first) == identity_of(second)


def test_nor_a_mount_flag_of_a_job_that_was_run_by_hand():
    request = Request(group="app", source="data", mount_options=MountSpec(flags=("noatime", "pw=hush")))
    job = Secrets(plan_of(steps=[{"gc": "force"}])).conceal(JobSubmitted(job="a/b", count=1, requests=(request,)))
    assert job.requests[0].mount_options.flags == ("noatime", "<redacted-1>")
