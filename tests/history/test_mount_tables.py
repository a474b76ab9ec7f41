import pytest
from hypothesis import given
from hypothesis import strategies as st

from mountproof.history.mount_tables import parse_mounts

FOLDER, VOLUMES = "/data/csi/fake", "/store/volumes"
BASE = "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n21 20 0:40 /cluster\\0401 /store rw shared:1 - tmpfs none rw\n"

names = st.text("ab0 \t\n\r\\[]()é\u2028-", min_size=1, max_size=6) | st.sampled_from(["\\040", "deleted", "- x"])


def escaped(path):
    return "".join(f"\\{ord(each):03o}" if each in " \t\n\\" else each for each in path)


def line(path, root="/cluster 1/volumes/v", number=30, device="0:40", options="rw", optional=""):
    return f"{number} 20 {device} {escaped(root)} {escaped(path)} {options} {optional}- tmpfs none rw\n"


def parse(*lines):
    return parse_mounts(BASE + "".join(lines), FOLDER, VOLUMES)


@given(
    parts=st.lists(names, min_size=1, max_size=4),
    volume=names,
    deleted=st.tuples(*[st.sampled_from(["", "//deleted"])] * 2),
    options=st.sampled_from(["rw", "ro,nosuid", "rw,errors=remount-ro"]),
    optional=st.sampled_from(["", "shared:2 ", "shared:2 master:1 "]),
)
def test_any_path_comes_back_as_it_was(parts, volume, deleted, options, optional):
    path, root = "/".join(parts), f"/cluster 1/volumes/{volume}{deleted[0]}"
    (mount,) = parse(line(f"{FOLDER}/{path}{deleted[1]}", root, options=options, optional=optional))
    assert (mount.path, mount.backing, mount.id, mount.read_only) == (path, volume, 30, options.startswith("ro"))


def test_only_mounts_below_the_folder_count():
    assert parse(line(FOLDER), line(f"{FOLDER}-2/staging"), "not a line of the table\n", "\n") == ()


@pytest.mark.parametrize(
    "where",
    [
        {"device": "8:1"},
        {"root": "/cluster 2/volumes/v"},
        {"root": "/cluster 1/volumes-old/v"},
        {"root": "/cluster 1/volumes//deleted"},
    ],
)
def test_a_folder_outside_the_store_backs_no_volume(where):
    assert parse(line(f"{FOLDER}/a", **where))[0].backing is None


def test_the_store_is_found_under_the_topmost_mount_that_holds_it():
    covering = line("/store", "/other", 22, "0:41")
    assert parse(covering, line(f"{FOLDER}/a", "/other/volumes/v", device="0:41"))[0].backing == "v"


def test_stacked_mounts_stay_apart_with_the_lowest_first():
    mounts = parse(line(f"{FOLDER}/b", number=50), line(f"{FOLDER}/a", number=60), line(f"{FOLDER}/b", number=40))
    assert [(mount.path, mount.id) for mount in mounts] == [("a", 60), ("b", 50), ("b", 40)]


def test_a_mount_knows_its_allocation_and_volume():
    published, staged = parse(line(f"{FOLDER}/per-alloc/abc/data[0]/rw"), line(f"{FOLDER}/staging/team/data[0]/rw"))
    assert (published.alloc, published.volume_id, staged.alloc, staged.volume_id) == ("abc", "data[0]", None, "data[0]")


@given(
    folder=names,
    store=names,
    root=names,
    mounts=st.lists(st.tuples(names, names, st.booleans(), st.sampled_from(["", "//deleted"])), max_size=6),
)
def test_a_whole_table_comes_back_wherever_the_folder_and_the_store_lie(folder, store, root, mounts):
    folder, store, root = f"/data/{folder}", f"/store/{store}", f"/{root}"
    table, expected = line("/", "/", 1, "8:1") + line(store, root, 2), []
    for number, (path, volume, below, deleted) in enumerate(mounts, 3):
        table += line(f"{folder}{'/' if below else '+/'}{path}", f"{root}/volumes/{volume}{deleted}", number)
        expected += [(path, number, volume)] * below
    found = parse_mounts(table, folder, f"{store}/volumes")
    assert [(mount.path, mount.id, mount.backing) for mount in found] == sorted(expected)
