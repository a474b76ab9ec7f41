"""Tries what an operator would try on a stuck claim, mount or attachment, from the mildest remedy to the harshest."""

import shlex
from collections.abc import Callable, Iterator, Sequence

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.history.records import RemedyTried
from mountproof.plan.model import Plan, PlannedStep
from mountproof.runner.step_runner import StepRunner
from mountproof.scenario import rules
from mountproof.scenario.fields import split_name
from mountproof.scenario.references import LEADER
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.nodes import CollectGarbage, Restart
from mountproof.scenario.steps.plugin import Heal, KillPlugin
from mountproof.scenario.steps.requests import Cli
from mountproof.scenario.steps.volumes import Detach, Register
from mountproof.versions import parse_version

_MARGIN = 20.0
"""Seconds by which the second run may be slower than the first, and still get stuck before claims are collected."""
_PATIENCE = 10.0
"""Seconds for a remedy to work once its steps have settled."""
_HAS_INTERVAL = parse_version("1.5.0")
_DATES_VOLUMES = parse_version("1.9.2")
"""An earlier server knows a volume's age only to five minutes, whatever its threshold is."""


def stuck_findings(judge: Judge) -> list[Finding]:
    return [finding for finding in judge.findings if finding.rule in rules.STUCK]


def collection_interval(judge: Judge) -> float:
    """The shortest interval between collections of claims with which this case would have got stuck all the same."""
    return round(stuck_findings(judge)[0].time - judge.state.started + _MARGIN * judge.state.case.time_scale)


def with_short_timers(plan: Plan, interval: float) -> Plan:
    """Have the servers collect claims at this interval, if every one of their builds can be told to."""
    if not _takes_short_timers(plan):
        return plan
    timers = f'csi_volume_claim_gc_interval = "{interval:g}s"\ncsi_volume_claim_gc_threshold = "1s"\n'
    cluster = plan.scenario.cluster
    config = cluster.config.model_copy(update={"server": (*cluster.config.server, f"server {{\n{timers}}}\n")})
    scenario = plan.scenario.model_copy(update={"cluster": cluster.model_copy(update={"config": config})})
    return plan.model_copy(update={"scenario": scenario})


def _takes_short_timers(plan: Plan) -> bool:
    servers = plan.versions[:1] if plan.shape == "skewed" else plan.versions
    return min(map(parse_version, servers)) >= _HAS_INTERVAL


class Recovery:
    def __init__(self, runner: StepRunner, interval: float) -> None:
        self._runner, self._interval = runner, interval
        self._recorder = runner.cluster.recorder
        self._judge, self._state = self._recorder.judge, runner.cluster.state
        stuck = [finding.violation for finding in stuck_findings(self._judge)]
        self._volumes = sorted({each.subject for each in stuck})
        self._places = sorted({(each.subject, each.node) for each in stuck if each.node})

    def run(self) -> None:
        """Record each remedy in turn, up to the first that works. The storage is put in order first."""
        intent = self._state.intent
        if intent.faults or intent.cut:
            self._take(Heal(heal="all"))
        if self._wait():
            return
        for remedy, steps_of in self._remedies():
            steps = [step for step in steps_of() if not step.why_impossible(intent, self._state.scenario)]
            for step in steps:
                self._take(step)
            if not steps:
                self._record(remedy, None, "it does not apply here")
            elif self._record(remedy, self._runner.watch(self._is_free, _PATIENCE)):
                return

    def _wait(self) -> bool:
        plan, remedy = self._state.plan, "waiting for Nomad's collection of claims"
        servers = map(parse_version, plan.running(self._state.builds).servers)
        if not _takes_short_timers(plan) or min(servers) < _DATES_VOLUMES:
            if self._runner.watch(self._is_free, _PATIENCE):
                return self._record("waiting", True, f"it took less than {_PATIENCE:g} s more")
            why = "its timers can't be shortened on these servers; `nomad system gc` forces the same collection"
            return self._record(remedy, None, why)
        worked = self._runner.watch(self._is_free, self._interval + _PATIENCE)
        return self._record(remedy, worked, f"it ran every {self._interval:g} s here; the real wait is up to 5 minutes")

    def _remedies(self) -> Iterator[tuple[str, Callable[[], Sequence[Step]]]]:
        """Each remedy's steps are chosen when its turn comes, since `nomad system gc` may remove a node."""
        state = self._state
        clients = sorted({node for _, node in self._places if state.intent.reachable(node)})
        declared = [name for name in self._volumes if name in state.scenario.volumes]
        registering = [Register(register=name, expect="any") for name in declared]

        def detaching() -> list[Step]:
            known = [(name, node) for name, node in self._places if node in state.now.nomad.nodes]
            return [Detach(detach=name, node=node, expect="any") for name, node in known]

        yield "`nomad system gc`", lambda: [CollectGarbage(gc="force")]
        yield "`nomad volume detach`", detaching
        yield "restarting the plugin", lambda: [KillPlugin(kill_plugin=node) for node in clients]
        yield "restarting the client", lambda: [Restart(restart=node) for node in clients]
        yield "restarting the leader", lambda: [Restart(restart=LEADER)]
        yield "registering the volume again", lambda: registering
        yield "deregistering the volume by force and registering it", lambda: [*map(_forced, declared), *registering]

    def _take(self, step: Step) -> None:
        """No step waits to settle, since what is stuck would hold each up for a deadline."""
        if isinstance(step, CollectGarbage | Heal):
            step = step.model_copy(update={"wait": False})
        self._runner.apply(PlannedStep(number=self._state.number + 1, phase="recovery", step=step))

    def _is_free(self) -> bool:
        """Nothing is said to be stuck while there is no leader or no controller, so that does not count as free."""
        state = self._state
        is_stuck = any(each.rule in rules.STUCK and each.subject in self._volumes for each in self._judge.wrong)
        return not is_stuck and state.can_detach and state.intent.has_quorum(state.scenario)

    def _record(self, remedy: str, worked: bool | None, note: str = "") -> bool:
        outcome = "not-tried" if worked is None else "worked" if worked else "failed"
        self._recorder.log.info("%s: %s", remedy, outcome)
        self._recorder.record(RemedyTried.model_validate({"remedy": remedy, "outcome": outcome, "note": note}))
        return bool(worked)


def _forced(name: str) -> Cli:
    namespace, identifier = split_name(name)
    return Cli(cli=shlex.join(["volume", "deregister", "-force", "-namespace", namespace, identifier]), stdin="y\n")
