"""The rules that a call keeps or breaks at the moment when it starts. Each rule has its own function."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from mountproof.checks.protocol.call_start import CallStart
from mountproof.scenario import rules
from mountproof.scenario.csi_layout import relative_staging_path
from mountproof.scenario.rules import Rule
from mountproof.scenario.vocabulary import ATTACH, DETACH, NODE_EXPAND, PUBLISH, STAGE, UNSTAGE

# Calls on different target paths may run side by side, and a repeated teardown call is a retry.
_MUST_NOT_OVERLAP = ({ATTACH}, {STAGE}, {ATTACH, DETACH}, {STAGE, UNSTAGE})

_Applies = Callable[[CallStart], bool]
_Breaks = Callable[[CallStart], str | None]
"""Says how a call breaks a rule, or returns None if the call keeps it."""


class _CallRule(NamedTuple):
    rule: Rule
    applies: _Applies
    breaks: _Breaks
    is_about_order: bool


_CALL_RULES: list[_CallRule] = []


def _judges(rule: Rule, applies: _Applies, *, is_about_order: bool = True) -> Callable[[_Breaks], _Breaks]:
    """Register the function that judges a rule, for the calls to which the rule applies."""

    def register(breaks: _Breaks) -> _Breaks:
        _CALL_RULES.append(_CallRule(rule, applies, breaks, is_about_order))
        return breaks

    return register


def judge_call(start: CallStart) -> Iterator[tuple[Rule, str | None]]:
    """Each rule that applies to the call, with how the call breaks it if it does.

    One call out of order often breaks several rules about order, so only the first of those is reported.
    """
    is_out_of_order = False
    for rule, applies, breaks, is_about_order in _CALL_RULES:
        would_repeat = is_about_order and (is_out_of_order or start.call.volume in start.colliding)
        if applies(start) and not would_repeat:
            how = breaks(start)
            is_out_of_order |= is_about_order and how is not None
            # The specification only recommends that an expansion names the staging path.
            is_advice = (rule, start.rpc) == (rules.SAME_STAGING_PATH, NODE_EXPAND)
            yield replace(rule, level="should") if is_advice else rule, how


@_judges(rules.ONE_CALL_IN_FLIGHT, lambda start: start.rpc in (ATTACH, DETACH, STAGE, UNSTAGE), is_about_order=False)
def _one_call_in_flight(start: CallStart) -> str | None:
    for other in start.open_anywhere:
        same_place = other.node == start.call.node or start.rpc == other.rpc == ATTACH
        if same_place and {start.rpc, other.rpc} in _MUST_NOT_OVERLAP:
            return f"began while a {other.rpc} of it was open"
    return None


@_judges(rules.ONE_VOLUME_A_PATH, lambda start: bool(start.path), is_about_order=False)
def _one_volume_a_path(start: CallStart) -> str | None:
    owner = (start.call.path_owner or start.call).volume
    if owner == start.call.volume:
        return None
    start.colliding |= {start.call.volume, owner}
    return f"names {start.short_path}, where {start.state.now.volume_named(owner)} is staged"


@_judges(
    rules.STAGING_FOLDER_EXISTS,
    lambda start: start.rpc == STAGE and start.call.folder_exists is not None,
    is_about_order=False,
)
def _staging_folder_exists(start: CallStart) -> str | None:
    return None if start.call.folder_exists else f"names {start.short_path}, which is not a folder that exists"


@_judges(
    rules.TARGET_PARENT_EXISTS,
    lambda start: start.rpc == PUBLISH and start.call.folder_exists is not None,
    is_about_order=False,
)
def _target_parent_exists(start: CallStart) -> str | None:
    return None if start.call.folder_exists else "names a target path whose parent folder does not exist"


@_judges(rules.UNIQUE_TARGET_PATH, lambda start: start.rpc == PUBLISH, is_about_order=False)
def _unique_target_path(start: CallStart) -> str | None:
    target = start.call.request.get("target_path")
    owners = [each.volume for path, each in start.node.published.items() if path == target]
    owners += [
        each.volume
        for each in start.state.open_calls.values()
        if (each.rpc, each.node, each.request.get("target_path")) == (PUBLISH, start.call.node, target)
    ]
    other = next((owner for owner in owners if owner != start.call.volume), None)
    return f"names the target path of {start.state.now.volume_named(other)}" if other else None


@_judges(rules.STAGE_BEFORE_EXPAND, lambda start: start.rpc == NODE_EXPAND)
def _stage_before_expand(start: CallStart) -> str | None:
    if start.plugin_stages:
        return None if start.staged_at else "came while the volume was not staged"
    is_published = any(each.code == "OK" for each in start.call.published)
    return None if is_published else "came while the volume was not published"


@_judges(rules.ATTACH_BEFORE_STAGE, lambda start: start.rpc == start.first_node_call and start.plugin_attaches)
def _attach_before_stage(start: CallStart) -> str | None:
    return None if start.call.volume in start.node.attached else f"came before {ATTACH} had succeeded"


@_judges(rules.ONE_STAGING_PATH, lambda start: start.rpc == STAGE)
def _one_staging_path(start: CallStart) -> str | None:
    if start.staged_at and start.path not in start.staged_at:
        return f"names {start.short_path}, and it is already staged at {relative_staging_path(start.staged_at[0])}"
    return None


@_judges(
    rules.SAME_STAGING_PATH,
    lambda start: start.rpc in (PUBLISH, UNSTAGE, NODE_EXPAND) if start.path else start.rpc == NODE_EXPAND,
)
def _same_staging_path(start: CallStart) -> str | None:
    if start.staged_at and not start.path:
        return f"names no staging path, and it is staged at {relative_staging_path(start.staged_at[0])}"
    # Unstaging a path again is a retry, even while the volume is published from a second path.
    if start.names_another_path and not (start.rpc == UNSTAGE and start.published_from):
        return f"names {start.short_path}, and it is staged at {relative_staging_path(start.staged_at[0])}"
    return None


@_judges(rules.STAGE_BEFORE_PUBLISH, lambda start: start.rpc == PUBLISH and start.plugin_stages)
def _stage_before_publish(start: CallStart) -> str | None:
    if not start.staged_at or any(each.rpc == UNSTAGE for each in start.open_here):
        return "came while the volume was not staged, or was being unstaged"
    return None


@_judges(rules.UNPUBLISH_BEFORE_UNSTAGE, lambda start: start.rpc == UNSTAGE)
def _unpublish_before_unstage(start: CallStart) -> str | None:
    if start.path in start.published_from and not start.names_another_path:
        return "came while the volume was still published"
    return None


@_judges(
    rules.UNSTAGE_BEFORE_DETACH, lambda start: start.rpc == DETACH and not start.state.written_off(start.call.node)
)
def _unstage_before_detach(start: CallStart) -> str | None:
    if start.staged_at or start.published_from:
        return f"came while the volume was still {'published' if start.published_from else 'staged'}"
    return None
