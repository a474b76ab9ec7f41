from tests.histories import History, collision


def test_a_finding_like_a_catalogue_bug_stays_a_fail_and_comes_with_an_entry_that_explains_it():
    result = collision().result()
    (resemblance,) = result.resembles
    assert (result.verdict, resemblance.id) == ("fail", "18741")
    assert collision(resemblance.entry).verdict == "known-bug"


def test_a_bug_is_not_suggested_on_a_release_that_has_its_fix():
    assert "18741" not in [each.id for each in collision(versions=("1.9.7",)).result().resembles]


def test_nor_when_the_user_has_set_it_aside():
    entry = collision().result().resembles[0].entry
    assert "18741" not in [each.id for each in collision(entry, expect_fixed=("18741",)).result().resembles]


def test_a_failed_expectation_resembles_nothing():
    result = History("steps: [expect_claims: {data: 1}]", versions=("1.3.14",)).finish().result()
    assert (result.verdict, result.resembles) == ("fail", ())
