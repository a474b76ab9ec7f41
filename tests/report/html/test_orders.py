"""The two orders of an upgrade, side by side in Chromium."""

from tests.histories import History
from tests.report.html.pages import ORDERS, both_orders, page, saved, texts
from tests.report.made_up import NEW, OLD


def compared(folder, visit, scenario, play=lambda history, order: history):
    """Open the first order's page, with the comparison unfolded. `play` takes the steps that the test meddles with."""
    histories = {order: History(scenario, versions=(OLD, NEW), order=order) for order in ORDERS}
    for order, history in histories.items():
        play(history, order)
    page(folder, *(saved(folder, history.finish(), f"example/{order}") for order, history in histories.items()))
    tab = visit("example/client-first")
    tab.locator(":target .two-orders").evaluate("details => details.open = true")
    return tab


def test_two_orders_that_differ_are_aligned_and_marked(tmp_path, visit):
    page(tmp_path, *both_orders(tmp_path, leaks="server-first"))
    tab = visit("example/client-first")
    assert texts(tab, ".two-orders summary") == ["The two orders: they differ in 1 of 4 steps"]
    assert texts(tab, ".pair")[2] == "upgrade client-1 to 1.9.7 step 2 step 3"
    (row,) = texts(tab, ".differs")
    assert row.startswith("≠ upgraded: stop web step 4 step 4 ✗")
    assert "✗ mounts/leaked" in row
    tab.locator(".differs a >> visible=true").last.click()
    assert "server-first" in texts(tab, ".panel h1")[0]


def test_as_many_mounts_at_other_paths_differ_and_their_trees_stand_side_by_side_once(tmp_path, visit):
    def play(history, order):
        history.play(1).begin().start("web", namespaced=order == "client-first")

    tab = compared(tmp_path, visit, "steps: []\nmixed: [run: web, gc: force]", play)
    assert texts(tab, ".trees .tree div:has(strong)") == [
        "├── staging/default/data/rw ← default/data ✗ only in client-first",
        "├── staging/data/rw ← default/data ✗ only in server-first",
    ]
    left, right = (each.bounding_box() for each in tab.locator(":target .trees > div").all())
    assert (left["y"], left["x"] + left["width"] < right["x"]) == (right["y"], True)
    assert texts(tab, ".differs > span") == ["≠ mixed: run web", "≠ mixed: gc force (the mounts differ as above)"]


def test_the_steps_of_a_drain_go_with_their_upgrade_and_invent_no_difference(tmp_path, visit):
    tab = compared(
        tmp_path, visit, "cluster: {upgrade: drain}\nsteps: [run: web]\nmixed: [stop: web]\nupgraded: [run: web]"
    )
    assert texts(tab, ".two-orders summary") == ["The two orders: no difference"]
    assert texts(tab, ".pair > span")[1:] == [
        "steps: run web",
        "upgrade client-1 to 1.9.7",
        "mixed: stop web",
        "upgrade server-1 to 1.9.7",
        "upgraded: run web",
    ]
    assert [each.partition(" to ")[0] for each in texts(tab, ".pair a")[4:6]] == ["steps 2", "steps 4"]


def test_a_step_that_one_order_drops_does_not_shift_its_namesakes(tmp_path, visit):
    tab = compared(tmp_path, visit, "steps: []\nmixed: [{gc: force, when: {order: server-first}}, gc: force]")
    assert texts(tab, ".pair")[2:4] == ["mixed: gc force not taken step 2", "mixed: gc force step 2 step 3"]
    assert texts(tab, ".differs") == []


def test_another_allocation_on_another_client_is_no_difference(tmp_path, visit):
    def play(history, order):
        history.begin()
        if order == "server-first":
            history.call("Probe")  # The allocation's ID follows from how much has happened before it.
        history.start("web", "client-1" if order == "client-first" else "client-2")

    tab = compared(tmp_path, visit, "cluster: {clients: 2}\nsteps: [run: web]\nupgraded: [gc: force]", play)
    assert len(set(tab.locator(".tree p[title^=per-alloc]").evaluate_all("all => all.map(each => each.title)"))) == 2
    assert texts(tab, ".two-orders summary") == ["The two orders: no difference"]


def test_mounts_are_not_compared_while_a_step_is_under_way(tmp_path, visit):
    def play(history, order):
        history.play(1).begin()
        if order == "server-first":
            history.stop("web")
        history.observe().begin()
        if order == "client-first":
            history.stop("web")

    tab = compared(tmp_path, visit, "steps: [run: web, {stop: web, wait: false}, gc: force]\nupgraded: []", play)
    assert texts(tab, ".two-orders summary") == ["The two orders: no difference"]
