from pathlib import Path

from mountproof.history.records import Logged
from mountproof.report import terminal
from tests.histories import History, collision

AGAIN = "mountproof run example --nomad 1.7.7"
ENDING = [f"  again: {AGAIN}", "  files: out/example/1.9.7"]
KNOWN = "known_bugs: [{url: 'https://example.com/7', checks: [isolation, data, protocol]}]"


def shown(history):
    result = history.result()
    return [terminal.headline(result), *terminal.details(result, history.judge, Path("out"))]


def test_a_failure_shows_its_step_the_marked_tree_and_the_command_that_repeats_it():
    lines = shown(collision(again=AGAIN))
    assert lines[0].startswith("FAIL  example  server 1.7.7, client 1.7.7")
    assert lines[1] == "  step 2, run team-b/app"
    assert lines[2].startswith("  isolation: ")
    assert "  client-1  csi/monolith/fake" in lines
    assert [line.split("← ")[1] for line in lines if "✗" in line] == ["team-a/data   team-b/app  ✗ wrong volume"]
    named = lines.index("  recognised, and not excused: https://github.com/hashicorp/nomad/issues/18741")
    assert [line.split()[0] for line in lines[named + 1 : named + 4]] == ["evidence:", "evidence:", "harm:"]
    assert "  to expect it, add: known_bugs: [id: 18741]" in lines
    assert lines[-2:] == ENDING


def test_a_known_bug_shows_its_link_and_no_tree():
    lines = shown(collision(KNOWN))
    assert (lines[0].split()[0], lines[2], len(lines)) == ("KNOWN-BUG", "  known: https://example.com/7", 5)


def test_an_unexpected_pass_names_the_entry():
    lines = shown(History(KNOWN, "steps: [run: web]", again=AGAIN).finish())
    assert lines[1:] == ["  expected, and not seen: https://example.com/7", *ENDING]


def test_an_error_gives_its_reason_and_no_line_of_it_reads_as_a_headline():
    lines = shown(History("steps: [run: web]", again=AGAIN).end("error", "it said:\nPASS  all"))
    assert lines[1:] == ["  it said:", "  PASS  all", *ENDING]


def test_a_pass_is_one_line_and_the_summary_counts_verdicts():
    history = History("steps: [run: web]").finish()
    assert len(shown(history)) == 1
    assert terminal.summary([collision().result(), history.result(), history.result()]) == "3 cases: 2 pass, 1 fail"


def test_a_finding_shows_each_kind_of_error_from_its_own_step_with_storage_first():
    history = History("steps: [gc: force, gc: force]")
    lines = [["[ERROR] earlier"], ["[WARN] a", "[ERROR] raft: b", *(f"[ERROR] csi: no: id={each}" for each in "12")]]
    for texts in lines:
        history.settle().begin()
        for text in texts:
            history.add(Logged(time=history.time, node="server-1", text=text))
    history.mount("staging/data/rw")
    result = history.finish().result()
    assert result.findings[0].logged == ("server-1: [ERROR] csi: no: id=1", "server-1: [ERROR] raft: b")
    assert "  logged by server-1: [ERROR] raft: b" in terminal.details(result, history.judge, Path())
