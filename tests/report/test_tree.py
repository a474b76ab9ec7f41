from mountproof.report.tree import format_rows, tree_rows
from tests.histories import History, collision


def drawn(history, marks=None):
    return format_rows(tree_rows(history.observe().judge.state.now, "client-1", marks))


def test_each_mount_shows_its_volume_and_its_job():
    history = collision()
    first, second = history.allocs
    assert drawn(history, {f"per-alloc/{second}/data/rw": "wrong volume"}) == [
        "├── staging/data/rw      ← team-a/data",
        "└── per-alloc",
        f"    ├── {first[:8]}/data/rw ← team-a/data   team-a/app",
        f"    └── {second[:8]}/data/rw ← team-a/data   team-b/app  ✗ wrong volume",
    ]


def test_stacked_mounts_an_empty_folder_and_a_mount_that_is_gone():
    history = History("volumes: {a: {}, b: {}}\nsteps: [gc: force]")
    history.mount("staging/a/rw", "a")
    history.mount("staging/a/rw", "b")
    history.folders["client-1"].append("staging/b")
    assert drawn(history, {"staging/c/rw": "mount changed"}) == [
        "└── staging",
        "    ├── a/rw ← default/b over default/a",
        "    ├── b",
        "    └── c/rw  ✗ mount changed",
    ]


def test_a_client_with_nothing_says_so():
    assert drawn(History("steps: [gc: force]")) == ["(nothing is mounted)"]
