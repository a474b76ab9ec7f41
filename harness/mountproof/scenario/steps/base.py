"""What every step has, and the questions that the rest of the harness asks a step about itself."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal, final

from pydantic import Field

from mountproof.scenario.fields import Duration, Model, Text, Word, short_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.ranges import Condition, Running
from mountproof.scenario.references import Kind, Mistakes, Reference, job_in
from mountproof.scenario.setup import Setup

Reason = Annotated[Text, Field(min_length=1)]
"""Words that Nomad's own explanation must contain, in upper or lower case."""

Wiped = Literal["allocations", "host-volumes", "state"]
"""The folders of a client's allocations, the contents of its host volumes, and its own database."""
CONCURRENCY = "allocations that come and go at once"
"""The trigger of every step that makes allocations start or stop side by side."""


class Wait:
    """A condition that a step waits for. It is only data: `checks.expectation` says whether it is met."""


class Step(Model):
    key: ClassVar[str]
    """The key that makes a mapping this step."""
    names: ClassVar[Kind | None] = None
    """What the value of that key names. If the value is a mapping, this is what its keys name."""
    needs_leader: ClassVar[bool] = False
    """The step asks the servers for a change, which they can make only while they have a leader."""
    restarts_agent: ClassVar[bool] = False
    """The step stops or starts an agent, and running tasks must live through that."""

    rewinds_servers: ClassVar[bool] = False
    """The servers forget what they have learned, and the clients stay as they are."""

    id: Word | None = None
    when: Condition | None = None
    unless: Condition | None = None
    within: Duration | None = None
    """How long the step may take, in place of the usual deadlines."""

    @property
    def value(self) -> Any:
        return getattr(self, self.key)

    @property
    def waits(self) -> bool:
        """Whether the next step waits for this one to settle."""
        return True

    @property
    def changes_cluster(self) -> bool:
        """Whether the cluster may stand otherwise after the step than before it."""
        return not self.expects_refusal

    @property
    def takes_any_answer(self) -> bool:
        """Whether Nomad may accept its request, refuse it or never answer."""
        return False

    @property
    def repeats_until_met(self) -> bool:
        """Whether its request is sent again for as long as the answer is not the expected one."""
        return False

    @property
    def expects_refusal(self) -> bool:
        """Whether Nomad is right to refuse its request."""
        return False

    @property
    def expected_reason(self) -> str | None:
        """Words that such a refusal must contain."""
        return None

    @property
    def drain_deadline(self) -> float | None:
        """For a drain that says so, the seconds after which Nomad stops whatever is left."""
        return None

    @abstractmethod
    def waits_for(self) -> Sequence[Wait]:
        """What must come about after the step's action, beyond Nomad's answer to its request."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        """What is wrong with the step wherever it stands, apart from names that are not defined."""
        return iter(())

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        """Why the step makes no sense after the steps before it, or None if it does."""
        return None

    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        """Why a faultless Nomad might not do what the step expects. An author may know better, but a search can't."""
        return None

    def update(self, intent: Intent, scenario: Setup) -> None:
        """The step's own effect on the model of the cluster."""

    @final
    def apply(self, intent: Intent, scenario: Setup) -> None:
        """Take the step in the model of the cluster."""
        self.update(intent, scenario)
        if self.id and not self.waits:
            intent.unawaited.add(self.id)
        # A purged client registers again as soon as it can reach a server.
        intent.purged = {node for node in intent.purged if not intent.reachable(node)}

    @final
    def why_impossible(self, intent: Intent, scenario: Setup) -> str | None:
        """Why the step can't be taken now, or None if it can."""
        for reference in self.references():
            if (job := job_in(reference.name)) and job not in intent.submitted:
                return f"`{short_name(job)}` has not been run, so it has no client"
        if unmet := self.unmet_precondition(intent, scenario):
            return unmet
        if self.needs_leader and not intent.has_quorum(scenario):
            return "too many servers are killed or cut off for there to be a leader"
        return None

    def may_end(self, job: str, node: str) -> bool:
        """Whether the step has a right to end an allocation of this job on this node."""
        return False

    def may_change(self, volume: str) -> bool:
        """Whether the step has a right to make, alter or remove this volume, apart from its claims."""
        return False

    def may_release(self, job: str) -> bool:
        """Whether the step has a right to remove this job's sticky claims."""
        return False

    def wiped_on(self, node: str) -> Sequence[Wiped]:
        """What the step itself may take off this node's disk."""
        return ()

    def plugin_needs(self) -> Iterator[str]:
        """The capabilities that the plugin must have for the step to mean anything."""
        return iter(())

    def trigger(self) -> str | None:
        """The unusual thing that the step does, by which cases are ordered and reproducers compared."""
        return self.key

    def seconds(self, scenario: Setup) -> float:
        """Roughly how long the step takes, so that long cases can start first."""
        return 0.2 + (self.within or 0) / 3

    def applies(self, running: Running) -> bool:
        return (self.when is None or self.when.holds(running)) and not (self.unless and self.unless.holds(running))

    def references(self) -> Iterator[Reference]:
        if self.names is None:
            return
        value = self.value
        if isinstance(value, dict):
            yield from (Reference(self.names, name, (self.key, name)) for name in value)
        else:
            yield Reference(self.names, value, (self.key,))

    def describe(self) -> str:
        """The step in one line, such as `run team-b/app`."""
        options = self.model_dump(mode="json", exclude_defaults=True, exclude={"id", "when", "unless", "within"})
        value = options.pop(self.key)
        text = f"{self.key} {_inline(value).removeprefix('{').removesuffix('}') if self.names else _inline(value)}"
        for key in ("body", "stdin", "keep"):
            options.pop(key, None)
        if "policy" in options:
            options["policy"] = "its own"
        if isinstance(options.get("expect"), dict):
            del options["expect"]
        return f"{text} ({_inline(options)[1:-1]})" if options else text


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{short_name(key)}: {_inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_inline(each) for each in value) + "]"
    return str(value).lower() if isinstance(value, bool) else short_name(str(value))


class Action(Step):
    """A step that changes the cluster, and waits for the change to settle."""

    wait: bool = True

    @property
    def waits(self) -> bool:
        return self.wait


class Expectation(Step, Wait):
    """A step that only observes. It waits for what it expects, and then watches it for the time in `throughout`."""

    throughout: Duration | None = None

    @property
    def changes_cluster(self) -> bool:
        return False

    def waits_for(self) -> Sequence[Wait]:
        return [self]

    def trigger(self) -> None:
        return None

    def seconds(self, scenario: Setup) -> float:
        return super().seconds(scenario) + (self.throughout or 0)
