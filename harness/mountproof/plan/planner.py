"""Puts the upgrades between a scenario's steps, drops the steps whose conditions don't hold, and lists the result."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any

from mountproof.errors import BadInput
from mountproof.plan.model import Plan, PlannedStep, Shape
from mountproof.scenario import runbook
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.scenario.needs import needs_csi_plugin
from mountproof.scenario.owed import placement
from mountproof.scenario.ranges import Order
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.batch import Dispatch, Finish, Force
from mountproof.scenario.steps.deployments import Deploy
from mountproof.scenario.steps.jobs import Run, Scale, Stop, StopJobs
from mountproof.scenario.steps.nodes import Downgrade, Drain, Start, Undrain, Upgrade
from mountproof.scenario.steps.plugin import Heal
from mountproof.scenario.steps.requests import Cli, CliAnswer, Request
from mountproof.scenario.steps.server_state import SaveSnapshot
from mountproof.scenario.vocabulary import role_of


def make_plan(scenario: Scenario, shape: Shape, versions: Sequence[str], order: Order | None = None) -> Plan:
    named = [step.version for _, _, step in scenario.all_steps() if isinstance(step, Cli)]
    cli_versions = dict.fromkeys(version for version in named if version not in (None, "old", "new"))
    plan = Plan(
        scenario=scenario,
        shape=shape,
        versions=tuple(versions),
        cli_versions=tuple(map(str, cli_versions)),
        order=order,
        has_plugin=needs_csi_plugin(scenario),
    )
    planner = Planner(plan)
    planner.add_all("steps", scenario.steps)
    if order is not None:
        planner.add_hops(order, lambda: planner.add_all("mixed", scenario.mixed or ()))
        planner.add_all("upgraded", scenario.upgraded or ())
    if scenario.teardown:
        planner.add_teardown()
    return plan.model_copy(update={"listing": tuple(planner.listing)})


def _another_run(job: str, scenario: Scenario) -> Step:
    """The step that gives a new allocation to a job whose last has ended. A batch job needs a new version for that."""
    launch = scenario.jobs[job].launch
    return Deploy(deploy=job) if not launch else Force(force=job) if launch == "periodic" else Dispatch(dispatch=job)


def _halves(scenario: Scenario, order: Order) -> tuple[list[str], list[str]]:
    """The nodes that are upgraded before `mixed`, and those after it."""
    servers, clients = scenario.cluster.names("server"), scenario.cluster.names("client")
    if order == "interleaved":
        turns = [node for pair in zip_longest(servers, clients) for node in pair if node]
        return turns[: len(turns) // 2], turns[len(turns) // 2 :]
    return (clients, servers) if order == "client-first" else (servers, clients)


class Planner:
    """Numbers steps one at a time, and follows which build each node then runs."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.listing: list[PlannedStep] = []
        self.builds = plan.first_builds
        self.intent = Intent.initial(plan.scenario)
        self.hop = 0
        self._count = 0

    def add(self, phase: Any, step: Step, *, leader_last: bool = False) -> PlannedStep:
        planned = PlannedStep(
            number=None, phase=phase, step=step, hop=self.hop, build=self._build_for(step), leader_last=leader_last
        )
        if step.applies(self.plan.running(self.builds, planned)):
            scenario = self.plan.scenario
            if why_not := step.why_impossible(self.intent, scenario):
                raise BadInput(
                    f"{scenario.name} on {self.plan.describe_versions()}: "
                    f"step {self._count + 1}, {step.describe()}: {why_not}"
                )
            step.apply(self.intent, scenario)
            if isinstance(step, Upgrade | Downgrade) and planned.build is not None:
                self.builds[step.node] = planned.build
            self._count += 1
            planned = planned.model_copy(update={"number": self._count})
        self.listing.append(planned)
        return planned

    def add_all(self, phase: str, steps: Iterable[Step]) -> None:
        for step in steps:
            self.add(phase, step)

    def add_hops(self, order: Order, mixed: Callable[[], None]) -> None:
        """Take every node to the last build, and call `mixed` half way through each hop."""
        first, second = _halves(self.plan.scenario, order)
        for hop in range(len(self.plan.versions) - 1):
            self.hop = hop
            self.add_upgrades(first)
            mixed()
            # The steps in `mixed` may have downgraded some nodes of the first half.
            self.add_upgrades([*second, *first])

    def add_upgrades(self, nodes: Iterable[str]) -> None:
        cluster = self.plan.scenario.cluster
        for node in nodes:
            if self.builds[node] > self.hop or node in self.intent.lost:
                continue
            if cluster.runbook and max(self.builds.values()) == self.hop:
                self._add_checks(node, runbook.SERVERS)
                self.add("upgrade", SaveSnapshot(save_snapshot=f"before-upgrade-{self.hop + 1}"))
            if role_of(node) == "server":
                self.add("upgrade", Upgrade(upgrade=node), leader_last=cluster.servers > 1)
                self._add_checks(node, runbook.SERVERS, runbook.PEERS)
            elif cluster.upgrade == "drain" and self._can_drain(node):
                self._add_upgrade_by_drain(node)
            else:
                self.add("upgrade", Upgrade(upgrade=node))
                self._add_client_checks(node)

    def _add_client_checks(self, node: str) -> None:
        self._add_checks(node, runbook.CLIENT, *[runbook.PLUGINS] * self.plan.has_plugin)

    def _add_checks(self, node: str, *commands: runbook.Command) -> None:
        scenario, intent = self.plan.scenario, self.intent
        if scenario.cluster.runbook and intent.reachable(node) and intent.has_quorum(scenario):
            for command in commands:
                text = shlex.join(command.arguments(NODE=f'{{{{ nodes["{node}"].id }}}}'))
                self.add("upgrade", Cli(cli=text, expect=CliAnswer(contains=(command.shows,))))

    def _add_upgrade_by_drain(self, node: str) -> None:
        """A drain waits for batch jobs, so those end first, and start again afterwards."""
        scenario, intent, batch = self.plan.scenario, self.intent, self._batch_jobs()
        self.add_all("upgrade", [Finish(finish=job) for job in batch])
        self.add("upgrade", Drain(drain=node, keep_plugin=True, one_at_a_time=True))
        # A job that the drain left blocked on its volume may not wake. The runbook does nothing for any other.
        again = [
            Run(run=job) if count == scenario.count_of(job) else Scale(scale=job, count=count)
            for job, count in intent.jobs.items()
            if job not in intent.blocked
            if not scenario.cluster.runbook or placement.why_unplaceable(job, count, intent, scenario)
        ]
        self.add("upgrade", Upgrade(upgrade=node))
        self._add_client_checks(node)
        self.add_all("upgrade", [Undrain(undrain=node), *again, *(_another_run(job, scenario) for job in batch)])

    def _batch_jobs(self) -> list[str]:
        """The jobs that run until a `finish` step."""
        jobs, intent = self.plan.scenario.jobs, self.intent
        return [
            job for job in intent.jobs if job in intent.launched or (jobs[job].keeps_running and not jobs[job].launch)
        ]

    def _can_drain(self, node: str) -> bool:
        """A drain would upset a deployment under way. Only the runbook's may end a batch job before its own step."""
        intent = self.intent
        is_midway = intent.deploying & intent.jobs.keys() or (
            self._batch_jobs() and not self.plan.scenario.cluster.runbook
        )
        return node not in intent.drained and intent.reachable(node) and not is_midway

    def add_teardown(self) -> None:
        """Undo what the steps have left in force, and stop the jobs in turn. A lost or purged node stays away."""
        intent, scenario = self.intent, self.plan.scenario
        if intent.faults or intent.cut:
            self.add("teardown", Heal(heal="all"))
        killed = sorted(intent.killed - intent.purged - intent.lost, key=lambda node: (role_of(node) == "client", node))
        self.add_all("teardown", [Start(start=node) for node in killed])
        # A job that is waiting for a claim goes first, or it would start as soon as the claim is free.
        jobs = sorted(intent.jobs, key=lambda job: job not in intent.blocked)
        self.add_all("teardown", [Stop(stop=job) for job in jobs])
        steps = [planned.step for planned in self.listing if planned.number]
        if any(isinstance(step, Request) and step.may_start_jobs for step in steps) or any(
            job.may_complete for job in scenario.jobs.values()
        ):
            self.add("teardown", StopJobs(stop_jobs="all"))

    def _build_for(self, step: Step) -> int | None:
        last = len(self.plan.versions) - 1
        old, new = self.hop, min(self.hop + 1, last)
        if isinstance(step, Upgrade | Downgrade):
            return new if isinstance(step, Upgrade) else old
        if not isinstance(step, Cli):
            return None
        if step.version in self.plan.cli_versions:
            return last + 1 + self.plan.cli_versions.index(step.version)
        return {"old": old, "new": new}.get(step.version or "", self.builds["server-1"])


def _why_dropped(planned: PlannedStep) -> str:
    step = planned.step
    conditions = {"only when": step.when, "not when": step.unless}
    return ", and ".join(f"{label} {each.describe()}" for label, each in conditions.items() if each)


def format_plan(plan: Plan) -> str:
    lines = [f"{plan.scenario.name}  {plan.describe_versions()}" + (f", {plan.point.text}" if plan.point else "")]
    phase = None
    for planned in plan.listing:
        if planned.phase != phase and (plan.order or planned.phase == "teardown"):
            phase = planned.phase
            lines.append(f"  {phase}:")
        text = plan.describe(planned) + (f"  [{planned.step.id}]" if planned.step.id else "")
        if planned.number is None:
            lines.append(f"    -  {text}  (dropped: {_why_dropped(planned)})")
        else:
            lines.append(f"{planned.number:>5}  {text}")
    return "\n".join(lines) + "\n"
