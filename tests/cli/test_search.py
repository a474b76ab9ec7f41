"""What `explore` and `shrink` refuse, and which finding `shrink` keeps."""

from textwrap import dedent
from types import SimpleNamespace

import pytest

from mountproof.cli.shrink import _choose
from mountproof.errors import BadInput, HarnessError
from mountproof.search.trials import Trial
from tests.histories import COLLISION, History, collision
from tests.saved_runs import mountproof


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("explore", "--from and --to, or --nomad"),
        ("explore --from 1.7.7", "needs both --from and --to"),
        ("explore --nomad 1.7.7 --budget 10", "write it with its unit"),
        ("explore --nomad 1.7.7 --budget 0s", "longer than 0s"),
        ("explore --nomad 1.7.7 --out earlier", "an earlier exploration saved its scenarios here"),
        ("shrink mine.yaml --nomad 1.7.7 --output ./mine.yaml", "this exists already"),
        ("shrink mine.yaml --nomad 1.7.7 --output nowhere/short.yaml", "its folder is not there"),
        ("shrink mine.yaml --nomad 1.7.7 --finding isolaton", "did you mean `isolation`?"),
        ("shrink . --nomad 1.7.7", "this folder has 2 scenarios"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(tmp_path, monkeypatch, capsys, words, message):
    (tmp_path / "earlier/findings").mkdir(parents=True)
    for name in ("mine.yaml", "earlier/findings/one.yaml"):
        (tmp_path / name).write_text(dedent(COLLISION))
    monkeypatch.chdir(tmp_path)
    assert mountproof(*words.split()) == 2
    assert message in capsys.readouterr().err


def trial(history):
    return Trial(SimpleNamespace(dir="example/1.7.7"), history.judge, {})


@pytest.mark.parametrize(
    ("known", "asked", "kept"),
    [
        ("", None, "isolation"),
        ("", "data/foreign", "data"),
        ("known_bugs: {id: x, description: x, checks: [isolation, data]}", None, "protocol"),
    ],
)
def test_the_finding_to_keep_is_the_one_asked_for_or_the_first_that_is_not_known(known, asked, kept):
    assert _choose([trial(collision(known))], asked, ran_out=False)[1].check == kept


def test_a_scenario_without_the_finding_has_nothing_to_shrink():
    with pytest.raises(BadInput, match="nothing to shrink: the scenario shows no finding"):
        _choose([trial(History("steps: [run: web]").finish())], None, ran_out=False)
    with pytest.raises(BadInput, match=r"shows only .*isolation/wrong-volume"):
        _choose([trial(collision())], "claims", ran_out=False)
    with pytest.raises(HarnessError, match="could not be run: the disk is full"):
        _choose([trial(History("steps: [run: web]").end("error", "the disk is full"))], None, ran_out=False)
