"""Makes results folders from built histories, and runs the command line on them."""

import sys

import pytest

from mountproof import cli
from mountproof.history import file
from mountproof.report.folder import results_folder
from mountproof.results.case import skipped
from tests.histories import History, collision

LINK = "https://github.com/hashicorp/nomad/issues/18741"
KNOWN = f"known_bugs: {{url: '{LINK}', checks: [isolation, data, protocol]}}"
HOSTILE = '<b>&"x"</b> \x1b[31m\x00\x07 ]]> | `` ``` [a](http://example.com) *y* @me\n# two\r\u202e'


def healthy(*parts, **options):
    return History("steps: [run: web, stop: web]", *parts, **options).finish()


def broken(reason="the disk is full", outcome="error", **options):
    return History("steps: [run: web]", **options).end(outcome, reason)


def one_of_each():
    """Return a history for each verdict but `skip`. Each scenario is named after its verdict."""
    return [
        healthy(name="pass"),
        collision(KNOWN, name="known-bug"),
        healthy(KNOWN, name="unexpected-pass"),
        collision(name="fail"),
        broken(name="error"),
        broken("there is no engine", "unsupported", name="unsupported"),
    ]


def folder_of(history):
    return f"{history.scenario.name}/{history.plan.versions[0]}"


def save_run(path, histories, *, skip=False, missing=(), shard=None, fail_on=()):
    with results_folder(path, fail_on) as folder:
        folder.shard = shard
        folder.expect(missing)
        for history in histories:
            history.save(path / folder_of(history))
            (path / folder_of(history) / "logs").mkdir()
            (path / folder_of(history) / "logs/client-1.log").write_text(f"the log of {history.scenario.name}\n")
            folder.add(history.result(folder_of(history)))
        if skip:
            folder.add(skipped(healthy(name="skip").plan, (), "it requires client >=9", "skip/1.9.7"))
    return path


def history_in(run, folder):
    return run / folder / file.NAME


def mountproof(*arguments):
    """Run the command line and return its exit status. The output is left for `capsys`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["mountproof", *map(str, arguments)])
        return cli._run()
