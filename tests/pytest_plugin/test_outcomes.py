"""The way from a verdict to pytest's reports. Built histories stand in for the runner, so no cluster starts."""

import pytest

from mountproof.results.run import read_results
from tests.pytest_plugin.projects import REPO, outcomes, run_pytest, write
from tests.saved_runs import LINK

VERDICTS = ["error", "fail", "known-bug", "pass", "skip", "unexpected-pass", "unsupported"]
CONFTEST = f"""
    import sys
    from types import SimpleNamespace

    import pytest

    sys.path.insert(0, {str(REPO)!r})

    from mountproof.pytest_plugin import case_factory, scenario_files
    from mountproof.runner.options import RunOptions
    from tests.saved_runs import HOSTILE, broken, one_of_each

    def replay(case, backend, root, settings):
        histories = {{each.scenario.name: each for each in [*one_of_each(), broken(HOSTILE, name="error")]}}
        history = histories[case.plan.scenario.name]
        history.save(root / case.dir)
        return history.judge

    scenario_files.run_case = replay
    backend = SimpleNamespace(prepare=lambda builds: None)
    case_factory.CaseFactory.session = SimpleNamespace(build=lambda spec: None, backend=backend, settings=RunOptions())
"""


@pytest.fixture
def project(tmp_path):
    files = {f"scenarios/{verdict}.yaml": "steps: [restart: client-1]\n" for verdict in VERDICTS}
    files["scenarios/skip.yaml"] += "requires: {client: '>=9'}"
    ini = "[pytest]\nmountproof = --nomad 1.9.7\nmountproof_scenarios = scenarios\naddopts = --junitxml=pytest.xml"
    write(tmp_path, files | {"pytest.ini": ini, "conftest.py": CONFTEST})
    return tmp_path


def by_verdict(project):
    return outcomes(project / "pytest.xml")


@pytest.mark.parametrize("workers", ["0", "2"])
def test_each_verdict_has_its_outcome_and_its_files(project, workers):
    done = run_pytest(project, "-n", workers, "-ra")
    assert "1 failed, 1 passed, 2 skipped, 1 xfailed, 1 xpassed, 1 error" in done.stdout, done.stdout
    assert by_verdict(project) == {
        "pass": "passed",
        "unexpected-pass": "passed",
        "known-bug": "xfail",
        "skip": "skipped",
        "unsupported": "skipped",
        "fail": "failure",
        "error": "error",
    }
    assert LINK in done.stdout
    assert "✗ wrong volume" in done.stdout
    assert "\x1b" not in done.stdout
    results = project / "mountproof-results/latest"
    assert [case.verdict for case in read_results(results).cases] == VERDICTS
    assert len(list(results.glob("*/1.9.7/history.jsonl"))) == 6
    assert {"junit.xml", "summary.md", "report.html"} <= {each.name for each in results.iterdir()}


def test_last_failed_repeats_the_failure_and_the_error(project):
    run_pytest(project)
    run_pytest(project, "--lf")
    assert by_verdict(project) == {"fail": "failure", "error": "error"}


@pytest.mark.parametrize(
    ("arguments", "changed"),
    [
        (["--runxfail"], {"known-bug"}),
        (["-o", "xfail_strict=true", "--mountproof=--fail-on unsupported"], {"unexpected-pass", "unsupported"}),
    ],
)
def test_what_else_can_be_made_to_fail(project, arguments, changed):
    run_pytest(project, *arguments)
    assert {name for name, outcome in by_verdict(project).items() if outcome == "failure"} == {"fail", *changed}


def test_a_known_bug_does_not_excuse_what_goes_wrong_afterwards(project):
    hook = """
    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown():
        raise AssertionError("found late")
    """
    write(project, {"conftest.py": CONFTEST + hook})
    done = run_pytest(project, "-k", "known")
    assert "1 xfailed, 1 error" in done.stdout, done.stdout


def test_a_misspelt_bug_is_an_error(project):
    done = run_pytest(project, "-k", "known", "--mountproof=--expect-fixed 1874")
    assert by_verdict(project) == {"known-bug": "error"}
    assert "no known bug `1874`" in done.stdout


def test_a_backend_that_can_not_open_is_an_error_that_no_xfail_hides(tmp_path):
    test = "import pytest\n@pytest.mark.xfail\ndef test_it(cluster): ..."
    write(tmp_path, {"test_it.py": test})
    done = run_pytest(tmp_path, "--junitxml=pytest.xml", "--mountproof=--nomad 1.9.7 --backend namespaces --image x")
    assert outcomes(tmp_path / "pytest.xml") == {"test_it[1.9.7]": "error"}
    assert "--image is for --backend docker" in done.stdout
    assert done.returncode == 1
