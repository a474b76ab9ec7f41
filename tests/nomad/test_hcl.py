import json
import socket
import subprocess

import pytest

from mountproof.nomad.hcl import literal
from mountproof.nomad.jobs import job_hcl, needs_log_collectors
from mountproof.releases import Releases
from tests.histories import History, scenario

AWKWARD = [
    'a" } task "other" {',
    "back\\slash\\",
    "\\b\\f\\u0041",
    "two\nlines\r\tEOF",
    '${upper("x")}',
    "$${x} $$${x} $ ${ $$",
    "%{ if true }x%{ endif } %%{x}",
    "{{ paths }} # /* é 🙂",
    "\b\f\x1b\x7f\u2028",
]


def job_with(texts):
    options = json.dumps({"fs_type": texts[0], "flags": texts}, ensure_ascii=False)
    options = options.replace("\x7f", "\\u007f").replace("\u2028", "\\u2028")
    loaded = scenario(
        f"volumes: {{data: {{}}}}\njobs: {{web: {{volumes: [data], mount_options: {options}}}}}\nsteps: [run: web]"
    )
    return job_hcl(loaded, "default/web", "1.9.7")


def test_a_job_that_sets_only_the_filesystem_does_not_clear_the_volumes_flags():
    loaded = scenario(
        "volumes: {data: {}}\njobs: {web: {volumes: [data], mount_options: {fs_type: xfs}}}\nsteps: [run: web]"
    )
    text = job_hcl(loaded, "default/web", "1.9.7")
    assert '"xfs"' in text
    assert "mount_flags" not in text


@pytest.mark.parametrize(
    ("value", "written"),
    [(True, "true"), (3, "3"), (('a"', "b\n"), r'["a\"", "b\n"]'), ("${x} %{y}", '"$${x} %%{y}"')],
)
def test_a_value_is_written_as_a_literal(value, written):
    assert literal(value) == written


@pytest.mark.parametrize("text", AWKWARD)
def test_text_changes_only_its_own_lines(text):
    pairs = zip(job_with(["plain"]).split("\n"), job_with([text]).split("\n"), strict=True)
    assert [line.split()[0] for plain, line in pairs if line != plain] == ["fs_type", "mount_flags"]


@pytest.mark.root
@pytest.mark.downloads
@pytest.mark.parametrize("version", ["1.7.7"])
def test_nomad_reads_back_the_very_text(version, tmp_path):
    (tmp_path / "job.hcl").write_text(job_with(AWKWARD), encoding="utf-8")
    command = [Releases(source="conda-forge").resolve(version).path, "job", "run", "-output", "job.hcl"]
    # `-output` only parses. The address is ours all the same, so that no other agent can be meant.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {"NOMAD_ADDR": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    options = json.loads(done.stdout)["Job"]["TaskGroups"][0]["Volumes"]["data"]["MountOptions"]
    assert (options["FSType"], options["MountFlags"]) == (AWKWARD[0], AWKWARD)


@pytest.mark.parametrize(
    ("steps", "versions", "needed"),
    [
        ("run: web", ("1.9.7", "1.11.3"), False),
        ("run: web", ("1.5.0", "1.6.3"), True),
        ("run: web, cli: alloc logs -job web", ("1.9.7", "1.11.3"), True),
    ],
)
def test_tasks_have_log_collectors_only_where_a_build_or_a_step_needs_them(steps, versions, needed):
    plan = History(f"steps: [{steps}]", versions=versions, shape="skewed", up=False).plan
    assert needs_log_collectors(plan) == needed
    assert ("disabled" in job_hcl(plan.scenario, "default/web", "1.9.7", collects_logs=needed)) != needed
