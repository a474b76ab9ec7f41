from dataclasses import replace

import pytest

from mountproof.errors import BadInput
from mountproof.plan.matrix import Selection, Target
from mountproof.results.case import skipped
from mountproof.results.run import Results, Shard, closing_status
from mountproof.runner.cases import make_cases
from mountproof.runner.pool import weight
from mountproof.runner.shards import split_into_shards
from mountproof.scenario.load import find_scenarios
from tests.saved_runs import mountproof


@pytest.fixture(scope="module")
def cases():
    path = tuple(Target(version, version, version) for version in ("1.5.6", "1.6.3"))
    return make_cases(find_scenarios([]), Selection(paths=(path,)), lambda spec: None)


def folders(shards):
    return [{case.dir for case in shard} for shard in shards]


@pytest.mark.parametrize("count", [1, 2, 3, 7, 999])
def test_each_case_is_dealt_once_and_evenly(cases, count):
    shards = split_into_shards(cases, count)
    assert sorted(case.dir for shard in shards for case in shard) == sorted(case.dir for case in cases)
    loads = [sum(weight(case) for case in shard if not case.skip) for shard in shards]
    assert len(loads) == count
    assert max(loads) - min(loads) <= max(map(weight, cases))


def test_one_long_case_is_worth_several_short_ones(cases):
    live = sorted((case for case in cases if not case.skip), key=weight)
    short = [replace(live[0], dir=f"short/{number}") for number in range(2)]
    assert split_into_shards([*short, live[-1]], 2) == [[live[-1]], short]


def test_the_order_of_the_arguments_does_not_matter(cases):
    assert folders(split_into_shards(cases[::-1], 3)) == folders(split_into_shards(cases, 3))


def test_a_shard_that_is_dealt_nothing_passes_but_a_run_with_nothing_does_not(cases):
    skip = skipped(cases[0].plan, (), "it requires more", "a/b")
    assert closing_status(Results(cases=(skip,), shard=Shard(index=2, count=2, run=("a/b", "a/c")))) == 0
    with pytest.raises(BadInput, match="no case was left"):
        closing_status(Results(cases=(skip,), shard=Shard(index=1, count=1, run=("a/b",))))


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1/0", "1", "/", "-1/2", "1/2/3", "1/1000"])
def test_a_bad_shard_is_refused(shard, capsys):
    assert mountproof("run", "--nomad", "1.9.7", "--shard", shard) == 2
    assert "must be I/N" in capsys.readouterr().err
