"""The page as a file."""

import pytest

from mountproof.results.case import Bug
from tests.histories import collision
from tests.report.html.pages import page, saved
from tests.report.made_up import NEW, OLD, case


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) - 20], "cut off in the middle"),
        (lambda text: "".join(text.splitlines(keepends=True)[:-1]), "cut off here"),
        (lambda text: text.replace('"format":2', '"format":99', 1), "format 99"),
        (lambda text: "", "cut off here"),
    ],
)
def test_a_damaged_history_is_shown_as_such(tmp_path, damage, message):
    result, path = saved(tmp_path, collision()), tmp_path / "example/case/history.jsonl"
    path.write_text(damage(path.read_text()))
    text = page(tmp_path, result)
    assert message in text
    assert "asked for team-b/data and got team-a/data" in text
    assert ('class="timeline"' in text) == ("cut off" in message and bool(path.read_text()))
    assert str(tmp_path) not in text


def test_missing_histories_and_missing_cases_are_named(tmp_path):
    text = page(tmp_path, case(OLD), missing=["example/never-ran"])
    assert "history is missing" in text
    assert "example/never-ran" in text
    assert "No case has a result" in page(tmp_path)


def test_a_link_out_of_the_results_is_not_followed(tmp_path):
    result = saved(tmp_path / "elsewhere", collision())
    (tmp_path / "out").mkdir()
    (tmp_path / "out/example").symlink_to(tmp_path / "elsewhere/example")
    assert "not inside the results" in page(tmp_path / "out", result)


def test_only_a_web_address_becomes_a_link(tmp_path):
    text = page(tmp_path, case(OLD, "1", known_bugs=[Bug(id="1", url="javascript:void(0)")]), case(NEW, "2"))
    assert "javascript:" not in text
    assert 'href="https://github.com/hashicorp/nomad/issues/2"' in text


def test_a_failing_case_names_its_bug_with_the_evidence(tmp_path):
    text = page(tmp_path, saved(tmp_path, collision()))
    assert 'href="https://github.com/hashicorp/nomad/issues/18741"' in text
    assert "evidence: team-a/data was staged on client-1 at staging/data/rw, which has no namespace" in text


def test_a_log_that_is_a_link_does_not_get_into_the_page(tmp_path):
    result = saved(tmp_path / "out", collision())
    (tmp_path / "private.log").write_text("[ERROR] not for the page")
    (tmp_path / "out/example/case/logs").mkdir()
    (tmp_path / "out/example/case/logs/client-1.log").symlink_to(tmp_path / "private.log")
    assert "not for the page" not in page(tmp_path / "out", result)


def test_results_that_do_not_say_where_a_finding_points_still_get_their_marks(tmp_path):
    result = saved(tmp_path, collision())
    findings = tuple(each.model_copy(update={"path": None}) for each in result.findings)
    assert "✗ wrong volume" in page(tmp_path, result.model_copy(update={"findings": findings}))
