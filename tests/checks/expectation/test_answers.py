import pytest

from tests.histories import History

API, CLI = "api: GET /v1/nodes", "cli: status"


@pytest.mark.parametrize(
    ("step", "expect", "right", "wrong"),
    [
        (API, "status: 404", (404, "not found"), (200, "{}")),
        (API, "json: {'length(@)': 1}", (200, "[0]"), (200, "[]")),
        (API, "json: {'length(@)': 1}", (200, "[0]"), (200, "null")),
        (API, "json: {a: true}", (200, '{"a": true}'), (200, '{"a": 1}')),
        (API, "json: {a: [{b: 1}]}", (200, '{"a": [{"b": 1}]}'), (200, '{"a": [{"b": 1, "c": 2}]}')),
        (API, "json: {a: null}", (200, "{}"), (200, "<html>")),
        (CLI, "", (0, ""), (1, "")),
        (CLI, "exit: 1", (1, ""), (0, "")),
        (CLI, "contains: [a, 1.10]", (0, "a 1.10"), (0, "a 1.1")),
        (CLI, "lacks: [a]", (0, "b"), (0, "ba")),
        (CLI, "matches: '^a +b$'", (0, "x\na  b\n"), (0, "xa b")),
    ],
)
def test_one_wrong_sample_is_enough(step, expect, right, wrong):
    text = f"steps: [{{{step}, samples: 2, expect: {{{expect}}}}}]"
    assert History(text).begin().answer(right, right).finish().found() == set()
    assert History(text).begin().answer(right, wrong).finish().found() == {("expectation", *step.split(": "))}
