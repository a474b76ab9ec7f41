"""Hands a case's cluster to the user, for `up` and for `run --pause-on-failure`."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from mountproof.cli.display import Display
from mountproof.errors import HarnessError
from mountproof.live.channel import Channel
from mountproof.live.operations import Operations
from mountproof.live.registry import RegisteredCluster, clusters
from mountproof.live.server import serve
from mountproof.runner.case import Case, Pause
from mountproof.runner.paused_case import PausedCase


def serve_until_down(paused: PausedCase, display: Display, ready: Callable[[], None] = lambda: None) -> Channel:
    """Show the cluster's state, and serve commands until `down`. Return the connection on which `down` waits."""

    def announce(cluster: RegisteredCluster, served: Operations) -> None:
        state = paused.judge.state
        lines = [served.versions()]
        for step, found in groupby(paused.judge.findings, lambda finding: finding.step):
            lines += ["", f"step {step}, {state.plan.describe(state.plan.steps[step - 1])}" if step else "at the start"]
            lines += served.findings(list(found))
        flag = f" --cluster {cluster.name}" if len(clusters()) > 1 else ""
        lines += ["", *served.tree(), "", "look: mountproof tree | logs | shell NODE | nomad -- ARGS | env | check"]
        lines += [f"end:  mountproof down{flag}"]
        where = f"after step {state.number}" if state.number else "before step 1"
        display.show([f"UP  {cluster.name}  {where}", *(f"  {line}".rstrip() for line in lines)])
        ready()

    return serve(paused, announce)


def answer_down(channel: Channel, lines: Sequence[str]) -> None:
    """Send the waiting `mountproof down` the lines that it should print."""
    with contextlib.closing(channel), contextlib.suppress(OSError):
        channel.send(result=lines)


def pausing_on_failure(cases: Sequence[Case], display: Display) -> list[Case]:
    """Make each case pause at its first finding. The cases pause one at a time, so the user sees only one cluster."""
    turn = threading.Lock()

    def pause(paused: PausedCase) -> None:
        with turn:
            if paused.interrupted():
                raise HarnessError("interrupted")
            channel = serve_until_down(paused, display, lambda: display.note("paused: run these in another terminal"))
            try:
                paused.take_down()
            finally:
                answer_down(channel, ["the cluster is down, and the run goes on"])

    return [replace(case, pause=Pause(pause)) for case in cases]
