"""`check`, and `import --live`, on one cluster of real Nomad with ACLs, TLS and a site's own region."""

import json
import shlex

import pytest

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

HERE = ("--backend", "namespaces", "--source", "conda-forge")
SCENARIO = """
cluster: {tls: true, config: agent.hcl}
volumes: {data: {secrets: {key: hush-hush-1}}, team-a/data: {access: multi-node-multi-writer}}
jobs: {web: {volumes: [data]}, team-a/web: {volumes: [data], type: system}}
steps: [run: web, run: team-a/web]
"""
AGENT = """
region     = "eu"
datacenter = "east"
data_dir   = "/var/lib/nomad"
acl { enabled = true }
client { node_pool = "storage" }
"""
READER = 'namespace "default" { capabilities = ["list-jobs", "read-job", "csi-list-volume", "csi-read-volume"] }'


def test_a_site_is_imported_and_damage_by_hand_is_found_and_repeated(user):
    (user.folder / "own.yaml").write_text(SCENARIO)
    (user.folder / "agent.hcl").write_text(AGENT)
    user("up", "own.yaml", "--nomad", "1.9.7", *HERE, "--out", "up")
    assert "no finding" in user("check")

    env = dict(word.split("=", 1) for word in shlex.split(user("env").replace(";", " ")) if "=" in word)
    user("nomad", "--", "acl", "policy", "apply", "reader", "-", stdin=READER)
    token = json.loads(user("nomad", "--", "acl", "token", "create", "-policy", "reader", "-json"))["SecretID"]
    user.options["env"] |= env
    assert "2 jobs, 2 volumes" in user("import", "--live", "--out", "site")
    assert 'node_pool = "storage"' in (user.folder / "site/agents/client/cluster.hcl").read_text()
    assert (
        "fake: it does stage and attach volumes, as the cluster says" in (user.folder / "site/changes.txt").read_text()
    )
    user.options["env"] |= {"NOMAD_TOKEN": token}
    assert "any namespace besides default" in user("import", "--live", "--out", "part")
    user.options["env"] |= {"NOMAD_TOKEN": token[::-1]}
    assert "set NOMAD_TOKEN" in user("import", "--live", "--out", "none", status=2)

    def running():
        return user(
            "nomad",
            "--",
            "job",
            "allocs",
            "-t",
            '{{range .}}{{if eq .ClientStatus "running"}}{{.ID}}{{end}}{{end}}',
            "web",
        )

    user("nomad", "--", "alloc", "stop", "-detach", running()[:6])
    assert "no finding" in user("check")
    user("shell", "client-1", "--", "sh", "-c", f"umount per-alloc/{running().strip()}/data/*")
    assert "✗ web" in user("tree")
    output = user("check", status=1)
    assert "[mounts/missing]" in output
    assert "still mounts: " in user("check", status=1)
    user("down")

    again = shlex.split(user.case("up")["again"])
    assert f"again: {shlex.join(again)}" in output
    user(*again[1:], "--out", "again", status=1)
    assert [(each["check"], each["rule"]) for each in user.case("again")["findings"]] == [("mounts", "missing")]

    # The jobs as a server holds them, with all their defaults filled in, must be fit to run too.
    user("run", "site", "--profile", "site/profile.yaml", "--nomad", "1.11.3", "--order", "server-first", *HERE)
