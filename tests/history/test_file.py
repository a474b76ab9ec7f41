import codecs
import json
import shutil
from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.history.file import read_history
from mountproof.results.case import result_of
from mountproof.results.saved import judge_case
from mountproof.results.verdict import judge_history
from tests.histories import collision


@pytest.fixture(scope="module")
def history():
    return collision('description: "two\\nlines\\u2028é"')


def test_a_saved_history_is_judged_as_it_was_live(history, tmp_path):
    records = list(read_history(history.save(tmp_path)))
    assert records == history.records
    assert result_of(judge_history(records), "a/b") == history.result("a/b")


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n") + b"\r\n", id="windows"),
        pytest.param(lambda data: data.replace(b'{"kind":', b'{"new":1,"kind":'), id="keys-of-a-later-release"),
    ],
)
def test_harmless_changes_are_read_past(history, tmp_path, change):
    path = history.save(tmp_path)
    path.write_bytes(change(path.read_bytes()))
    assert list(read_history(path)) == history.records


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: [], "1: the history is cut off"),
        (lambda lines: lines[:5], "5: the history is cut off"),
        (lambda lines: [*lines[:5], lines[5][:9]], "6: the history is cut off in the middle"),
        (lambda lines: [lines[0], "oops\n", *lines[1:]], "2: this line is not JSON"),
        (lambda lines: [lines[0], '{"kind": "look"}\n', *lines[1:]], "2: not a history record: .*time"),
        (lambda lines: lines[1:], "1: a history has one `case` record"),
        (lambda lines: [lines[0], *lines], "2: a history has one `case` record"),
        (lambda lines: ['{"format": 3}\n'], "1: this history is in format 3"),
    ],
)
def test_a_damaged_history_is_refused_with_the_line(history, tmp_path, change, said):
    path = history.save(tmp_path)
    with path.open(encoding="utf-8") as file:
        lines = list(file)
    path.write_text("".join(change(lines)), encoding="utf-8")
    with pytest.raises(BadInput, match=f"history.jsonl:{said}"):
        list(read_history(path))


def test_a_missing_history_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="can't be read"):
        list(read_history(tmp_path / "history.jsonl"))


def test_any_line_that_is_taken_from_a_counted_history_is_missed(history, tmp_path):
    path = history.save(tmp_path)
    *lines, last = path.read_bytes().splitlines()
    last = json.dumps(json.loads(last) | {"records": len(lines)}).encode()
    path.write_bytes(b"\n".join([*lines, last]))
    assert len(list(read_history(path))) == len(history.records)
    for index in range(1, len(lines)):
        path.write_bytes(b"\n".join([*lines[:index], *lines[index + 1 :], last]))
        with pytest.raises(BadInput, match="the history is not whole"):
            list(read_history(path))


CUTS = {
    "the start of the cluster is not recorded": lambda record, step: step == 0,
    "step 2 stands where step 1 should": lambda record, step: step == 1,
    "the step before this one has no observation": lambda record, step: step == 1 and record["kind"] == "look",
    "call ends that never started": lambda record, step: record.get("event") == "start",
    "step 2 is not recorded": lambda record, step: step >= 2,
    "its last observation is not recorded": lambda record, step: step == 99,
    "call that journal.jsonl has": lambda record, step: step == 1 and record["kind"] == "plugin",
}


@pytest.mark.parametrize("said", CUTS)
def test_a_history_with_no_count_shows_a_cut_by_what_it_lacks(tmp_path, said):
    (stored,) = (Path(__file__).parents[1] / "format-1/stored").rglob("history.jsonl")
    first, *middle, last = stored.read_text(encoding="utf-8").splitlines()
    kept, step = [], 0
    for line in middle:
        if (record := json.loads(line))["kind"] == "step":
            step = record["planned"]["number"] if record["planned"] else 99 if step else 0
        if not CUTS[said](record, step):
            kept.append(line)
    (tmp_path / "journal.jsonl").write_text("\n".join(line for line in middle if '"kind":"plugin"' in line))
    shutil.copy(stored, tmp_path)
    assert judge_case(tmp_path).ended.records is None
    (tmp_path / "history.jsonl").write_text("\n".join([first, *kept, last]), encoding="utf-8")
    with pytest.raises(BadInput, match=f"the history is not whole.*{said}"):
        judge_case(tmp_path)
