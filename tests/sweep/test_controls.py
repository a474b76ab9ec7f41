import pytest

from mountproof.history.records import RemedyTried
from mountproof.plan.model import Point
from mountproof.qualify.answer import answer
from mountproof.qualify.model import Binary, PlannedCase, Question
from mountproof.report import sweep_summary, terminal
from mountproof.report.folder import results_folder
from mountproof.results.case import FOLLOW_UPS
from mountproof.results.case_files import case_files
from mountproof.results.run import Results, read_results
from mountproof.sweep.controls import with_follow_ups
from tests.histories import History
from tests.saved_runs import broken, healthy, mountproof

POINT = Point(name="after-step-1", text="after step 1 (run web)", step=1)
NEITHER = {"old": False, "new": False, "again": True}


def leaking(**options):
    history = History("steps: [run: web, stop: web]", **options).play(1)
    history.begin().stop("web", release=False)
    return history


def point_with(folder, **runs):
    for name, history in runs.items():
        history.save(folder / FOLLOW_UPS / name)
    result = leaking(versions=("1.7.7", "1.9.7")).finish().result().model_copy(update={"point": POINT})
    return with_follow_ups(result, folder)


def exit_status_of_qualify(case):
    old, new = (Binary(label=each, version=each, sha256=each, source="path", spec=each) for each in case.versions)
    plain = healthy().result("plain/1.9.7")
    question = Question(
        candidate=new,
        origins=(old,),
        cases=(PlannedCase(dir=plain.dir, scenario="example", builds=("1.9.7",)),),
        swept=(PlannedCase(dir=case.dir, scenario="example", builds=case.versions),),
    )
    return answer(question, Results(cases=(plain, case))).exit_status


@pytest.mark.parametrize(
    ("shown", "takes", "words", "blocks"),
    [
        ({"old": True, "new": True}, "restart", "any restart at that moment", False),
        ({"old": True, "new": False}, "old", "only the old release has it", False),
        ({"old": False, "new": True}, "new", "only the new release has it", True),
        ({"old": False, "new": False, "again": True}, "change", "only the change of version", True),
        ({**NEITHER, "old-again": False, "new-again": False}, "change", "only the change of version", True),
        ({**NEITHER, "old-again": True, "new-again": False}, "old", "only the old release has it", False),
        ({**NEITHER, "old-again": True, "new-again": True}, "restart", "any restart at that moment", False),
        ({"old": False, "new": False, "again": False}, "chance", "intermittent", True),
        ({"old": False, "new": False}, None, "nothing says", True),
        ({"old": None, "new": True}, None, "nothing says", True),
    ],
)
def test_the_controls_say_what_a_finding_needs_and_whether_it_blocks(tmp_path, shown, takes, words, blocks):
    make = {True: lambda: leaking().finish(), False: healthy, None: broken}
    case = point_with(tmp_path, **{name: make[shows]() for name, shows in shown.items()})
    assert [finding.takes for finding in case.findings] == [takes]
    assert words in "\n".join(terminal.details(case, None, tmp_path))
    assert words in "\n".join(sweep_summary.lines(Results(cases=(case,)), tmp_path))
    assert exit_status_of_qualify(case) == blocks


@pytest.mark.parametrize(
    ("reason", "on_old", "on_new", "status"),
    [
        ("it ended in step 2 of 3: step 1 had failed", True, True, 0),
        ("it ended after step 1 of 3: web did not start", True, False, 0),
        ("it ended in step 2 of 3: step 1 had failed", False, True, 1),
        ("it ended in step 2 of 3: step 1 had failed", None, True, 1),
        ("the host of client-1 stopped answering", True, True, 3),
    ],
)
def test_a_point_that_ends_early_over_the_origins_bug_is_no_error(tmp_path, reason, on_old, on_new, status):
    make = {True: lambda: leaking().finish(), False: healthy, None: broken}
    case = point_with(tmp_path, old=make[on_old](), new=make[on_new]())
    assert exit_status_of_qualify(case.model_copy(update={"reason": reason})) == status


def recovering(*outcomes, end=("finished", "it ended with the remedies")):
    history = leaking().settle()
    for number, outcome in enumerate(outcomes, 1):
        history.add(RemedyTried(remedy=f"remedy {number}", outcome=outcome))
    return history.end(*end)


@pytest.mark.parametrize(
    ("history", "line"),
    [
        (lambda: recovering("not-tried", "failed", "worked"), "recovery: it is healed by remedy 3"),
        (lambda: recovering("failed", "failed"), "recovery: no remedy worked"),
        (lambda: recovering("failed", end=("error", "interrupted")), "recovery: not known, since interrupted"),
        (healthy, "recovery: not known, since nothing got stuck when the case was run again"),
    ],
)
def test_the_result_names_the_remedy_that_worked_or_says_why_it_names_none(tmp_path, history, line):
    assert line in terminal.follow_up_lines(point_with(tmp_path, recovery=history()))


def test_further_runs_and_what_the_budget_left_out_survive_a_merge_and_a_recheck(tmp_path):
    with results_folder(tmp_path / "run") as folder:
        folder.expect(["example/1.9.7", "example/later"])
        folder.leave_out(["example/later"])
        history = leaking().finish()
        history.save(folder.path / "example/1.9.7")
        recovering("worked").save(folder.path / "example/1.9.7" / FOLLOW_UPS / "recovery")
        folder.add(history.result())
    assert mountproof("report", tmp_path / "run", "--out", tmp_path / "merged") == 1
    assert mountproof("recheck", tmp_path / "merged", "--out", tmp_path / "again") == 1
    results = read_results(tmp_path / "again")
    assert (results.cases[0].recovery.healed_by, results.left_out, results.missing) == (
        "remedy 1",
        ("example/later",),
        (),
    )
    assert f"{FOLLOW_UPS}/recovery/history.jsonl" in case_files(tmp_path / "again", "example/1.9.7")
    assert "it is healed by remedy 1" in (tmp_path / "again/report.html").read_text()
