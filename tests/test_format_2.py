"""A history in format 2, as a real run wrote it. It must open for ever, so it is never edited."""

from pathlib import Path

from mountproof.history.file import read_history
from mountproof.results.case import result_of
from mountproof.results.verdict import judge_history
from tests.test_format_1 import CASE, WRONG_VOLUME, identities

STORED = Path(__file__).parent / "format-2"


def test_the_history_opens_and_still_shows_its_bug():
    result = result_of(judge_history(read_history(STORED / "history.jsonl")), CASE)
    assert result.verdict == "known-bug"
    assert WRONG_VOLUME in identities(result)
    assert {each.bug for each in result.findings} == {"18741"}
