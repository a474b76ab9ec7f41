"""What a case's steps and logs show in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.histories import History
from tests.report.html.pages import log, page, saved, texts
from tests.saved_runs import healthy

STAGED = {"staging_target_path": "staging/default/data/rw"}


def unstaged_and_staged(history, code="OK"):
    history.call("NodeUnstageVolume", code=code, **STAGED)
    history.call("NodeStageVolume", **STAGED)


def unpublished_and_published(history):
    target = history.mounts["client-1"][-1].path
    history.call("NodeUnpublishVolume", target_path=target)
    history.call("NodePublishVolume", target_path=target, **STAGED)


def seen_gone(history):
    mounts = history.mounts["client-1"]
    history.unmount("staging")
    history.observe().mounts["client-1"] = mounts


@pytest.mark.parametrize(
    ("happen", "remounted"),
    [
        (unstaged_and_staged, ["staging"]),
        (unpublished_and_published, ["per-alloc"]),
        (seen_gone, ["staging"]),
        (lambda history: history.agent("client-1", "rebooted"), ["staging", "per-alloc"]),
        (lambda history: unstaged_and_staged(history, code="INTERNAL"), []),
        (lambda history: history.call("NodeStageVolume", **STAGED), []),
    ],
)
def test_a_mount_that_was_made_again_with_the_same_id_is_marked(tmp_path, visit, happen, remounted):
    history = History("steps: [run: web, gc: force, gc: force]").play(1).begin().observe()
    happen(history)
    history.observe().begin().observe().end()
    page(tmp_path, saved(tmp_path, history))
    tab = visit("example/case:step-2")
    assert [each.partition("/")[0] for each in texts(tab, ":target .remounted p")] == remounted
    assert tab.locator(".tree em", has_text="remounted").count() == len(remounted)


def test_the_log_search_highlights_and_says_which_lines_are_left_out(tmp_path, visit):
    history = healthy()
    polling = [(history.time, "[DEBUG] http: request complete: method=GET path=/v1/nodes")] * 3
    chatter = [(history.time, "[DEBUG] chatter")] * 2005
    result = saved(tmp_path, history)
    log(tmp_path / result.dir, (history.time, "[INFO] Claim(<a>) and claim(<a>)"), *polling, *chatter)
    page(tmp_path, result)
    tab = visit(result.dir)
    tab.fill(".logs input", "claim(<a>")
    expect(tab.locator(".found mark")).to_have_text(["Claim(<a>", "claim(<a>"])
    tab.fill(".logs input", "/v1/nodes")
    expect(tab.locator(".found")).to_contain_text("Lines: 0. This page leaves out 3 lines with “http: request complete")
    tab.fill(".logs input", "chatter")
    expect(tab.locator(".found p")).to_contain_text("Lines: 2005. The last 5 are left out, from client-1.log:2005 on.")
    assert tab.locator(".found mark").count() == 2000
