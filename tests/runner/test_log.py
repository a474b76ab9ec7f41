from types import SimpleNamespace

import pytest

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.nomad.client import NomadClient
from mountproof.nomad.transport import Unanswered
from mountproof.runner.case import recording_outcome
from mountproof.runner.log import NAME
from mountproof.runner.recorder import Recorder
from mountproof.runner.waiting import wait_until
from tests.histories import History


@pytest.fixture
def history():
    return History("steps: [run: web]")


def messages(folder):
    return [line.partition("Z ")[2] or line for line in (folder / NAME).read_text().splitlines()]


def test_a_step_is_logged_with_what_it_waits_for_and_what_it_found(history, tmp_path):
    history.begin().wait(100)
    recorder = Recorder(history.records[0], tmp_path)
    for record in history.records[1:]:
        recorder.record(record)
    recorder.end("finished")
    step, waiting, found, end = messages(tmp_path)[-4:]
    assert step == "step 1: run web"
    assert waiting.startswith("waiting, because web ")
    assert found.startswith("found expectation/job: web ")
    assert end.startswith("the case ended")


def test_an_error_is_logged_with_the_wait_that_led_to_it(history, tmp_path):
    def refused():
        raise Unanswered("server-1 refused the connection")

    recorder = Recorder(history.records[0], tmp_path)
    with recording_outcome(recorder):
        wait_until("a leader", refused, 0, recorder.log)
    began, gave_up, end = messages(tmp_path)[-3:]
    assert began == "waiting up to 0 s for a leader"
    assert gave_up == "gave up, having waited 0 s for a leader; last seen: server-1 refused the connection"
    assert "as error: waited 0 s for a leader" in end


@pytest.mark.parametrize("padding", [0, *range(3925, 3950, 4)])
def test_no_part_of_a_secret_is_logged_or_shown(history, tmp_path, padding):
    shown = []
    recorder = Recorder(history.records[0], tmp_path, shown.append)
    recorder.keep_secret(["hush-hush"])
    refusal = Sample(status=500, text="." * padding + "hush-hush")
    client = NomadClient(SimpleNamespace(name="server-1", request=lambda *_: refusal), recorder.log)
    with recording_outcome(recorder):
        client.request("GET", "/v1/x?k=hush-hush")
        raise HarnessError("hush-hush")
    assert "asking server-1: GET /v1/x?k=<redacted>" in messages(tmp_path)
    assert shown == (tmp_path / NAME).read_text().splitlines()
    assert "hu" not in "".join(shown)


def test_the_recorders_clock_is_never_behind_a_call_that_it_has_read(history, tmp_path):
    history.begin().open_call("NodeStageVolume", "data", "client-1")
    call = history.records[-1]
    recorder = Recorder(history.records[0], tmp_path)
    recorder.set_clock(call.time - 0.5)
    recorder.record(call)
    assert call.time <= recorder.now() < call.time + 0.5
