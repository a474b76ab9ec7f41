"""A site with every kind of job, from its files to a qualification."""

import json
import subprocess
import sys

import pytest

from tests.site.specs import SECOND, SHARED, job

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads, pytest.mark.slow]

AGENT = 'region = "eu"\ndatacenter = "east"\nclient {\n  enabled = true\n  node_pool = "storage"\n}\n'
PLUGIN = {"ID": "nfs", "TaskGroups": [{"Tasks": [{"CSIPluginConfig": {"ID": "nfs", "Type": "node"}}]}]}


def with_hooks():
    spec = job("hooks", "hooks", task={"Leader": True, "KillTimeout": 20 * SECOND, "ShutdownDelay": SECOND})
    (group,) = spec["TaskGroups"]
    group |= {"Disconnect": {"LostAfter": 3600 * SECOND}, "EphemeralDisk": {"Sticky": True}}
    mounts = [{"Volume": "v", "Destination": "local/data", "PropagationMode": "host-to-task"}]
    for hook, sidecar in (("prestart", False), ("prestart", True), ("poststart", False), ("poststop", False)):
        lifecycle = {"Hook": hook, "Sidecar": sidecar}
        group["Tasks"].append({"Name": f"{hook}-{sidecar}", "Lifecycle": lifecycle, "VolumeMounts": mounts})
    return spec


JOBS = [
    with_hooks(),
    job("stuck", "stuck", group={"Update": {"Canary": 1}}),
    job("promoted", "promoted", SHARED, group={"Update": {"Canary": 1, "AutoPromote": True}}),
    job("pinned", "pinned", Type="system"),
    job("once", "once", Type="batch"),
    job("everywhere", "everywhere", SHARED, Type="sysbatch"),
    job("nightly", "nightly", Type="batch", Periodic={"Spec": "@daily"}),
    job("asked", "asked", Type="batch", ParameterizedJob={"Payload": "required"}),
]


def test_every_job_of_an_imported_site_runs_and_does_all_its_steps(tmp_path):
    def mountproof(*arguments):
        argv = [sys.executable, "-m", "mountproof", *arguments, "--source", "conda-forge"]
        return subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=1800)

    (tmp_path / "in").mkdir()
    (tmp_path / "in/client.hcl").write_text(AGENT)
    for spec in (*JOBS, PLUGIN):
        (tmp_path / f"in/{spec['ID']}.json").write_text(json.dumps({"Job": spec}))
    assert mountproof("import", "in", "--out", "site").returncode == 0
    flags = ["--site", "site", "--tag", "site", "--out", "out", "--backend", "namespaces", "-j", "8"]
    done = mountproof("qualify", "1.11.3", "--from", "1.11.2", *flags)
    cases = json.loads((tmp_path / "out/results.json").read_text())["cases"]
    assert len({case["scenario"].partition("+")[0] for case in cases}) == len(JOBS)
    for case in cases:
        assert case["verdict"] in ("pass", "known-bug", "fail"), done.stdout
        assert all(each["bug"] and not each["regression"] for each in case["findings"]), done.stdout
        assert all(each["explained_by"] for each in case["findings"] if each["rule"] == "job"), done.stdout
    assert "13380" in done.stdout
    assert len(done.stdout.splitlines()) <= 40
