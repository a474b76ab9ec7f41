import os
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tools.benchmark.__main__ import Benchmark, main
from tools.benchmark.cpu import seconds_by_owner
from tools.benchmark.figures import Measured, figures
from tools.benchmark.memory import Memory, descendants
from tools.benchmark.runs import CaseTime, Run, phases
from tools.benchmark.tables import report

CPU = {"nomad": 150.0, "harness": 20.0, "helpers": 20.0, "plugin": 9.0, "other": 1.0}
CASE = CaseTime("example", "pass", "", 12.0, {})
RUN = Run(100.0, CPU, 205.0, [Memory(), Memory(300, 900, 2), Memory(400, 900, 20)], [CASE])


def measured(**runs):
    return Measured("a machine", 2, "1.9.7", {name.replace("_", "-"): run for name, run in runs.items()})


def test_each_sample_goes_to_whoever_was_running_and_the_unknown_counts_as_ours():
    listing = """
        mountproof 10
        mountproof 10 PERF_RECORD_FORK(11:11):(10:10)
           python3 11 PERF_RECORD_COMM exec: python3:11/11
           python3 11
           python3 11 PERF_RECORD_FORK(12:12):(11:11)
           python3 12
             nomad 12
             nomad 12 PERF_RECORD_FORK(13:13):(12:12)
     runc:[2:INIT] 13
                sh 13
             nomad 12 PERF_RECORD_FORK(14:14):(12:12)
           python3 14 PERF_RECORD_FORK(14:15):(14:14)
      event engine 14
           python3 14 PERF_RECORD_EXIT(14:14):(12:12)
    """
    spent = seconds_by_owner(listing.splitlines())
    assert spent == {"nomad": 0.002, "harness": 0.001, "helpers": 0.002, "plugin": 0.001, "other": 0.001}


def test_the_phases_add_up_to_the_case():
    times = [("step", 100), ("agent", 100.1), ("agent", 102), ("step", 110), ("agent", 111), ("look", 115)]
    records = [{"kind": kind, "time": time} for kind, time in times]
    assert phases(records, 15.5) == {"hosts": 0.5, "agents": 2, "plugin": 8, "steps": 5}
    assert phases(records[:2], 3) == {}


def test_each_figure_is_held_against_its_target():
    baseline = replace(RUN, seconds=160.0, cpu=CPU | {"nomad": 350.0})
    found = figures(measured(catalogue_present=RUN, catalogue_baseline=baseline))
    assert [(each.value, each.outcome) for each in found] == [
        (0.62, "missed"),
        (1.33, "met"),
        (25, "met"),
        (1.2, "missed"),
    ]


def test_a_budget_is_held_to_the_scenarios_that_take_under_a_minute():
    whole = replace(RUN, cases=[CASE, replace(CASE, name="short"), replace(CASE, name="long", seconds=61.0)])
    (figure,) = figures(measured(qualify_present=whole, budget=RUN))
    assert (figure.detail, figure.outcome) == ("1 of 2", "missed")


def test_an_odd_verdict_and_an_interruption_are_shown_beside_the_figure():
    unexpected = replace(CASE, verdict="error", reason="the disk\nis full")
    baseline = replace(RUN, seconds=500, cases=[unexpected], interrupted=True)
    text = "\n".join(report(measured(catalogue_present=RUN, catalogue_baseline=baseline)))
    assert "| catalogue-baseline | example | error | the disk is full |" in text
    assert "| 0.2 | at most 0.5 | met so far (interrupted), with 1 odd verdict |" in text


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_grandchild_is_found():
    with subprocess.Popen(["sh", "-c", "sh -c 'echo $$; read line'; :"], stdin=-1, stdout=-1) as shell:
        grandchild = int(shell.stdout.readline())
        assert (grandchild, "sh") in descendants(os.getpid())


def test_an_unknown_scenario_is_refused_before_anything_runs(tmp_path):
    result = CliRunner().invoke(main, ["--scenario", "nothing", "--out", str(tmp_path / "out")])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "no scenario nothing" in result.output


def test_a_benchmark_that_was_cut_short_repeats_only_the_run_that_did_not_end(tmp_path, monkeypatch):
    outcomes, ran = [RUN, replace(RUN, interrupted=True), RUN], []

    def measure(arguments, folder):
        folder.mkdir()
        ran.append(folder.name)
        return outcomes.pop(0)

    monkeypatch.setattr("tools.benchmark.__main__.measure", measure)
    with pytest.raises(KeyboardInterrupt):
        Benchmark(tmp_path / "out", "1.9.7", "auto").size()
    again = Benchmark(tmp_path / "out", "1.9.7", "auto")
    again.size()
    assert ran == ["clients-1", "clients-10", "clients-10"]
    assert again.measured.runs == {"clients-1": RUN, "clients-10": RUN}


@pytest.mark.parametrize(("saved", "cause"), [(None, "No such file"), ("{}", "is not this benchmark's")])
def test_a_folder_that_holds_no_benchmark_is_refused(tmp_path, saved, cause):
    if saved:
        (tmp_path / "benchmark.json").write_text(saved)
    result = CliRunner().invoke(main, ["history", "--out", str(tmp_path)])
    assert (result.exit_code, cause in result.output) == (2, True)


def test_figures_of_two_releases_of_nomad_are_not_mixed(tmp_path):
    Benchmark(tmp_path / "out", "1.9.7", "auto").save()
    result = CliRunner().invoke(main, ["history", "--out", str(tmp_path / "out")])
    assert (result.exit_code, "was begun with Nomad 1.9.7" in result.output) == (2, True)
