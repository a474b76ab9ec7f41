"""How far an allocation has come, by Nomad's word and the kernel's, and why it has come no further."""

from collections.abc import Iterator, Sequence

from mountproof.history.state import State
from mountproof.history.views import Alloc
from mountproof.scenario.fields import split_name
from mountproof.scenario.vocabulary import role_of


def is_up(alloc: Alloc, state: State) -> bool:
    """Whether every task that should run by now does. Nomad says `running` as soon as a prestart task is."""
    running = alloc.wanted and alloc.status == "running" and alloc.id in state.now.tasks
    return running and not any(_awaited_tasks(alloc, state))


def is_changing(alloc: Alloc, state: State) -> bool:
    """Whether the allocation is starting or stopping, on a client that can tell the servers when it has done so."""
    is_over = alloc.ended and alloc.id not in state.now.tasks
    return not is_over and not is_up(alloc, state) and state.intent.reachable(alloc.node)


def has_completed(alloc: Alloc, state: State) -> bool:
    """Whether the allocation ran to its end, and no step has stopped its job since."""
    is_done = alloc.status == "complete" and alloc.desired == "run" and alloc.id not in state.now.tasks
    return is_done and alloc.id not in state.retired and alloc in state.now.nomad.allocs


def runs_a_finite_task(alloc: Alloc, state: State) -> bool:
    """Whether a task that is meant to exit is on its first run. How long that takes is up to the job's author."""
    job, processes = state.now.job_of(alloc), state.now.processes.get(alloc.id, {})
    finite = [task.name for task in job.tasks_of(alloc.group) if job.is_batch or task.is_ephemeral] if job else []
    return any(name in processes for name in finite) and not any(task.restarts for task in alloc.tasks.values())


def _awaited_tasks(alloc: Alloc, state: State) -> Iterator[str]:
    job = state.now.job_of(alloc)
    if job is None:
        return
    for task in job.tasks_of(alloc.group):
        told = alloc.tasks.get(task.name)
        is_running = task.name in state.now.processes.get(alloc.id, {}) and told and told.state == "running"
        is_done = (job.is_batch or task.is_ephemeral) and told and told.completed
        if task.hook != "poststop" and not is_running and not is_done:
            yield task.name


def describe_progress(alloc: Alloc, state: State) -> str:
    text = f"the allocation {alloc.id[:8]} on {alloc.node} is still {'starting' if alloc.wanted else 'stopping'}"
    if problem := task_problem(alloc):
        return f"{text}: {problem}"
    if len(alloc.tasks) > 1 and alloc.wanted and (awaited := list(_awaited_tasks(alloc, state))):
        return f"{text}, and has yet to run or complete {', '.join(awaited)}"
    return text


def task_problem(alloc: Alloc) -> str:
    """What went wrong with the allocation, preferably with the task that made it fail."""
    troubled = sorted((each for each in alloc.tasks.items() if each[1].problem), key=lambda each: not each[1].failed)
    for name, task in troubled:
        return f"the task {name}: {task.problem}" if len(alloc.tasks) > 1 else task.problem
    return alloc.problem


def other_witnesses(job: str, allocs: Sequence[Alloc], state: State) -> Iterator[str]:
    """What the plugin and the agents' logs have said during this step that may explain why the job does not run."""
    now = state.now
    volumes = {volume for alloc in allocs for volume, _ in now.requests_of(alloc)}
    for call in reversed(state.calls.values()):
        if call.began >= state.began and call.code not in (None, "OK") and now.volume_named(call.volume) in volumes:
            yield f"the plugin answered {call.rpc} with {call.code}: {call.message[:200]}"
            break
    names = [f"job_id={split_name(job)[1]} ", *(alloc.id for alloc in allocs)]
    complaints = [line for line in state.logged if line.time >= state.began and not line.text.startswith("[INFO]")]
    for role in ("server", "client"):
        lines = [line for line in complaints if role_of(line.node) == role]
        # A server's complaint about a claim or a plan often names no job.
        fitting = [line for line in lines if any(name in f"{line.text} " for name in names)] or (
            lines if role == "server" else []
        )
        if fitting:
            yield f"{fitting[-1].node} logged: {fitting[-1].text}"
            break
