from mountproof.history.moment import Moment
from mountproof.history.records import HostSeen
from mountproof.history.views import BuildInfo, MountView
from mountproof.report.html.case_details import read_details
from mountproof.report.html.changes import changed_tree
from mountproof.report.html.grid import make_grid
from mountproof.report.html.logs import alarms_in
from tests.histories import History
from tests.report.made_up import NEW, OLD, case, found, qualify


def test_columns_are_in_version_order_and_trouble_comes_first():
    cases = [case("1.11.3", scenario="a"), case((OLD, NEW), scenario="a"), case(NEW, found(), scenario="b")]
    grid = make_grid([*cases, case((NEW, NEW), order="client-first", scenario="c")])
    assert [(each.label, each.orders) for each in grid.columns] == [
        (NEW, ["client-first"]),
        ("1.11.3", []),
        ("1.7.7 → 1.9.7", []),
    ]
    assert [row.scenario for row in grid.rows] == ["b", "a", "c"]


def test_what_an_upgrade_brings_leads_the_grid():
    cases = [
        case(OLD, "1", scenario="a"),
        case(NEW, "1", scenario="a"),
        case(OLD, scenario="b"),
        case(NEW, "2", scenario="b"),
    ]
    assert [row.scenario for row in make_grid(cases, qualify(*cases)).rows] == ["b", "a"]


def test_two_builds_of_one_version_get_a_column_each():
    builds = [[BuildInfo(role="both", version=NEW, sha256=letter * 64, source="path")] for letter in "ab"]
    grid = make_grid([case(NEW, builds=each, dir=f"example/{index}") for index, each in enumerate(builds)])
    assert [column.label for column in grid.columns] == ["1.9.7_aaaaaaaa", "1.9.7_bbbbbbbb"]


def test_a_tree_marks_each_kind_of_change():
    def moment(folders, **ids):
        mounts = [MountView(path=path, id=number, backing="v", source="v") for path, number in ids.items()]
        return Moment(hosts={"client-1": HostSeen(node="client-1", mounts=mounts, folders=folders)})

    tree = changed_tree(moment(["e", "g"], a=1, b=2, c=3), moment(["f", "g"], a=1, b=9, d=4), "client-1", {})
    expected = ["", "remounted", "unmounted", "mounted", "removed", "created", ""]
    assert [(row.path, change) for row, change in tree.rows] == list(zip("abcdefg", expected, strict=True))


def test_every_warning_and_error_is_taken_whole_with_its_time():
    lines = [
        "[WARN] before the first time",
        "    1970-01-01T00:00:10.000Z [DEBUG] client: chatter",
        "    1970-01-01T00:00:13.000Z [ERROR] client: panic " + "x" * 999,
        "    1970-01-01T02:00:20.000+0200 [INFO]  agent: later",
        "panic: nil pointer",
    ]
    assert [(round(each.time), each.clock, each.text) for each in alarms_in("a", "\n".join(lines).encode())] == [
        (0, "", lines[0]),
        (13, "00:00:13.000", "[ERROR] client: panic " + "x" * 999),
        (20, "02:00:20.000", "panic: nil pointer"),
    ]


def test_a_storm_of_calls_is_bounded_and_fingerprints_are_left_out(tmp_path):
    history = History("steps: [run: web]").play(1)
    history.call("Probe")
    for _ in range(300):
        history.time += 0.1
        history.call("ControllerUnpublishVolume", code="INTERNAL")
    history.observe().end().save(tmp_path / "a/b")
    details = read_details(tmp_path, case(OLD, dir="a/b"))
    assert (details.steps[1].call_count, len(details.steps[1].calls)) == (303, 12)
    assert details.calls[-1].name == "ControllerUnpublishVolume"
    assert 30 < len(details.calls[-1].bars) <= 61
    assert {bar.kind for bar in details.calls[-1].bars} == {"failed"}
