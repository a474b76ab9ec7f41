import pytest

from mountproof.checks.expectation import answers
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


def message_of(step, *answer):
    findings = History(f"steps: [{step}]").begin().answer(answer).finish().result().findings
    return " ".join(finding.message for finding in findings)


@pytest.mark.parametrize(
    ("query", "cause"),
    [("[?Version >= `1.9`]", "not supported between"), (" | ".join(["[@, @]"] * 40), "it takes too long")],
)
def test_a_query_that_cannot_be_evaluated_is_its_steps_finding(query, cause):
    message = message_of(f"{{{API}, expect: {{json: {{'{query}': 1}}}}}}", 200, '[{"Version": "1.9.7"}]')
    assert "can't be evaluated" in message
    assert cause in message


def test_an_api_answer_must_have_the_words_that_the_step_expects():
    for text, found in (("no such volume", set()), ("denied", {("expectation", "api", "get")})):
        history = History("steps: [{api: GET /v1/x, id: get, expect: {status: 500, contains: no such}}]").begin()
        assert history.answer((500, text)).finish().found() == found


def test_so_is_a_regular_expression_that_takes_too_long(monkeypatch):
    monkeypatch.setattr(answers, "PATTERN_SECONDS", 0.05)
    assert "it takes too long" in message_of(f"{{{CLI}, expect: {{matches: '(a|aa)+$'}}}}", 0, "a" * 80 + "b")


def test_a_query_gets_the_whole_documents_of_a_stream():
    step = "{api: GET /v1/event/stream, expect: {json: {'[].Index': [1, 2]}}}"
    assert message_of(step, 200, '{"Index": 1}\n{}\n{"Index": 2}\n{"Ind') == ""
    assert "should be [1, 2], and is [1]" in message_of(step, 200, '{"Index": 1}\n')


def test_a_refusal_must_give_the_reason_that_the_step_names():
    step = "{delete: data, expect: refused, reason: In Use}"
    assert message_of(step, 500, "volume in\n use") == ""
    assert "was refused for another reason: no leader" in message_of(step, 500, "no leader")


def test_two_steps_that_make_one_request_each_get_their_finding():
    history = History(f"steps: [{{{CLI}, expect: {{contains: a}}}}, {{{CLI}, expect: {{contains: b}}}}]")
    assert [finding.step for finding in history.finish().result().findings] == [1, 2]
