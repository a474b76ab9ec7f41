"""The Python API: a live cluster that takes a scenario's steps one at a time, under the standing checks."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mountproof.errors import BadInput, HarnessError
from mountproof.report.text import printable
from mountproof.results.verdict import conclude
from mountproof.runner.live_case import LiveCase
from mountproof.scenario.fields import short_name
from mountproof.scenario.lint import step_problems
from mountproof.scenario.messages import explain
from mountproof.scenario.references import Kind
from mountproof.scenario.steps import AnyStep
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.nodes import Downgrade, Upgrade
from mountproof.scenario.steps.requests import Cli


class CheckFailed(AssertionError):
    """A step brought on a finding that no known bug explains. Catching this does not make the test pass."""


class CaseOver(HarnessError):
    """The cluster is gone. The case's verdict says why."""


@dataclass(frozen=True, kw_only=True)
class Mount:
    """One mount under the plugin's folder on a client, as the kernel has it."""

    path: str
    """The path below the plugin's folder, as in `staging/default/data/rw-file-system-single-node-writer`."""
    volume: str | None
    """The volume that is really mounted, as `ID` or `NAMESPACE/ID`. It is None if what is mounted is no volume."""
    job: str | None
    """The job that the volume is published for. It is None for a staging mount."""
    read_only: bool


@cache
def _steps() -> TypeAdapter[Step]:
    return TypeAdapter(AnyStep)


class Cluster:
    """What the `cluster` fixture gives. Each step returns when it has settled and the standing checks have run."""

    def __init__(self, live: LiveCase) -> None:
        self._live = live
        self._plan = live.case.plan
        self._phase = "steps"
        self._raised = 0

    @property
    def order(self) -> str | None:
        """The order of the upgrade: `client-first`, `server-first` or `interleaved`, or None in any other test."""
        return self._plan.order

    def version(self, node: str) -> str:
        """The version that a node runs now."""
        self._require("node", node)
        return self._plan.version(self._live.judge.state.builds[node])

    def mounts(self, client: str) -> list[Mount]:
        """A client's mounts as they stood when the latest step settled, sorted by path."""
        self._require("client", client)
        now = self._live.judge.state.now
        return [
            Mount(
                path=mount.path,
                volume=short_name(now.behind(mount)) if mount.backing else None,
                job=short_name(alloc.job) if (alloc := now.allocs.get(mount.alloc or "")) else None,
                read_only=mount.read_only,
            )
            for mount in sorted(now.hosts[client].mounts, key=lambda mount: mount.path)
        ]

    def step(self, /, **keys: object) -> None:
        """Take any step of the scenario language, by its keys: `step(restart="client-1")`."""
        __tracebackhide__ = True
        try:
            step = _steps().validate_python(keys)
        except ValidationError as error:
            problems = [explain(each)[1].removeprefix("the file: ") for each in error.errors(include_url=False)]
        else:
            problems = list(self._problems(step))
        if problems:
            raise BadInput(printable("\n".join(problems)))
        self._live.planner.add(self._phase, step)
        self._apply_new_steps()

    def run(self, job: str) -> None:
        """Submit a job, and wait until it runs."""
        __tracebackhide__ = True
        self.step(run=job)

    def stop(self, job: str) -> None:
        """Stop a job, and wait until its volumes are released."""
        __tracebackhide__ = True
        self.step(stop=job)

    def api(self, request: str, body: object = None, *, status: int = 200) -> Any:
        """Ask a server, as in `api("GET /v1/nodes")`. Returns the JSON decoded, or the text if it is not JSON."""
        __tracebackhide__ = True
        text = self._ask(api=request, body=body, expect={"status": status})
        try:
            return json.loads(text)
        except ValueError:
            return text

    def cli(self, arguments: str, *, exit: int = 0) -> str:
        """Run `nomad` with no shell, as in `cli("volume status data")`. Returns its output, and then its errors."""
        __tracebackhide__ = True
        return self._ask(cli=arguments, expect={"exit": exit})

    def upgrade(self, mixed: Callable[[], object] | None = None) -> None:
        """Upgrade every node, in this case's order. `mixed` is called halfway through each hop."""
        __tracebackhide__ = True
        order, planner = self._plan.order, self._live.planner
        if order is None:
            raise BadInput("`upgrade()` needs a test that is marked `mountproof(upgrade=True)`")
        if self._phase != "steps":
            raise BadInput("`upgrade()` goes all the way to the new build, so a test calls it once")

        def halfway() -> None:
            __tracebackhide__ = True
            self._apply_new_steps()
            if mixed:
                mixed()

        self._phase = "mixed"
        planner.add_hops(order, halfway)
        self._phase = "upgraded"
        self._apply_new_steps()

    def _ask(self, **keys: object) -> str:
        __tracebackhide__ = True
        self.step(**keys)
        answer = self._live.answer()
        if answer is None:
            raise CheckFailed(f"step {self._live.judge.state.number}: Nomad did not answer")
        return answer.text

    def _problems(self, step: Step) -> Iterator[str]:
        plan = self._plan
        yield from (message for _, message in step_problems(plan.scenario, step))
        if isinstance(step, Upgrade | Downgrade) and plan.shape != "upgrade":
            yield f"`{step.key}` needs a test that is marked `mountproof(upgrade=True)`"
        if isinstance(step, Cli) and step.version not in (None, "old", "new", *plan.cli_versions):
            yield f"version: the cluster was started without {step.version}; give `old` or `new`"

    def _require(self, kind: Kind, name: str) -> None:
        if problem := self._plan.scenario.why_undefined(kind, name):
            raise BadInput(printable(problem))

    def _apply_new_steps(self) -> None:
        __tracebackhide__ = True
        self._live.apply_new_steps()
        judge = self._live.judge
        found = [each for each in conclude(judge).findings if each.entry is None]
        fresh, self._raised = found[self._raised :], len(found)
        if fresh:
            lines = (f"step {each.step}, {each.full_rule}: {each.violation.message}" for each in fresh)
            raise CheckFailed(printable("\n".join(lines)))
        if judge.ended:
            raise CaseOver(printable(f"the cluster is gone: {judge.ended.reason or 'its test is over'}"))
