from junitparser import JUnitXml

from mountproof.report.text import printable
from tests.saved_runs import HOSTILE, LINK, broken, one_of_each, save_run


def read(run):
    (suite,) = JUnitXml.fromfile(str(run / "junit.xml"))
    return suite, {case.classname: case for case in suite}


def kinds(cases):
    return {name: [type(each).__name__ for each in case.result] for name, case in cases.items()}


def test_each_verdict_has_its_outcome(tmp_path):
    suite, cases = read(save_run(tmp_path, one_of_each(), skip=True, missing=["lost/1.9.7"]))
    assert kinds(cases) == {
        "pass": [],
        "unexpected-pass": [],
        "known-bug": ["Skipped"],
        "skip": ["Skipped"],
        "unsupported": ["Skipped"],
        "fail": ["Failure"],
        "error": ["Error"],
        "lost": ["Error"],
    }
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (8, 1, 2, 3)
    assert LINK in cases["known-bug"].result[0].message
    assert LINK in cases["unexpected-pass"].system_out


def test_a_failure_has_the_finding_and_the_mounts(tmp_path):
    (failure,) = read(save_run(tmp_path, one_of_each()))[1]["fail"].result
    assert failure.message == "isolation: team-b/app asked for team-b/data and got team-a/data (bug 18741)"
    assert "✗ wrong volume" in failure.text
    assert "files: fail/1.7.7" in failure.text


def test_fail_on_makes_a_failure(tmp_path):
    found = kinds(read(save_run(tmp_path, one_of_each(), fail_on=["known-bug", "unexpected-pass"]))[1])
    assert (found["known-bug"], found["unexpected-pass"], found["pass"]) == (["Failure"], ["Failure"], [])


def test_markup_and_control_bytes_stay_text(tmp_path):
    name = "<a href=\"x\">&amp; 'b'"
    (error,) = read(save_run(tmp_path, [broken(HOSTILE, name=name)]))[1][name].result
    assert printable(HOSTILE) in error.text
    assert error.message.startswith('<b>&"x"</b> \\x1b[31m\\x00\\x07 ]]>')
