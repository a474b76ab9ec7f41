import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mountproof.errors import BadInput
from mountproof.history.differences import Changed, Differences
from mountproof.history.file import read_history
from mountproof.history.records import HostSeen, NomadSeen
from mountproof.history.views import Alloc, MountView, NomadView, Task, TaskState, Volume
from tests.histories import History

WORD, SMALL = st.sampled_from("abcde"), st.integers(0, 2)


def several(items):
    return st.lists(items, max_size=4).map(tuple)


FILES = st.dictionaries(WORD, st.none() | st.dictionaries(WORD, WORD))
TASKS = st.builds(Task, alloc=WORD, pid=SMALL, started=SMALL, reads=FILES)
MOUNTS = st.builds(MountView, path=WORD, id=SMALL, backing=st.none() | WORD, source=WORD)
STATES = st.dictionaries(WORD, st.builds(TaskState, state=WORD))
ALLOCS = st.builds(Alloc, id=WORD, job=WORD, node=WORD, desired=WORD, status=WORD, tasks=STATES)
VOLUMES = st.dictionaries(WORD, st.builds(Volume, external_id=WORD, writers=several(WORD)))
RECORDS = st.builds(
    HostSeen, node=st.sampled_from("ab"), mounts=several(MOUNTS), folders=several(WORD), tasks=several(TASKS)
) | st.builds(NomadSeen, view=st.builds(NomadView, allocs=several(ALLOCS), volumes=VOLUMES))


@given(st.lists(RECORDS, min_size=2, max_size=8))
def test_any_records_come_back_as_they_were(records):
    writer, reader = Differences(), Differences()
    stored = [type(each).model_validate_json(each.model_dump_json()) for each in map(writer.shortened, records)]
    assert [reader.restored(each) for each in stored] == records


def test_the_order_of_a_mapping_is_kept():
    first, second = (NomadSeen(view=NomadView(blocked=dict.fromkeys(keys, ""))) for keys in ("abc", "cdab"))
    writer, reader = Differences(), Differences()
    reader.restored(writer.shortened(first))
    assert isinstance(change := writer.shortened(second), Changed)
    assert list(reader.restored(change).view.blocked) == list("cdab")


def test_ten_times_the_steps_take_about_ten_times_the_room(tmp_path):
    histories = [History(f"steps: [{', '.join(['run: web, stop: web'] * n)}]").finish() for n in (10, 100)]
    short, long = (each.save(tmp_path / str(index)) for index, each in enumerate(histories))
    assert long.stat().st_size < 11 * short.stat().st_size
    assert list(read_history(long)) == histories[1].records


@pytest.mark.parametrize(
    "fields",
    [
        {"back": 99},
        {"node": "nobody"},
        {"edits": [["remove", ["mounts", 7]]]},
        {"edits": [["set", ["node", "deeper"], 1]]},
        {"edits": [["set", ["mounts"], "text"]]},
        {"edits": [["insert", [], 0, 1]]},
    ],
)
def test_a_change_that_does_not_fit_is_refused_with_its_line(tmp_path, fields):
    path = History("steps: [run: web]").finish().save(tmp_path)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    index = next(n for n, each in enumerate(lines) if each["kind"] == "change" and each["node"])
    lines[index] |= fields
    path.write_text("".join(json.dumps(each) + "\n" for each in lines))
    with pytest.raises(BadInput, match=f":{index + 1}: the history is not whole"):
        list(read_history(path))
