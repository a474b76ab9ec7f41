"""A scenario, validated."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from mountproof.scenario.fields import Model, Text
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps import AnyStep
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.nodes import Downgrade, Upgrade

Phase = Literal["steps", "mixed", "upgraded"]
Steps = Annotated[tuple[AnyStep, ...], Field(max_length=5000)]


class SavedState(Model):
    """A file that `nomad operator snapshot save` wrote."""

    path: Text
    sha256: Text = ""
    """With this, a case is not taken for one that had another file at that path."""


class Scenario(Setup):
    saved_state: SavedState | None = None
    """The servers start from this snapshot. Only its volumes, claims and plugins are observed."""
    steps: Steps = ()
    mixed: Steps | None = None
    upgraded: Steps | None = None
    teardown: bool = False
    """After the last step, heal every fault and stop each job, so that the release of everything is judged."""
    one_at_a_time: bool = False
    """A step that starts or stops a job lets each of its allocations finish doing so before the next one begins."""
    distinct_values: bool = False
    """Give each volume its own secrets, parameters, context, mount options, capacity and topology."""

    @model_validator(mode="before")
    @classmethod
    def _empty_phases(cls, data: Any) -> Any:
        """A bare `mixed:` is an empty list of steps, and still makes an upgrade scenario."""
        if isinstance(data, dict):
            return {key: [] if value is None and key in get_args(Phase) else value for key, value in data.items()}
        return data

    @model_serializer(mode="wrap")
    def _without_absent_phases(self, serialize: SerializerFunctionWrapHandler) -> Any:
        return {key: value for key, value in serialize(self).items() if value is not None}

    @property
    def is_upgrade(self) -> bool:
        """Whether the planner puts upgrades between the steps, once for each order."""
        return self.mixed is not None or self.upgraded is not None

    @property
    def orders_itself(self) -> bool:
        """Whether the scenario changes builds only through its own `upgrade` and `downgrade` steps."""
        return not self.is_upgrade and any(isinstance(step, Upgrade | Downgrade) for step in self.steps)

    def all_steps(self) -> Iterator[tuple[Phase, int, Step]]:
        for phase in get_args(Phase):
            for index, step in enumerate(getattr(self, phase) or ()):
                yield phase, index, step

    def with_acl(self) -> "Scenario":
        """A snapshot brings its own tokens, of which we have none."""
        return self.model_copy(update={"cluster": self.cluster.model_copy(update={"acl": not self.saved_state})})
