import threading
import time

import pytest

from mountproof.report.folder import results_folder
from mountproof.runner import pool
from mountproof.runner.cases import make_cases, repeated
from mountproof.runner.options import RunOptions
from mountproof.scenario.load import find_scenarios
from mountproof.search.trials import TrialRunner
from tests.search.fake_trials import build, on


class Backend:
    def __init__(self):
        self.closed = threading.Event()

    def close(self):
        self.closed.set()


@pytest.fixture
def cases(monkeypatch):
    monkeypatch.setattr(pool, "_STAGGER", 0.05)
    return repeated(make_cases(find_scenarios(["staging-collision"]), on("1.7.7"), build), 3)


def test_the_trials_of_a_search_start_in_turn(cases, tmp_path, monkeypatch):
    starts = []
    monkeypatch.setattr(pool, "run_case", lambda *_, **__: starts.append(time.monotonic()))
    with results_folder(tmp_path) as folder:
        began = time.monotonic()
        trials = TrialRunner(pool.Pool(Backend(), tmp_path, RunOptions(), jobs=3), folder, None).try_all(cases)
    assert [trial.case for trial in trials] == cases
    assert max(starts) - began >= 2 * pool._STAGGER


def test_an_interruption_reports_the_cases_that_had_begun_and_starts_no_more(cases, tmp_path, monkeypatch):
    backend, begun, ended, both = Backend(), [], [], threading.Barrier(2, timeout=30)

    def run_case(case, *_, interrupted, **__):
        begun.append(case)
        both.wait()
        if case is cases[0]:
            raise KeyboardInterrupt
        assert backend.closed.wait(30)
        return interrupted()

    monkeypatch.setattr(pool, "run_case", run_case)
    with pytest.raises(KeyboardInterrupt):
        pool.run_cases(
            cases,
            backend,
            tmp_path,
            RunOptions(),
            jobs=2,
            on_end=lambda *both: ended.append(both),
            on_crash=pytest.fail,
        )
    assert (len(begun), ended) == (2, [(cases[1], True)])


def test_a_crash_in_one_case_leaves_the_others_their_results(cases, tmp_path, monkeypatch):
    ended, crashed = [], []
    monkeypatch.setattr(pool, "run_case", lambda case, *_, **__: 1 / (case is not cases[0]))
    pool.run_cases(
        cases,
        Backend(),
        tmp_path,
        RunOptions(),
        jobs=1,
        on_end=lambda case, _: ended.append(case),
        on_crash=lambda case, error: crashed.append((case, type(error))),
    )
    assert (ended, crashed) == (cases[1:], [(cases[0], ZeroDivisionError)])


def test_once_a_run_is_abandoned_no_case_starts(cases, tmp_path, monkeypatch):
    begun, ended = [], []
    monkeypatch.setattr(pool, "run_case", lambda case, *_, **__: begun.append(case))
    pool.run_cases(
        cases,
        Backend(),
        tmp_path,
        RunOptions(),
        on_end=lambda case, _: ended.append(case),
        abandoned=lambda: bool(ended),
        on_crash=pytest.fail,
        jobs=1,
    )
    assert begun == ended == cases[:1]


def test_tasks_beyond_the_usual_number_start_only_while_there_is_room(tmp_path):
    from mountproof.runner.pool import Pool, PoolTask

    together, started, most = threading.Barrier(3, timeout=30), [], []

    def work():
        started.append(1)
        together.wait()
        most.append(len(started))
        started.pop()

    tasks = iter([PoolTask(work)] * 6)
    Pool(None, tmp_path, None, jobs=1, has_room=lambda running: running < 3).drive(lambda: next(tasks, None))
    assert (len(most), max(most)) == (6, 3)
