"""A secret is planted in each string of a site in turn. Unless its key is a safe one, `import` lets it out nowhere."""

import json
import random
import re
from fnmatch import fnmatchcase

import pytest

from mountproof.scenario.harmless import SAFE_SETTINGS
from mountproof.site.conversion import converted
from mountproof.site.found import AgentFile, Found, Item
from tests.saved_runs import mountproof
from tests.site.specs import job, volume
from tests.site.test_files import JOB as JOB_FILE
from tests.site.test_files import VOLUME as VOLUME_FILE

OPTIONS = {"FSType": "cifs", "MountFlags": ["noatime", "user=me"]}
TASK = {
    "User": "app",
    "Env": {"A": "a"},
    "Meta": {"a": "a"},
    "Config": {"image": "a", "args": ["a"], "auth": [{"password": "a"}]},
    "Templates": [{"EmbeddedTmpl": "a", "DestPath": "a"}],
    "Artifacts": [{"GetterSource": "a", "GetterHeaders": {"a": "a"}, "GetterOptions": {"sshkey": "a"}}],
    "Vault": {"Role": "a", "Policies": ["a"]},
    "Services": [{"Name": "a", "Tags": ["a"], "Checks": [{"Header": {"a": ["a"]}}]}],
}
GROUP = {"Meta": {"a": "a"}, "Constraints": [{"LTarget": "a", "RTarget": "a", "Operand": "="}]}
JOB = job(
    "db", task=TASK, group=GROUP, request={"MountOptions": OPTIONS}, Namespace="a", Meta={"a": "a"}, VaultToken="a"
)
VOLUME = volume(
    "data",
    MountOptions=OPTIONS,
    RequestedTopologies={"Required": [{"Segments": {"a": "a"}}]},
    **dict.fromkeys(("Name", "Namespace", "PluginID", "ExternalID", "SnapshotID", "CloneID"), "a"),
    **{key: {"a": "a"} for key in ("Secrets", "Parameters", "Context")},
)
AGENT = {
    **dict.fromkeys(("region", "datacenter", "name", "data_dir", "log_level", "a_key_of_a_later_release"), "a"),
    "server": dict.fromkeys(("Encrypt", "oidc_issuer", "redundancy_zone", "license_path"), "a") | {"retry_join": ["a"]},
    "client": {
        **dict.fromkeys(("node_pool", "node_class", "max_kill_timeout"), "a"),
        "meta": {"registry": "a", "list": ["a"]},
        "options": {"anything": "a"},
        "artifact": {"set_environment_variables": "a"},
    },
    "acl": {"replication_token": "a"},
    "consul": {"token": "a", "auth": "a"},
    "vault": {"token": "a"},
    "keyring": {"transit": {"token": "a"}},
    "telemetry": {"datadog_tags": ["a"], "circonus_api_token": "a"},
    "ui": {"consul": {"ui_url": "a"}, "label": {"text": "a"}},
    "http_api_response_headers": {"X-Anything": "a"},
    "plugin": {"docker": {"config": {"infra_image": "a", "extra_labels": ["a"], "logging": {"config": {"a": "a"}}}}},
}
NAMES = ("ID", "Name", "Namespace", "PluginID", "*.Name", "*.Source", "*.Volume", "*.Destination", "*.FSType")
"""The keys of a job or a volume that docs/reference/site.md lists as copied."""

FORMS = ("{}", "https://me:{}@host/a", "--password {}", "a,password={}", "ro,{}=1", "x\n{}", '"{}" ${{a}}')


def planted(value, secret, path=()):
    """Yield the path of each string, with a copy of the whole in which the secret stands there."""
    if isinstance(value, str):
        yield ".".join(path), secret
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from ((at, value | {key: copy}) for at, copy in planted(each, secret, (*path, key)))
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from ((at, [*value[:index], copy, *value[index + 1 :]]) for at, copy in planted(each, secret, path))


@pytest.mark.parametrize("form", FORMS)
def test_a_secret_under_any_key_but_a_safe_one_is_in_nothing_that_is_written(form):
    word = "q" + "".join(random.Random(form).choices("bcdfghjklmnpqrstvwxz0123456789", k=14))

    def site(kind, spec):
        specs = {"job": JOB, "volume": VOLUME, "agent": AGENT, kind: spec}
        agent = AgentFile("agent.json", json.dumps(specs["agent"]), ("server", "client"))
        return converted(Found([Item("job", specs["job"])], [Item("volume", specs["volume"])], [agent]))

    for kind, sample, safe in (("job", JOB, NAMES), ("volume", VOLUME, NAMES), ("agent", AGENT, SAFE_SETTINGS)):
        leaks = {path for path, spec in planted(sample, form.format(word)) if word in repr(site(kind, spec))}
        assert leaks, "the names are copied, so the search must find them"
        assert {path for path in leaks if not any(fnmatchcase(path, each) for each in safe)} == set()


@pytest.mark.downloads
def test_no_complaint_of_nomads_quotes_a_value(tmp_path, capsys):
    """Each string of a file becomes a secret, which lacks one or both of its quotes, or is of the wrong type."""
    agent = 'server {\n  enabled = true\n  encrypt = "a"\n  job_gc_interval = "1m"\n  raft_protocol = "3"\n}\n'
    samples, chance, secrets = (JOB_FILE.replace("{}", '{ default = "a" }'), VOLUME_FILE, agent), random.Random(1), {}
    for sample in samples:
        for match in re.finditer(r'(\w+)\s*= ("[^"$]*")', sample):
            for form in chance.sample(("{}", '"{}', '["{}"]', "{} {}", '"${{{}}}"'), 2):
                word = f"Zq{chance.getrandbits(40):x}"
                secrets[word] = match[1], form
                text = sample[: match.start(2)] + form.format(word, word) + sample[match.end(2) :]
                (tmp_path / f"in/{len(secrets)}").mkdir(parents=True)
                (tmp_path / f"in/{len(secrets)}/file.hcl").write_text(text)
    assert mountproof("import", tmp_path / "in", "--out", tmp_path / "site", "--source", "conda-forge") == 2
    said = "".join([*capsys.readouterr(), *(path.read_text() for path in (tmp_path / "site").rglob("*.*"))])
    assert said.count("Nomad can't parse this") > len(secrets)
    leaks = {key for word, (key, _) in secrets.items() if word in said}
    assert leaks <= {"id", "plugin_id", "namespace", "destination", "volume", "default"}
