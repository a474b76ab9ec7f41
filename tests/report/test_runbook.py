"""`runbook.md`, and its commands on a real cluster."""

import json
import re
import subprocess
import sys

import pytest

from mountproof.qualify.answer import answer
from mountproof.report.runbook import write_runbook
from tests.qualify.sites import NEW, OLD, RESTART_BUG, SHARING, asked, results_of
from tests.site.specs import job


def runbook(folder, findings=None, jobs=SHARING, **options):
    question = asked(folder, jobs, **options)
    results = results_of(question, findings)
    write_runbook(folder, results, answer(question.question, results))
    return (folder / "runbook.md").read_text(encoding="utf-8")


def numbered_steps(text):
    """Each step's number and its command, which is empty for a restart of the agent."""
    steps = re.findall(r"(?ms)^(\d+)\. (.*?)(?=^\d+\. |^#)", text)
    return [(int(number), "".join(re.findall(r"```sh\n +(.*)\n", body))) for number, body in steps]


def test_only_a_drains_runbook_drains_and_it_names_what_that_costs(tmp_path):
    jobs = [*SHARING, job("led*ger", request={"Type": "host"})]
    in_place, drain = runbook(tmp_path, jobs=jobs), runbook(tmp_path, RESTART_BUG, jobs)
    assert [[number for number, _ in numbered_steps(each)] for each in (in_place, drain)] == [
        [*range(1, 9)],
        [*range(1, 13)],
    ]
    assert ("-ignore-system" in in_place, "ger can run only" in in_place) == (False, False)
    assert r"- led\*ger can run only where its host volume is" in drain
    assert f"The case site-web+drain/{OLD}-to-{NEW}-server-first ran each command" in drain
    assert all(words in drain for words in ("heartbeat", "leave_on_terminate", "To back out", "If a claim sticks"))


@pytest.mark.parametrize(
    ("versions", "releases"),
    [((OLD, NEW), "1-10-0 1-11-0 1-11-3"), (("1.11.2", NEW), "1-11-3"), (("1.10.5", "2.0.0"), "1-11-0 2-0-0")],
)
def test_it_links_the_notes_of_each_release_that_is_crossed(tmp_path, versions, releases):
    assert re.findall(r"upgrade-specific#nomad-([\d-]+)", runbook(tmp_path, versions=versions)) == releases.split()


def test_it_does_not_pass_for_advice_while_something_blocks(tmp_path):
    assert "Do not follow this page" in runbook(tmp_path, {f"*/{OLD}-to-{NEW}-*": (None, "data/lost")})


def as_an_operator(text):
    """The runbook's steps for one server and two clients, with each command given to a shell as it is written."""
    servers, clients = (numbered_steps(f"{each}\n#") for each in text.split("## The clients"))
    for node, steps in (("server-1", servers), ("client-1", clients), ("client-2", clients)):
        for _, command in steps:
            for job_name in ("a", "b") if "$ALLOC" in command else (None,):
                values = f"NODE={{{{ nodes['{node.replace('server', 'client')}'].id }}}} SNAPSHOT=/tmp/before.snap"
                values += f" ALLOC={{{{ allocs.{job_name}[0].id }}}}" if job_name else ""
                yield (
                    {"shell": "server-1", "command": ["sh"], "stdin": f"{values}\n{command}"}
                    if command
                    else {"upgrade": node}
                )
                yield {"settle": "all"}


@pytest.mark.cluster
@pytest.mark.root
@pytest.mark.downloads
def test_its_commands_upgrade_a_cluster_with_no_finding(tmp_path):
    checks = [{"expect_allocs": {"a": 1, "b": 1}}, {"expect_mounts": {"client-2": []}}]
    start = [{"drain": "client-2", "keep_plugin": True}, {"run": "a"}, {"run": "b"}, {"undrain": "client-2"}]
    scenario = {
        "cluster": {"clients": 2},
        "volumes": {"photos": {"access": "multi-node-multi-writer"}},
        "jobs": {"a": {"volumes": ["photos"], "shutdown_delay": "2s"}, "b": {"volumes": ["photos"]}},
        "steps": [*start, *as_an_operator(runbook(tmp_path / "site", RESTART_BUG)), *checks],
        "teardown": True,
    }
    (tmp_path / "by-hand.yaml").write_text(json.dumps(scenario))
    flags = ["--from", OLD, "--to", NEW, "--backend", "namespaces", "--source", "conda-forge", "--out", "out"]
    done = subprocess.run(
        [sys.executable, "-m", "mountproof", "run", "by-hand.yaml", *flags],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "1 case: 1 pass in" in done.stdout, done.stdout + done.stderr
