"""Every kind of step. A new one is a class in one of these modules, and an action in `mountproof.runner.actions`."""

from typing import TYPE_CHECKING, Annotated, Any, Union

from pydantic import BeforeValidator, Discriminator, Tag

from mountproof.scenario.fields import bad_key, suggest
from mountproof.scenario.steps import (
    batch,
    deployments,
    expectations,
    jobs,
    nodes,
    plugin,
    requests,
    server_state,
    volumes,
)
from mountproof.scenario.steps.base import Step

STEPS: dict[str, type[Step]] = {
    kind.key: kind
    for module in (jobs, deployments, batch, nodes, server_state, volumes, plugin, requests, expectations)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Step) and "key" in vars(kind)
}


def _one_step(value: Any) -> Any:
    if isinstance(value, Step):
        return value
    if not isinstance(value, dict) or not value:
        raise ValueError("a step is a mapping, such as `run: web`")
    keys = [key for key in value if key in STEPS]
    if len(keys) > 1:
        raise bad_key(keys[1], f"`{keys[0]}` and `{keys[1]}` are two steps; start each with its own `-`")
    if not keys:
        options = {name for kind in STEPS.values() for name in kind.model_fields}
        key = next((key for key in value if key not in options), next(iter(value)))
        raise bad_key(key, f"unknown step `{key}`; {suggest(key, STEPS)}")
    return value


def _tag(value: Any) -> str:
    return f"<{value.key if isinstance(value, Step) else next(key for key in value if key in STEPS)}>"


if TYPE_CHECKING:
    AnyStep = Step
else:
    AnyStep = Annotated[
        Union[tuple(Annotated[kind, Tag(f"<{key}>")] for key, kind in STEPS.items())],  # noqa: UP007
        Discriminator(_tag),
        BeforeValidator(_one_step),
    ]
