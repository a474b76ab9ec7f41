from types import SimpleNamespace

import pytest

from mountproof.report.folder import results_folder
from mountproof.results.identity import identity_of
from mountproof.runner.case import Case
from mountproof.runner.reuse import Baseline
from tests.saved_runs import broken, healthy, history_in, save_run


def reuse(tmp_path, earlier, wanted, candidate="another build"):
    header = wanted.records[0]
    case = Case(header.plan, tuple(SimpleNamespace(sha256=each.sha256) for each in header.builds), "example/now")
    if not (tmp_path / "earlier").exists():
        save_run(tmp_path / "earlier", [earlier])
    with results_folder(tmp_path / "now") as folder:
        Baseline(tmp_path / "earlier", candidate).reuse(case, identity_of(header), folder)
    return folder.results.cases


def test_the_same_case_is_copied_with_its_files_and_marked(tmp_path):
    (case,) = reuse(tmp_path, healthy(again="one"), healthy(again="another"))
    assert (case.verdict, case.reused) == ("pass", True)
    assert history_in(tmp_path / "now", case.dir).is_file()


@pytest.mark.parametrize(
    "other",
    [
        lambda: healthy("cluster: {acl: true}"),
        lambda: healthy("teardown: true"),
        lambda: healthy(versions=["1.7.7"]),
        lambda: healthy(harness="a later one"),
        lambda: healthy(backend="docker"),
        lambda: healthy(time_scale=2),
    ],
)
def test_a_case_that_differs_in_any_way_runs_again(tmp_path, other):
    assert reuse(tmp_path, healthy(), other()) == ()


def test_so_does_one_on_the_candidate(tmp_path):
    history = healthy()
    assert reuse(tmp_path, history, history, candidate=history.records[0].builds[0].sha256) == ()


def test_and_one_that_was_an_error(tmp_path):
    assert reuse(tmp_path, broken(), broken()) == ()


def test_and_one_whose_history_is_gone(tmp_path):
    history_in(save_run(tmp_path / "earlier", [healthy()]), "example/1.9.7").unlink()
    assert reuse(tmp_path, None, healthy()) == ()


def test_a_scenarios_length_is_that_of_its_earlier_case(tmp_path):
    (case,) = reuse(tmp_path, healthy(), healthy())
    assert Baseline(tmp_path / "earlier", "another build").seconds == {case.scenario: case.seconds}
