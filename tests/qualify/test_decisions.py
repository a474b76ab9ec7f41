"""Waivers and `--block-on`, and the merging of a qualification's shards, through `mountproof report`."""

import pytest

from mountproof.qualify.model import read_qualification, write_qualification
from mountproof.report.folder import results_folder
from mountproof.results.run import Shard
from tests.report.made_up import NEW, OLD, case, found, qualify
from tests.saved_runs import mountproof

COSMETIC = [case(OLD, scenario="a"), case(NEW, found("1", "expectation/cli"), scenario="a")]
HARMFUL = [case(OLD, scenario="b"), case(NEW, found("2", "mounts/missing"), scenario="b")]


def save(path, cases, *, of=(), shard=None):
    with results_folder(path) as folder:
        folder.shard = shard and Shard(index=shard, count=2, run=[each.dir for each in of])
        for each in cases:
            folder.add(each)
        write_qualification(path, qualify(*(of or cases)))
    return path


@pytest.fixture
def decide(tmp_path):
    return lambda cases, *flags: mountproof("report", save(tmp_path / "in", cases), "--out", tmp_path / "out", *flags)


@pytest.mark.parametrize(
    ("cases", "flags", "status"),
    [
        (COSMETIC, ["--block-on", "expectation"], 1),
        (COSMETIC, ["--block-on", "storage"], 0),
        (HARMFUL, ["--block-on", "storage"], 1),
        (HARMFUL, ["--block-on", "data"], 0),
        (HARMFUL, ["--block-on", "data,storage"], 1),
        (COSMETIC + HARMFUL, ["--accept", "1"], 1),
        (COSMETIC + HARMFUL, ["--accept", "1", "--accept", "2"], 0),
        (COSMETIC + HARMFUL, ["--accept", "2", "--block-on", "storage"], 0),
        ([case(OLD), case(NEW, found())], ["--accept", "example"], 0),
        ([case(OLD), case(NEW, found(), reason="it ended after step 1 of 9")], ["--block-on", "data"], 1),
        ([*COSMETIC, case(OLD), case(NEW, verdict="error")], ["--accept", "1"], 3),
        (COSMETIC, ["--block-on", "cosmetic"], 2),
    ],
)
def test_the_exit_status_follows_the_decisions(decide, cases, flags, status):
    assert decide(cases, *flags) == status


def test_waivers_are_printed_in_every_format_and_an_idle_one_is_a_warning(decide, tmp_path, capsys):
    text = "waivers:\n  - {id: 2, reason: We share no volume}\n  - {id: 99, reason: Long gone}\n"
    (tmp_path / "waivers.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert decide(HARMFUL, "--waivers", tmp_path / "waivers.yaml") == 0
    out, err = capsys.readouterr()
    assert err == "warning: the waiver for `99` matches nothing that would block\n"
    for report in (out, *((tmp_path / "out" / name).read_text() for name in ("summary.md", "report.html"))):
        assert "We share no volume" in report
        assert "1 finding waived" in report


@pytest.mark.parametrize("entry", ["{id: 2}", "{id: 2, reason: ' '}", "{id: 2, reason: x, until: May}"])
def test_a_bad_waiver_is_refused_with_its_line(decide, tmp_path, capsys, entry):
    (tmp_path / "waivers.yaml").write_text(f"waivers:\n  - {entry}\n")
    assert decide(HARMFUL, "--waivers", tmp_path / "waivers.yaml") == 2
    assert "waivers.yaml:2" in capsys.readouterr().err


def test_shards_merge_into_one_qualification_and_a_missing_one_leaves_it_open(tmp_path):
    passing = [case(OLD), case(NEW)]
    first, second = (
        save(tmp_path / str(index), cases, of=passing + HARMFUL, shard=index)
        for index, cases in enumerate((passing, HARMFUL), 1)
    )
    assert mountproof("report", first, second, "--out", tmp_path / "all") == 1
    assert read_qualification(tmp_path / "all").items == qualify(*passing, *HARMFUL).items
    assert mountproof("report", first, "--out", tmp_path / "half") == 3
    other = save(tmp_path / "other", COSMETIC, of=passing + COSMETIC, shard=2)
    assert mountproof("report", first, other, "--out", tmp_path / "mixed") == 2
