"""A case's steps as a shell script of plain `nomad` commands. What no command can do stands there as a comment."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence

from mountproof.draft.files import Files
from mountproof.draft.paths import without_paths
from mountproof.history.state import State
from mountproof.plan.model import PlannedStep
from mountproof.scenario import runbook
from mountproof.scenario.faults import Misbehaviour
from mountproof.scenario.fields import DEFAULT_NAMESPACE, format_duration, short_name, split_name
from mountproof.scenario.steps import batch, jobs, nodes, plugin, requests, server_state, volumes
from mountproof.scenario.steps.base import Expectation, Step
from mountproof.scenario.templates import example_context, fill

_TEMPLATE = re.compile(r"\{\{\s*(.*?)\s*\}\}")
_ID_OF = re.compile(r"""(nodes|allocs)(?:\.([\w-]+)|\[["']([^"']+)["']\])(?:\[0\])?\.id""")
_BY_HAND = {
    "restart": "Restart the agent of {}.",
    "kill": "Kill the agent of {} with SIGKILL.",
    "start": "Start the agent of {} again.",
    "reboot": "Reboot {}.",
    "lose": "Power {} off, and wait until the servers have missed it.",
    "cut": "Take {} off the network.",
    "heal": "Undo the faults and the cuts above ({}).",
    "release": "Let the plugin go on with the calls that it holds ({}).",
    "kill_plugin": "Kill the plugin's processes on {}.",
    "redeploy_plugin": "Change the plugin's job, so that its allocations are replaced ({}).",
    "wipe_servers": "Start {} servers again on empty data folders.",
}


def comment(text: str) -> str:
    return f"# {' '.join(text.split())}"


class Script:
    def __init__(self, state: State) -> None:
        self._state, self._scenario = state, state.scenario
        self.files = Files(state)
        self._lookups: dict[str, str] = {}
        """The variables that the next command needs, each with the command that gives its value."""

    def lines(self, last: int) -> Iterator[str]:
        """The set-up, and the steps up to the one with that number."""
        scenario = self._scenario
        yield from (_nomad("namespace apply", each) for each in scenario.namespaces if each != DEFAULT_NAMESPACE)
        for name in (name for name, each in scenario.volumes.items() if not each.later):
            yield from self._submit(name, registers=bool(scenario.volumes[name].shares))
        for planned in self._state.plan.steps[:last]:
            for line in self._of(planned, is_last=planned.number == last):
                yield from (f"{name}={value}" for name, value in self._lookups.items())
                self._lookups = {}
                yield line

    def _of(self, planned: PlannedStep, *, is_last: bool) -> Iterator[str]:
        step, described = planned.step, self._state.plan.describe(planned)
        if lines := self._of_job(step) or self._of_volume(step) or self._of_cluster(step) or self._of_request(step):
            yield from lines
        elif isinstance(step, plugin.Fault):
            yield comment(f"Have the plugin {_misbehave(step.fault)}.")
        elif isinstance(step, nodes.BuildChange):
            yield comment(f"{described.capitalize()}, by restarting its agent with that binary.")
        elif step.key in _BY_HAND:
            wiped = " and ".join(step.wiped_on(step.value))
            yield comment(
                _BY_HAND[step.key].format(step.value) + f" While it is off, delete its {wiped}." * bool(wiped)
            )
        elif step.key == "expect_held":
            yield comment(f"Wait until the plugin holds a call ({step.value}).")
        elif isinstance(step, jobs.Settle) or (isinstance(step, Expectation) and not is_last):
            yield f"sleep {getattr(step, 'throughout', None) or 2:g}"
        else:
            yield comment(f"{'Check' if isinstance(step, Expectation) else 'Then'}: {described}")

    def _of_job(self, step: Step) -> Sequence[str]:
        if not isinstance(step, jobs.JobAction):
            return ()
        namespace, job = split_name(step.job)
        allocs = _nomad("job allocs", job, namespace=namespace)
        match step:
            case jobs.Run():
                wait = [f"until {allocs} | grep -qw running; do sleep 1; done"] * (step.expect == "running")
                is_late = step.job not in self._state.jobs_ran or self._scenario.jobs[step.job].may_complete
                lines = [
                    _nomad("job run -detach", self.files.job(step.job)),
                    *(["sleep 5"] if is_late or not wait else wait),
                ]
            case jobs.Stop():
                wait = [f"while {allocs} | grep -qwE 'running|pending'; do sleep 1; done"]
                lines = [_nomad(f"job stop -detach{' -purge' * step.purge}", job, namespace=namespace), *wait]
            case jobs.Scale():
                lines = [
                    _nomad("job scale -detach", job, *filter(None, [step.group]), str(step.count), namespace=namespace)
                ]
            case jobs.RestartJob() | jobs.RestartAlloc():
                verb = "alloc stop -detach" if isinstance(step, jobs.RestartJob) else "alloc restart"
                lines = [f"{_nomad(verb, namespace=namespace)} {self._alloc(step.job)}", "sleep 5"]
            case batch.Dispatch() | batch.Force():
                verb = "job dispatch -detach" if isinstance(step, batch.Dispatch) else "job periodic force -detach"
                lines = [_nomad(verb, job, namespace=namespace), "sleep 5"]
            case _:
                return ()
        return lines if step.waits else lines[:1]

    def _of_volume(self, step: Step) -> Sequence[str]:
        if not isinstance(step, volumes.VolumeAction):
            return ()
        namespace, volume = split_name(step.volume)
        match step:
            case volumes.NewVolume():
                return list(self._submit(step.volume, registers=isinstance(step, volumes.Register)))
            case volumes.Expand():
                return [_nomad("volume create", self.files.volume(step.volume, capacity=step.to))]
            case volumes.Detach():
                return [f"{_nomad('volume detach', volume, namespace=namespace)} {self._node(step.node)}"]
            case volumes.Delete() if self._scenario.volumes[step.volume].host:
                found = _nomad("volume status -type=host", "-t", _where("Name", volume), namespace=namespace)
                return [f"{_nomad('volume delete -type=host', namespace=namespace)} {self._look_up(volume, found)}"]
            case volumes.Delete():
                verb = "volume deregister" if self._scenario.plugin.layout == "node-only" else "volume delete"
                return [_nomad(verb, volume, namespace=namespace)]
        return [_nomad("volume snapshot create", volume, f"{volume}-snapshot", namespace=namespace)]

    def _submit(self, name: str, *, registers: bool) -> Iterator[str]:
        volume = self._scenario.volumes[name]
        if volume.host == "static":
            yield comment(f"Give the clients a `host_volume` called {short_name(name)}.")
            return
        registers = volume.host == "registered" or (
            not volume.host and (registers or self._scenario.plugin.layout == "node-only")
        )
        verb, file = f"volume {'register' if registers else 'create'}", self.files.volume(name, registers=registers)
        if not volume.host:
            yield _nomad(verb, file)
        for node in self._scenario.clients_with(name) if volume.host else ():
            yield f"""{{ printf 'node_id = "%s"\\n' {self._node(node)}; cat {file}; }} | {_nomad(verb, "-")}"""

    def _of_cluster(self, step: Step) -> Sequence[str]:
        match step:
            case nodes.Drain():
                flags = ["-ignore-system"] * step.keep_plugin + ["-force"] * step.by_force
                flags += [f"-deadline={format_duration(step.deadline)}"] if step.deadline else []
                flags += ["-detach"] * (not step.waits)
                return [f"{_nomad('node drain -enable -yes', *flags)} {self._node(step.node)}"]
            case nodes.Undrain():
                return [f"nomad {runbook.OPEN_CLIENT.text}".replace('"$NODE"', self._node(step.node))]
            case nodes.PurgeNode():
                return [f"nomad operator api -X POST /v1/node/{self._node(step.node)}/purge </dev/null"]
            case nodes.CollectGarbage():
                return ["nomad system gc"]
            case server_state.SaveSnapshot() | server_state.RestoreSnapshot():
                return [_nomad(f"operator snapshot {step.key.partition('_')[0]}", f"{step.value}.snap")]
        return ()

    def _of_request(self, step: Step) -> Sequence[str]:
        notes = (
            [comment(f"Use a token with this policy: {step.policy}")]
            if getattr(step, "policy", None) and isinstance(step, requests.Request)
            else []
        )
        if isinstance(step, requests.Api):
            method, path = step.api.split(maxsplit=1)
            body = step.body if isinstance(step.body, str) else "" if step.body is None else json.dumps(step.body)
            return [
                *notes,
                self._piped(body, ["nomad", "operator", "api", "-X", method, path]) + " </dev/null" * (not body),
            ]
        if isinstance(step, requests.Cli):
            # A template may have quotes and spaces of its own, so it is taken out before the words are split.
            found = _TEMPLATE.findall(step.cli)
            words = shlex.split(_TEMPLATE.sub("\0", step.cli))
            words = [re.sub("\0", lambda _: f"{{{{ {found.pop(0)} }}}}", word) for word in words]
            return [*notes, self._piped(step.stdin, ["nomad", *words])]
        if isinstance(step, requests.Shell):
            return [comment(f"On {step.shell}, as root: {shlex.join(step.command)} {step.stdin}")]
        return ()

    def _piped(self, text: str, words: Sequence[str]) -> str:
        command = " ".join(map(self._word, words))
        return f"printf %s {self._word(text)} | {command}" if text else command

    def _word(self, text: str) -> str:
        """Quote a text, with a variable in place of each template."""
        parts = _TEMPLATE.split(without_paths(text))
        return (
            "".join(self._value(part) if index % 2 else shlex.quote(part) for index, part in enumerate(parts) if part)
            or "''"
        )

    def _value(self, template: str) -> str:
        if match := _ID_OF.fullmatch(template):
            name = match[2] or match[3]
            return self._node(name) if match[1] == "nodes" else self._alloc(name)
        if template.startswith("cluster."):
            return shlex.quote(fill(f"{{{{ {template} }}}}", example_context(self._scenario)))
        return self._look_up(template, None)

    def _node(self, name: str) -> str:
        return self._look_up(name, _nomad("node status", "-t", _where("Name", name)))

    def _alloc(self, job: str) -> str:
        namespace, identifier = split_name(job)
        found = _nomad("job allocs", "-t", _where("DesiredStatus", "run"), identifier, namespace=namespace)
        return self._look_up(f"alloc of {short_name(job)}", f"{found} | head -c 36")

    def _look_up(self, what: str, command: str | None) -> str:
        name = (
            "ID_" * bool(command) + "V_" * (not command) + re.sub(r"\W+", "_", what, flags=re.ASCII).strip("_").upper()
        )
        self._lookups[name] = f"$({command})" if command else f"  {comment('Fill in ' + what)}"
        return f'"${name}"'


def _nomad(verb: str, *arguments: str, namespace: str = DEFAULT_NAMESPACE) -> str:
    return shlex.join(
        ["nomad", *verb.split(), *[f"-namespace={namespace}"] * (namespace != DEFAULT_NAMESPACE), *arguments]
    )


def _where(field: str, value: str) -> str:
    """A Go template that prints the ID of each item with that value."""
    return f"{{{{range .}}}}{{{{if eq .{field} {json.dumps(value)}}}}}{{{{.ID}}}}{{{{end}}}}{{{{end}}}}"


def _misbehave(fault: Misbehaviour) -> str:
    ways = [
        f"delay by {format_duration(fault.delay)}" if fault.delay else "",
        f"hold ({fault.hold})" if fault.hold else "",
        f"answer {fault.error} to" if fault.error else "",
        "" if fault.ready else "answer `ready: false` to",
    ]
    which = "every" if fault.times is None else "the next" if fault.times == 1 else f"the next {fault.times} of the"
    details = [
        f"of {short_name(fault.volume)}" if fault.volume else "",
        f"on {fault.node}" if fault.node else "",
        f"after the first {fault.skip}" if fault.skip else "",
        "once it has done the work" if fault.after else "",
    ]
    return " ".join(filter(None, [" and ".join(filter(None, ways)), which, fault.rpc, *details]))
