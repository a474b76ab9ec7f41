"""What `--failed` and `--resume` keep of an earlier run, and which earlier runs they refuse."""

import pytest

from mountproof.errors import BadInput
from mountproof.plan.model import Point
from mountproof.report.folder import results_folder
from mountproof.results.identity import identity_of
from mountproof.results.run import Shard
from mountproof.runner.reuse import SameRun, finished, passed
from tests.report.made_up import NEW, case
from tests.saved_runs import healthy, mountproof, save_run


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        (lambda: healthy(again="from another folder"), True),
        (lambda: healthy("cluster: {config: 'datacenter = \"east\"'}"), False),
        (lambda: healthy(expect_fixed=("25813",)), False),
        (lambda: healthy(harness="a later one"), False),
    ],
)
def test_a_result_is_kept_only_for_a_case_with_its_identity(tmp_path, now, is_kept):
    earlier, identity = healthy(), identity_of(now().records[0])
    save_run(tmp_path, [earlier])
    assert bool(passed(earlier.result(), identity)) == is_kept
    assert bool(finished(tmp_path, "example/1.9.7", identity, recover=False)) == is_kept


@pytest.mark.parametrize(
    ("swept", "is_refused"), [({}, True), ({"example": ["calls"]}, True), ({"example": ["steps"]}, False)]
)
def test_a_run_with_a_point_goes_on_only_with_that_sweep(tmp_path, swept, is_refused):
    with results_folder(tmp_path) as folder:
        folder.add(case(NEW, point=Point(name="after-step-1", text="after step 1", step=1)))
    try:
        with results_folder(tmp_path, resume=SameRun("--failed", set(), swept).require):
            assert not is_refused
    except BadInput as error:
        assert is_refused, error  # noqa: PT017


@pytest.mark.parametrize(("identity", "status"), [("ours", 0), ("theirs", 2)])
def test_shards_merge_only_if_their_cases_are_the_same(tmp_path, identity, status):
    for index, (name, digest) in enumerate((("a", "ours"), ("b", identity)), 1):
        shard = Shard(index=index, count=2, run=["a/1.9.7", "b/1.9.7"], identity=digest)
        save_run(tmp_path / name, [healthy(name=name)], shard=shard)
    assert mountproof("report", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "all") == status
